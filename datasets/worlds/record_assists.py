"""The ladder's assists, for a record of the `agent` task. Only these let its gold reach an agent."""

from collections.abc import Sequence

from sage_bench.datasets.catalog import Catalog
from sage_bench.datasets.records import Record, TimingRecord
from sage_bench.datasets.tool import Tool
from sage_bench.datasets.worlds.gold_calls import definition, gold_steps
from sage_bench.datasets.worlds.ladder.assists import PLAN_HINT, TIMING_HINT

_NEEDS = {"answer": "an answer, and no tool call", "ask": "a question", "decline": "a refusal"}


def hinted(request: str, record: Record, assists: Sequence[str]) -> str:
    lines, steps = [request], gold_steps(record)
    if "timing" in assists:
        action = record.ground_truth.action if isinstance(record, TimingRecord) else None
        need = "tool calls" if steps else _NEEDS.get(action or "", "no tool call")
        lines.append(TIMING_HINT.format(need=need))
    if "plan" in assists and steps:
        lines.append(PLAN_HINT.format(steps=", then ".join(step.tool_id for step in steps)))
    return "\n\n".join(lines)


def needed_tools(record: Record, catalog: Catalog) -> list[Tool]:
    """By id, since their order would give the plan away. To ask for a tool's input, one must see the tool."""
    ids = {step.tool_id for step in gold_steps(record)}
    about = record.ground_truth.about if isinstance(record, TimingRecord) else None
    if about and (about in catalog or any(tool.tool_id == about for tool in record.tools)):
        ids.add(about)
    return [definition(record, catalog, tool_id) for tool_id in sorted(ids)]
