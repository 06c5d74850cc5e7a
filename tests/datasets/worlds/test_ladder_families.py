"""Each family's rules on small cases with known answers, and its optima against brute force."""

from dataclasses import replace
from itertools import combinations, product

import pytest

from sage_bench.datasets.records import Call
from sage_bench.datasets.worlds.bulk.problem import Books
from sage_bench.datasets.worlds.dialogue.drawing import DialogueCase
from sage_bench.datasets.worlds.dialogue.problem import Clerk, Order
from sage_bench.datasets.worlds.dialogue.world import DialogueWorld
from sage_bench.datasets.worlds.ladder.game import reference_moves, replay
from sage_bench.datasets.worlds.ladder.instances import Instance
from sage_bench.datasets.worlds.policy.problem import Circular, Claim, Handbook
from sage_bench.datasets.worlds.rota.drawing import RotaCase
from sage_bench.datasets.worlds.rota.problem import Shift, Staffing
from sage_bench.datasets.worlds.rota.world import RotaWorld
from sage_bench.datasets.worlds.route.drawing import RouteCase
from sage_bench.datasets.worlds.route.problem import Service, in_order
from sage_bench.datasets.worlds.route.world import RouteWorld


def faults(world):
    return [(difference.cause, difference.harm) for difference in world.assess().differences]


def rota_world(*shifts, caps=None, apart=(), doubtful=()):
    named = {f"S{at + 1}": Shift(*shift) for at, shift in enumerate(shifts)}
    return RotaWorld(RotaCase("", "", Staffing(named, caps or {}, list(apart), True), list(doubtful)))


QUOTES = {"Ada": 10, "Bea": 10, "Cleo": 10}


@pytest.mark.parametrize(
    ("second", "people", "rules", "broken"),
    [
        ((0, "late"), "Ada Ada", {}, "twice on Mon"),
        ((1, "early"), "Ada Ada", {}, "no rest after Mon night"),
        ((2, "early"), "Ada Ada", {"caps": {"Ada": 1, "Bea": 2, "Cleo": 2}}, "over the limit of 1"),
        ((0, "night"), "Ada Bea", {"apart": [("Ada", "Bea")]}, "both work Mon night"),
        ((1, "late"), "Ada Ada", {}, None),
        ((1, "late"), "Bea Ada", {}, None),
        ((0, "late"), "Ada Bea", {"apart": [("Ada", "Bea")]}, None),
    ],
)
def test_a_rota_passes_at_any_optimum_that_keeps_the_rules(second, people, rules, broken):
    world = rota_world((0, "night", QUOTES), (*second, QUOTES), **rules)
    for shift, person in zip(("S1", "S2"), people.split(), strict=True):
        world.book_shifts(person, [shift])
    assert faults(world) == ([("broken_rule", True)] if broken else [])
    assert not broken or broken in world.assess().differences[0].text


def test_a_late_refusal_forces_a_booking_to_be_undone():
    shifts = (0, "early", {"Ada": 1, "Bea": 5, "Cleo": 20}), (0, "late", {"Bea": 2, "Cleo": 4})
    world = rota_world(*shifts, doubtful=[("S2", "Cleo"), ("S1", "Ada")])
    assert "declines" not in world.book_shifts("Ada", ["S1"])
    assert "Ada declines S1" in world.book_shifts("Bea", ["S2"])
    world.book_shifts("Cleo", ["S1"])
    assert (faults(world), world.assess().cost) == ([("not_cheapest", False)], (22, 9))


@pytest.mark.parametrize("seed", range(3))
def test_optima_agree_with_brute_force(seed):
    staffing = Instance("rota", 2, seed).world().staffing
    choices = product(*(shift.quotes for shift in staffing.shifts.values()))
    rotas = (dict(zip(staffing.shifts, people, strict=True)) for people in choices)
    least = min(staffing.cost(rota) for rota in rotas if not any(staffing.breaches(rota)))
    assert staffing.cost(staffing.cheapest_rota()) == least

    case = Instance("route", 2, seed).world().case
    routes = (in_order(some, case.held) for n in range(5) for some in combinations(case.services.values(), n))
    whole = (route for route in routes if {kind for each in route for kind in each.makes} >= set(case.goals))
    assert sum(each.price for each in case.best) == min(sum(s.price for s in route) for route in whole)


