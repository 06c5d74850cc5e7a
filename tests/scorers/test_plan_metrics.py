import random
from collections import Counter
from itertools import permutations

import pytest

from sage_bench.datasets.records import PlanStep
from sage_bench.errors import UserError
from sage_bench.scorers import orders
from sage_bench.scorers.orders import is_valid_order
from sage_bench.scorers.planning import judge_plan, plan_metrics
from support.pottery import CATALOG, PLAN

GOLD = [PlanStep(**step) for step in PLAN["ground_truth"]["plan_steps"]]


NEEDS = ["a", "a", "b", "c", "ab", "bc"]


def step(number, need, depends_on=()):
    return PlanStep(step_id=number, tool_id=need[0], alternatives=list(need[1:]), depends_on=list(depends_on))


def random_steps(rng, count):
    """Few tools, so that most plans repeat one."""
    return [step(n, rng.choice(NEEDS), rng.sample(range(n), rng.randint(0, min(n, 2)))) for n in range(count)]


def copies(branch, count, framed=False):
    """`branch` holds needs and dependencies. A frame is one step before all the copies, and one after."""
    steps = [
        step(1 + copy * len(branch) + at, need, [1 + copy * len(branch) + i for i in needed] or [0] * framed)
        for copy in range(count)
        for at, (need, needed) in enumerate(branch)
    ]
    return [step(0, "a"), *steps, step(len(steps) + 1, "c", range(len(steps) + 1))] if framed else steps


def every_order(steps):
    walks = {((), frozenset())}
    for _ in steps:
        walks = {
            ((*tools, tool), done | {s.step_id})
            for tools, done in walks
            for s in steps
            if s.step_id not in done and done >= set(s.depends_on)
            for tool in s.need
        }
    return {tools for tools, _ in walks}


def random_order(steps, rng):
    done, tools = set(), []
    while ready := [s for s in steps if s.step_id not in done and done.issuperset(s.depends_on)]:
        chosen = rng.choice(ready)
        done.add(chosen.step_id)
        tools.append(rng.choice(chosen.need))
    return tools


def test_exactly_the_orders_found_by_brute_force_are_accepted():
    rng, verdicts = random.Random(0), Counter()
    for _ in range(200):
        size, count = rng.choice([(1, 1), (4, 1), (6, 1), (7, 1), (2, 3), (2, 4), (3, 2), (4, 2)])
        branch = [(s.need, s.depends_on) for s in random_steps(rng, size)]
        steps = copies(branch, count, framed=rng.random() < 0.3)
        valid = every_order(steps)
        for _ in range(20):
            plan = random_order(steps, rng)
            i, j = rng.choices(range(len(plan)), k=2)
            plan[i], plan[j] = plan[j], rng.choice([plan[i], plan[i], "b"])
            assert is_valid_order(plan, steps) == (tuple(plan) in valid), (plan, steps)
            verdicts[tuple(plan) in valid] += 1
        assert not is_valid_order(plan[1:], steps)
        assert not is_valid_order([*plan, "a"], steps)
    assert min(verdicts[True], verdicts[False]) > 700


def test_tool_f1_counts_the_best_matching():
    rng = random.Random(0)
    for _ in range(200):
        steps, plan = random_steps(rng, rng.randint(1, 5)), rng.choices("abcd", k=rng.randint(0, 5))
        padded = permutations([*plan, *[None] * (len(steps) - len(plan))], len(steps))
        best = max(sum(tool in s.need for tool, s in zip(tools, steps, strict=True)) for tools in padded)
        assert plan_metrics(plan, steps)["tool_f1"] == 2 * best / (len(plan) + len(steps))


@pytest.mark.parametrize("framed", [False, True])
@pytest.mark.parametrize(
    "branch",
    [
        [("p", []), ("s", []), ("o", [0, 1])],
        [("pq", []), ("st", []), ("o", [0, 1])],
        [("f", []), ("p", [0]), ("s", [0]), ("o", [1, 2])],
        [("p", []), ("p", []), ("o", [0, 1])],
    ],
)
def test_a_hundred_copies_of_a_branch_are_judged_within_the_bound(branch, framed):
    steps = copies(branch, 100, framed)
    plan = random_order(steps, random.Random(0))
    assert is_valid_order(plan, steps)
    plan.remove("o")
    last_lookup = max(at for at, tool in enumerate(plan) if tool in "pqst")
    early = [*plan[:last_lookup], *plan[last_lookup + 1 :]]
    early[len(early) - framed : len(early) - framed] = ["o", plan[last_lookup]]
    assert not is_valid_order(early, steps)


