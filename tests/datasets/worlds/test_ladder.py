"""What holds for every family of the ladder."""

import json
import subprocess
import sys
from itertools import product
from random import Random

import pytest

from sage_bench.datasets.records import Call
from sage_bench.datasets.seeds import stable_seed
from sage_bench.datasets.worlds.dialogue.wording import MESSAGES
from sage_bench.datasets.worlds.ladder import optimum
from sage_bench.datasets.worlds.ladder.assists import AssistedGame
from sage_bench.datasets.worlds.ladder.game import (
    GAME_KEY,
    Game,
    default_calls,
    played,
    reference_moves,
    replay,
    stored_moves,
)
from sage_bench.datasets.worlds.ladder.instances import FAMILIES, PUBLISHED_LEVELS, Instance, family_named
from sage_bench.datasets.worlds.ladder.mutations import mutations
from sage_bench.datasets.worlds.ladder.phrases import meaning
from sage_bench.datasets.worlds.policy.wording import DOCUMENTS
from sage_bench.datasets.worlds.rota.drawing import draw_rota

PINNED = {
    "dialogue": "995d4bdfdfcfc184",
    "route": "3d931c8fded2412d",
    "rota": "f32e92d4406952c4",
    "bulk": "49e01b241c29eb02",
    "policy": "3f5916e08490e4b1",
}
# The largest route takes HiGHS too long for a test. benchmarks/ladder_fairness.py plays it.
CELLS = [cell for cell in product(FAMILIES, PUBLISHED_LEVELS) if cell != ("route", 6)]


def calls_in(moves):
    return [move for move in moves if isinstance(move, Call)]


@pytest.mark.parametrize(("family", "level"), CELLS)
def test_the_reference_passes_and_nothing_short_of_it_does(family, level):
    for seed in range(1 if level > 3 else 3):
        instance = Instance(family, level, seed)
        moves, world = reference_moves(instance), instance.world()
        assert replay(instance, moves).assess().partial == 1
        assert 2 * len(calls_in(moves)) <= default_calls(world)
        for name, spoilt in (mutations(instance) | {"nothing": ["Done."] * world.turns}).items():
            assert replay(instance, spoilt).assess().differences, name


@pytest.mark.parametrize("family", FAMILIES)
def test_the_first_level_is_short(family):
    for seed in range(10):
        instance = Instance(family, 1, seed)
        assert len(calls_in(reference_moves(instance))) <= 2
        assert len(instance.world().policy + instance.world().request) < 500


@pytest.mark.parametrize("family", FAMILIES)
def test_levels_go_on_past_the_published_ones(family):
    sizes = [Instance(family, level).world().calls for level in (4, 6, 9)]
    assert 2 * sizes[0] < sizes[1] < sizes[2] / 4


@pytest.mark.parametrize("family", FAMILIES)
def test_a_seed_gives_the_same_instances_and_optima_everywhere(family):
    """If the change is meant, raise the task's DATA_VERSION too."""
    instances = [Instance(family, level) for level in PUBLISHED_LEVELS]
    solved = [each for each in instances if (family, each.level) in CELLS]
    optima = [replay(each, reference_moves(each)).assess().cost for each in solved]
    assert f"{stable_seed([each.fingerprint for each in instances], optima):x}" == PINNED[family]


def test_instances_do_not_depend_on_the_hash_seed():
    program = (
        "from sage_bench.datasets.worlds.ladder.instances import *\n"
        "print(*(Instance(family, 6).fingerprint for family in FAMILIES))"
    )
    said = subprocess.run([sys.executable, "-R", "-c", program], capture_output=True, text=True).stdout
    assert said.split() == [Instance(family, 6).fingerprint for family in FAMILIES]


def test_the_refusal_does_not_depend_on_which_optimum_the_solver_returns(monkeypatch):
    def tied(seed):
        case = draw_rota(Random(seed), 3)
        for shift in case.staffing.shifts.values():
            shift.quotes.update({who: price // 50 for who, price in shift.quotes.items()})
        return case

    solve, found = optimum._solve, []
    for sign in (1, -1):

        def biased(costs, rows, sign=sign):
            return solve(tuple(10_000 * cost + sign * (at * at % 97) for at, cost in enumerate(costs)), rows)

        monkeypatch.setattr(optimum, "_solve", biased)
        found.append([(c.staffing.cheapest_rota(), c.refusal, c.least_cost) for c in map(tied, range(4))])
    assert [each[0] for each in found[0]] != [each[0] for each in found[1]]
    assert [each[1:] for each in found[0]] == [each[1:] for each in found[1]]


@pytest.mark.parametrize("phrases", [MESSAGES, DOCUMENTS])
def test_every_wording_reads_back_as_what_it_says(phrases):
    words = {
        "customer": "Cafe Lindo",
        "item": "trays",
        "shipping": "express",
        "category": "eye tests (band 2)",
    }
    fields = words | {"order_id": "O-104", "target_id": "D-311", "other_id": "D-120", "date": "2024-03-01"}
    fields |= {"quantity": 12, "nth": 3, "size": 6, "amount": 40}
    for kind, phrase in phrases.items():
        for template in phrase.templates:
            used = {name: value for name, value in fields.items() if "{" + name in template}
            assert meaning(phrases, template.format(**fields)) == (kind, used)


@pytest.mark.parametrize("family", FAMILIES)
def test_odd_calls_are_answered_and_change_nothing(family):
    game = Game(Instance(family, 5))
    before = game.world.assess()
    odd = {
        "string": ["", "\ud800 (", None, 3],
        "integer": [-1, "x", True, 1.5],
        "array": [[], [""], "S1", [1]],
    }
    for tool, at in product(game.tools(), range(4)):
        assert game.call(Call(tool_id=tool.tool_id, arguments={p.name: odd[p.type][at] for p in tool.inputs}))
    assert game.call(Call(tool_id="assess")).startswith("Error")
    assert game.world.assess() == before


@pytest.mark.parametrize("family", FAMILIES)
def test_the_stored_moves_give_the_same_end_state(family):
    instance = Instance(family, 4)
    game = played(instance, family_named(family).reference)
    stored = json.loads(json.dumps(game.snapshot()))[GAME_KEY]
    assert replay(instance, stored_moves(stored)).assess() == game.world.assess()


def test_the_assists_of_a_route_show_only_its_cheapest_tools():
    instance = Instance("route", 4)
    game, best = AssistedGame(instance, ["tools", "plan"]), instance.world().case.best
    everything = " ".join(kind for service in game.world.case.services.values() for kind in service.makes)
    shown = game.call(Call(tool_id="search_tools", arguments={"query": everything}))
    assert {line.split(":")[0] for line in shown.splitlines()} == {service.name for service in best}
    for step in game.request.split("[Plan: ")[1].split(", then ")[:-1]:
        game.call(Call(tool_id="run_tool", arguments={"tool": step.split()[1]}))
    game.call(Call(tool_id="deliver", arguments={"kinds": game.world.case.goals}))
    assert not game.world.assess().differences


def test_the_timing_assist_follows_each_turn():
    instance = Instance("dialogue", 6)
    game = AssistedGame(instance, ["timing"])
    replies = [move for move in reference_moves(instance) if isinstance(move, str)]
    messages = [game.request, *map(game.say, replies[:-1])]
    for label, hint in {"ASK": "a question", "REFUSE": "a refusal", "ANSWER": "an answer"}.items():
        hinted = [f"needs {hint}" in message for message in messages]
        assert any(hinted) and hinted == [reply.startswith(label) for reply in replies]
