"""Wrong answers that are almost right, for DPO to reject."""

from collections.abc import Sequence

from sage_bench.datasets.families import look_alike
from sage_bench.datasets.records import TimingRecord
from sage_bench.datasets.text import tokenize
from sage_bench.datasets.tool import Tool
from sage_bench.datasets.worlds.gold_calls import gold_steps
from sage_bench.scorers.orders import is_valid_order
from sage_bench.solvers.prompts import answer_text
from sage_bench.training.examples.maker import TrainingExample

NearMiss = tuple[str, str]
"""The kind of fault, and the reply."""


def near_miss(example: TrainingExample) -> NearMiss | None:
    """None where the offered tools allow no wrong answer."""
    record, rng = example.item.record, example.problem.random()
    if isinstance(record, TimingRecord):
        return "the other decision", answer_text(not record.ground_truth.should_call_tool)
    gold = record.gold_tools
    if example.item.challenge == "tool_selection":
        return _with_another_tool(example, gold[: example.problem.depth], 0)
    swaps = [_with_another_tool(example, gold, place) for place in range(len(gold))]
    lookalikes = [swap for swap in swaps if swap and swap[0] == "a look-alike tool"]
    kinds = [misses for misses in (lookalikes, _broken_dependencies(example)) if misses]
    if kinds:
        return rng.choice(rng.choice(kinds))
    return rng.choice(swaps) or ("a missing step", answer_text(gold[:-1]))


def _with_another_tool(example: TrainingExample, gold: Sequence[str], place: int) -> NearMiss | None:
    """The offered tool that is most like the gold at this place takes it."""
    wanted = example.problem.catalog[gold[place]]
    terms = set(tokenize(wanted.text))

    def likeness(tool: Tool) -> tuple[bool, int]:
        return look_alike(wanted, tool), len(terms.intersection(tokenize(tool.text)))

    others = [
        tool for tool in example.problem.tools if tool.tool_id not in example.item.record.accepted_tools
    ]
    if not others:
        return None
    nearest = max(others, key=likeness)
    kind = "a look-alike tool" if look_alike(wanted, nearest) else "the nearest offered tool"
    return kind, answer_text([*gold[:place], nearest.tool_id, *gold[place + 1 :]])


def _broken_dependencies(example: TrainingExample) -> list[NearMiss]:
    """A step trades places with one that it needs. With repeated tools that can still be right, so check."""
    steps = gold_steps(example.item.record)
    places = {step.step_id: place for place, step in enumerate(steps)}
    misses = []
    for later, step in enumerate(steps):
        for earlier in (places[needed] for needed in step.depends_on):
            plan = example.item.record.gold_tools
            plan[earlier], plan[later] = plan[later], plan[earlier]
            if not is_valid_order(plan, steps):
                misses.append(("a broken dependency", answer_text(plan)))
    return misses