def test_lookups_by_one_tool_that_lead_to_a_hundred_different_ones():
    steps = [step(n, "f") for n in range(100)] + [step(100 + n, [f"book{n}"], [n]) for n in range(100)]
    plan = [tool for n in reversed(range(100)) for tool in ("f", f"book{n}")]
    assert is_valid_order(plan, steps)
    plan[102], plan[103] = plan[103], plan[102]
    assert not is_valid_order(plan, steps)


def test_a_search_that_is_cut_short_gives_no_verdict(monkeypatch):
    monkeypatch.setattr(orders, "MAX_TRIES", 2)
    with pytest.raises(UserError, match="could not be judged in 2 tries"):
        plan_metrics(["kiln_find", "glaze_stock", "kiln_reserve"], GOLD)


def test_an_alternative_counts_in_every_metric_and_meets_its_need_once():
    steps = [step(1, "ab"), step(2, "a"), step(3, "cd", [1])]
    assert set(plan_metrics("bad", steps).values()) == {1}
    assert plan_metrics("abd", steps) == pytest.approx(
        {"plan_success": 1, "sequence_match": 0, "step_accuracy": 2 / 3, "tool_f1": 1}
    )
    assert plan_metrics("adb", steps)["plan_success"] == 0
    assert plan_metrics("acd", steps)["tool_f1"] == pytest.approx(2 / 3)


def test_the_explanation_names_alternatives_and_their_lookalikes():
    steps = [step(1, ["kiln_find"]), step(2, ["not_in_the_catalogue", "glaze_stock"], [1])]
    missing = judge_plan(["kiln_find"], steps, CATALOG)
    assert missing.explanation.startswith("Missing step: `not_in_the_catalogue` or `glaze_stock`.")
    confused = judge_plan(["kiln_find", "glaze_order"], steps, CATALOG)
    assert (confused.cause, confused.confused) == ("lookalike_tool", ("glaze_stock", "glaze_order"))


def test_a_plan_with_more_orders_than_could_be_listed():
    lookups = [PlanStep(step_id=n, tool_id="find") for n in range(40)]
    steps = [*lookups, *(PlanStep(step_id=40 + n, tool_id="book", depends_on=[n]) for n in range(40))]
    assert is_valid_order(["find"] * 20 + ["book", "find"] * 20 + ["book"] * 20, steps)
    assert not is_valid_order(["find"] * 20 + ["book"] * 21 + ["find"] * 20 + ["book"] * 19, steps)


def test_a_case_worked_by_hand():
    assert plan_metrics(["kiln_find", "glaze_stock", "kiln_reserve"], GOLD) == pytest.approx(
        {"plan_success": 1, "sequence_match": 0, "step_accuracy": 1 / 3, "tool_f1": 1}
    )
    assert plan_metrics(["kiln_find", "kiln_reserve", "glaze_stock", "kiln_find"], GOLD) == pytest.approx(
        {"plan_success": 0, "sequence_match": 0, "step_accuracy": 3 / 4, "tool_f1": 6 / 7}
    )


@pytest.mark.parametrize(
    ("plan", "cause"),
    [
        ("glaze_stock kiln_find kiln_reserve", None),
        ("kiln_find kiln_reserve", "missing_step"),
        ("kiln_find kiln_reserve glaze_stock tide_get", "extra_step"),
        ("kiln_find kiln_reserve glaze_order", "lookalike_tool"),
        ("kiln_find glaze_order", "missing_step"),
        ("kiln_find kiln_reserve glaze_order tide_get", "extra_step"),
        ("kiln_reserve kiln_find glaze_order", "broken_dependency"),
        ("", "missing_step"),
        ("kiln_reserve kiln_find glaze_stock", "broken_dependency"),
        ("kiln_find kiln_reserve count_jars", "unknown_tool"),
    ],
)
def test_failures_are_named(plan, cause):
    assert judge_plan(plan.split(), GOLD, CATALOG).cause == cause