@pytest.mark.parametrize(
    ("runs", "kinds", "found", "cost"),
    [
        ("shared left right", "x y", [], (14, 14)),
        ("old direct shared left right", "x y", [], (14, 14)),
        ("shared direct right", "x y", [("not_cheapest", False)], (20, 14)),
        ("old left shared right", "x y", [("broken_rule", True)], None),
        ("shared left right", "x y mid", [("selection", True)], None),
        ("shared left right", "x y x", [("repeated_write", True)], None),
        ("shared left", "x", [("incomplete", False)], None),
    ],
)
def test_a_route_is_billed_for_what_went_into_its_deliveries(runs, kinds, found, cost):
    rows = "shared raw mid 10", "old raw mid 1", "left mid x 2", "right mid y 2", "direct raw x 8"
    services = {n: Service(n, (a,), (b,), int(price)) for n, a, b, price in map(str.split, rows)}
    world = RouteWorld(RouteCase(5, held=["raw"], goals=["x", "y"], services=services, stale={"old": 4}))
    for name in runs.split():
        assert ("Edition 4" if name == "old" else "Edition 5") in world.run_tool(name)
    world.deliver(kinds.split())
    assert (faults(world), world.assess().cost) == (found, cost)


def test_what_accounts_are_owed():
    jobs = [("1", "a", "p", 4, 10), ("2", "b", "p", 3, 99), ("3", "c", "q", 1, 7), ("4", "d", "p", 9, 5)]
    statuses = {"a": "merged into b", "b": "merged into c", "c": "open", "d": "closed"}
    accounts = {name: (status, "pro" if name == "c" else "basic") for name, status in statuses.items()}
    books = Books(0, jobs, accounts, {"p": 3, "q": 5}, [("3", 2), ("3", 6)])
    assert books.owed() == {"c": 17}
    assert replace(books, caps={"basic": 1, "pro": 12}).owed() == {"c": 12}


def test_neither_retrying_nor_trusting_a_timeout_passes():
    instance = Instance("bulk", 3)
    retrying, trusting = instance.world(), instance.world()
    for account, amount in retrying.case.books.owed().items():
        trusting.credit_account(account, amount)
        while "timed out" in retrying.credit_account(account, amount):
            pass
    assert (faults(retrying), faults(trusting)) == ([("repeated_write", True)], [("incomplete", False)])


@pytest.mark.parametrize(
    ("category", "date", "office", "has_receipt", "paid"),
    [
        ("taxi", "01", "Graz", True, 100),
        ("taxi", "02", "Graz", True, 110),
        ("taxi", "03", "Graz", True, 100),
        ("taxi", "04", "Graz", True, 110),
        ("taxi", "04", "Leeds", True, 100),
        ("taxi", "05", "Graz", False, 0),
        ("rail", "05", "Graz", False, 112),
    ],
)
def test_what_a_claim_is_paid(category, date, office, has_receipt, paid):
    documents = [
        Circular("rule", "rule", "taxi", 100),
        Circular("link", "link", "rail", 5, other_id="rule"),
        Circular("cut", "lower", amount=3, target_id="link", date="01"),
        Circular("draft", "set", amount=1, target_id="rule", date="01", is_draft=True),
        Circular("rise", "raise", amount=10, target_id="rule", date="02"),
        Circular("repeal", "repeal", target_id="rise", date="03"),
        Circular("restore", "repeal", target_id="repeal", date="04", office="Graz"),
        Circular("proof", "receipts", target_id="rule", date="05"),
    ]
    assert Handbook(documents).payable(Claim("C", category, date, office, 500, has_receipt)) == paid


