"""A gold plan's steps, numbered, in a valid order and with every dependency spelled out."""

from collections.abc import Iterator
from graphlib import CycleError, TopologicalSorter
from heapq import heappop, heappush
from itertools import pairwise
from typing import Any

from sage_bench.datasets.readers.fields import Fields, as_call, as_names, read_list, with_alternatives
from sage_bench.datasets.readers.rows import FieldError
from sage_bench.datasets.records import PlanStep, reference

MAX_STEPS = 1000

_STEP_FIELDS = Fields(
    PlanStep.model_fields,
    tool_id="tool",
    step_id="step id",
    depends_on="depends dependencies",
    arguments="args",
)


def read_plan(fields: dict[str, Any], name: str) -> list[PlanStep]:
    """The steps listed under `name`. A step may be a bare tool id."""
    entries = read_list(fields, name, _step_fields)
    if not 0 < len(entries) <= MAX_STEPS:
        raise FieldError(name, f"a plan has 1 to {MAX_STEPS:,} steps; this one has {len(entries):,}.")
    numbered = [{"step_id": number, **entry} for number, entry in enumerate(entries, start=1)]
    steps = read_list({name: numbered}, name, PlanStep.model_validate)
    _check_ids(steps, name)
    if not any("depends_on" in entry for entry in entries):
        for before, step in pairwise(steps):
            if step.step_id < before.step_id:
                raise FieldError(
                    name, "the steps are not listed by `step_id`. Sort them, or give `depends_on`."
                )
            step.depends_on = [before.step_id]
    steps = _in_valid_order(steps, name)
    _add_implied_dependencies(steps)
    return steps


def _step_fields(entry: Any) -> dict[str, Any]:
    fields = with_alternatives(_STEP_FIELDS.read(as_call(entry)))
    if "depends_on" in fields:
        fields["depends_on"] = as_names(fields["depends_on"])
    return fields


def _referred_steps(value: Any) -> Iterator[int]:
    if isinstance(value, dict | list):
        for member in value.values() if isinstance(value, dict) else value:
            yield from _referred_steps(member)
    elif found := reference(value):
        yield found[0]


def _check_ids(steps: list[PlanStep], name: str) -> None:
    positions: dict[int, int] = {}
    for position, step in enumerate(steps):
        if positions.setdefault(step.step_id, position) != position:
            raise FieldError(f"{name}[{position}].step_id", f"step {step.step_id} occurs twice.")
    for position, step in enumerate(steps):
        for field, needed in (
            ("depends_on", step.depends_on),
            ("arguments", _referred_steps(step.arguments)),
        ):
            if missing := [step_id for step_id in needed if step_id not in positions]:
                raise FieldError(f"{name}[{position}].{field}", f"the plan has no step {missing[0]}.")


def _in_valid_order(steps: list[PlanStep], name: str) -> list[PlanStep]:
    """The listed order, except that a step waits for those it needs."""
    positions = {step.step_id: position for position, step in enumerate(steps)}
    sorter = TopologicalSorter(
        {step.step_id: [*step.depends_on, *_referred_steps(step.arguments)] for step in steps}
    )
    try:
        sorter.prepare()
    except CycleError as error:
        cycle = " -> ".join(map(str, error.args[1]))
        raise FieldError(f"{name}.depends_on", f"the steps form a cycle: {cycle}.") from None
    ready: list[int] = []
    ordered = []
    while sorter.is_active():
        for step_id in sorter.get_ready():
            heappush(ready, positions[step_id])
        ordered.append(steps[heappop(ready)])
        sorter.done(ordered[-1].step_id)
    return ordered


def _add_implied_dependencies(steps: list[PlanStep]) -> None:
    """A step that uses another's output comes after it, whatever its `depends_on` says."""
    earlier: dict[int, set[int]] = {}
    for step in steps:
        before = earlier[step.step_id] = set(step.depends_on).union(
            *map(earlier.__getitem__, step.depends_on)
        )
        for used in _referred_steps(step.arguments):
            if used not in before:
                step.depends_on.append(used)
                before |= {used, *earlier[used]}
