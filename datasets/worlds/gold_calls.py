"""A record's gold answer as calls that can be run."""

from collections.abc import Mapping
from typing import Any

from sage_bench.datasets.catalog import Catalog
from sage_bench.datasets.records import Call, PlanningRecord, PlanStep, Record, TimingRecord, reference
from sage_bench.datasets.tool import Tool
from sage_bench.datasets.worlds.simulator import Outcome, Simulator


def gold_steps(record: Record) -> list[PlanStep]:
    """A plan's steps. The calls of the other two challenges become steps that depend on nothing."""
    if isinstance(record, PlanningRecord):
        return record.ground_truth.plan_steps
    calls = record.ground_truth.calls or [Call(tool_id=need[0]) for need in record.needs]
    steps = []
    for number, call in enumerate(calls, 1):
        need = next((need for need in record.needs if call.tool_id in need), [])
        others = [i for i in dict.fromkeys([*call.alternatives, *need]) if i != call.tool_id]
        steps.append(
            PlanStep(step_id=number, tool_id=call.tool_id, arguments=call.arguments, alternatives=others)
        )
    return steps


def gold_answer(record: Record) -> list[str] | bool:
    """In the form of a method's answer."""
    return record.ground_truth.should_call_tool if isinstance(record, TimingRecord) else record.gold_tools


def definition(record: Record, catalog: Catalog, tool_id: str) -> Tool:
    return next((tool for tool in record.tools if tool.tool_id == tool_id), None) or catalog[tool_id]


def references(value: Any) -> list[tuple[int, str]]:
    """The step and the output of each reference in a gold value, at any depth."""
    if isinstance(value, dict | list):
        return [
            each
            for item in (value.values() if isinstance(value, dict) else value)
            for each in references(item)
        ]
    return [found] if (found := reference(value)) else []


def resolved(arguments: Mapping[str, Any], done: Mapping[int, Outcome]) -> dict[str, Any]:
    """The arguments, with each reference replaced by the output of the step that it names."""

    def value_of(value: Any) -> Any:
        if isinstance(value, list):
            return list(map(value_of, value))
        if isinstance(value, dict):
            return resolved(value, done)
        found = reference(value)
        return done[found[0]].output.get(found[1]) if found and found[0] in done else value

    return {name: value_of(value) for name, value in arguments.items()}


def execute_gold(record: Record, catalog: Catalog) -> list[Outcome]:
    """Run the gold steps that have arguments."""
    context = " ".join([*(turn.content for turn in record.history), record.instruction])
    simulator = Simulator(catalog, context)
    done: dict[int, Outcome] = {}
    for step in gold_steps(record):
        if step.arguments is not None:
            tool = definition(record, catalog, step.tool_id)
            done[step.step_id] = simulator.call(tool, resolved(step.arguments, done))
    return simulator.outcomes