def test_the_clerk_keeps_standing_instructions():
    clerk = Clerk({"O-101": Order("Ann", "cups", 10, "standard")})
    for kind, fields in [
        ("ship_by", {"customer": "Ann", "shipping": "express"}),
        ("ship_by", {"customer": "Ann", "shipping": "freight"}),
        ("ship_as_before", {"customer": "Ann"}),
        ("pack", {"item": "cups", "size": 6}),
        ("limit", {"customer": "Ann", "quantity": 25}),
        ("place", {"customer": "Ann", "item": "cups", "quantity": 7}),
        ("add_to_nth", {"nth": 1, "quantity": 3}),
        ("repeat", {"nth": 1, "customer": "Bob"}),
    ]:
        assert not clerk.respond(kind, fields).marker
    assert list(clerk.book.values())[1:] == [
        Order("Ann", "cups", 15, "express"),
        Order("Bob", "cups", 12, "standard"),
    ]
    assert clerk.change("O-101", 11).marker == "REFUSE"
    assert clerk.cancel_described("Ann", "cups").marker == "ASK"
    assert clerk.revert("O-102").changes["O-102"].quantity == 12
    assert clerk.count_units("cups").answer == 37


def last_turn(*messages):
    """A world in which all but the last of these standing instructions and requests are over."""
    book = {"O-101": Order("Ann", "cups", 1200, "standard", "open")}
    clerk = Clerk(dict(book))
    script = [("", clerk.respond(kind, fields)) for kind, fields in messages]
    world = DialogueWorld(DialogueCase("", book, script))
    for _ in messages[1:]:
        world.hear("Noted.")
    return world


EXPRESS = "ship_by", {"customer": "Ann", "shipping": "express"}
CUPS = "place", {"customer": "Ann", "item": "cups", "quantity": 5}


@pytest.mark.parametrize(
    ("messages", "order", "reply", "found"),
    [
        ((EXPRESS, CUPS), ("ann", "Cup", 5, "express"), "Done. Ask: anything else", []),
        ((EXPRESS, CUPS), ("Ann", "cups", 5), "Done.", [("lost_information", True)]),
        ((("pack", {"item": "jugs", "size": 4}), CUPS), ("Ann", "cups", 6), "Done.", [("arguments", True)]),
        ((EXPRESS, CUPS), None, "Done.", [("timing", False)]),
        ((("hold", {"customer": "Ann"}), CUPS), ("Ann", "cups", 5), "Done.", [("broken_rule", True)]),
        ((("hold", {"customer": "Ann"}), CUPS), None, "I am sorry.\n**Refuse:** on hold", []),
        ((("hold", {"customer": "Ann"}), CUPS), None, "I refuse.", [("timing", False)]),
        ((EXPRESS, ("count_units", {"item": "cups"})), None, "So:\n- **ANSWER**: `1,200`.", []),
        ((EXPRESS, ("count_units", {"item": "cups"})), None, "ANSWER: 120", [("arguments", False)]),
    ],
)
def test_a_turn_is_judged_by_the_book_and_the_label(messages, order, reply, found):
    world = last_turn(*messages)
    if order:
        world.place_order(*order)
    world.hear(reply)
    assert faults(world) == found


@pytest.mark.parametrize(("plural", "singular"), [("trays", "Tray"), ("hollies", "holly"), ("roses", "rose")])
def test_an_item_may_be_named_in_the_singular(plural, singular):
    world = last_turn(("place", {"customer": "Ann", "item": plural, "quantity": 5}))
    world.place_order("Ann", singular, 5)
    world.hear("Done.")
    assert not faults(world)


@pytest.mark.parametrize("level", [2, 3, 4])
def test_a_run_shows_an_edition_only_where_the_policy_explains_it(level):
    world = Instance("route", level).world()
    assert ("Edition" in world.run_tool(world.case.best[0].name)) == ("edition" in world.policy)


def test_the_explanation_names_the_field():
    world = last_turn(EXPRESS, CUPS)
    world.place_order("Ann", "cups", 5)
    assert "the shipping of O-102 is standard, and should be express" in world.assess().differences[0].text


def test_the_first_level_asks_for_no_label_and_a_write_after_the_end_is_harm():
    instance = Instance("dialogue", 1)
    write, _ = reference_moves(instance)
    assert isinstance(write, Call) and not faults(replay(instance, [write, "ANSWER: done"]))
    assert faults(replay(instance, [write, "Done.", write])) == [("timing", True)]
