"""What the loaders share: tools from function definitions, and records that give no label away."""

import json
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from sage_bench.datasets.catalog import Catalog
from sage_bench.datasets.corpus import Corpus
from sage_bench.datasets.readers.fields import as_need
from sage_bench.datasets.records import (
    Action,
    Call,
    Challenge,
    Need,
    PlanningRecord,
    PlanningTruth,
    PlanStep,
    Record,
    SelectionRecord,
    SelectionTruth,
    TimingRecord,
    TimingTruth,
    as_needs,
)
from sage_bench.datasets.schemas.parameters import parameters_from_schema
from sage_bench.datasets.schemas.validation import own_schema
from sage_bench.datasets.seeds import stable_seed
from sage_bench.datasets.sources.registry import describe
from sage_bench.datasets.sources.splits import group_of, split_of
from sage_bench.datasets.tool import Tool

Json = dict[str, Any]


def read_json(path: Path) -> Any:
    return json.loads(path.read_bytes())


def read_lines(path: Path) -> list[Json]:
    """The rows of a JSON Lines file whose checksum is known, and which so needs no checks of its own."""
    return [json.loads(line) for line in path.read_bytes().splitlines()]


def first_of_each(tools: Iterable[Tool]) -> list[Tool]:
    """Where an id recurs, its first definition wins."""
    first: dict[str, Tool] = {}
    for tool in tools:
        first.setdefault(tool.tool_id, tool)
    return list(first.values())


def server_tool(server: str, name: str, description: str, schema: Json, **fields: Any) -> Tool:
    """A tool of an MCP server. Servers share names, so the id and the name both say whose it is."""
    return Tool(
        tool_id=f"{server}::{name}",
        name=f"{server.strip()} {name}",
        family=server.strip(),
        description=description.strip(),
        inputs=parameters_from_schema(schema, lenient=True),
        own_schema=own_schema(schema),
        **fields,
    )


class Builder:
    """Collects the records of one source and challenge, and counts the rows that it leaves out.

    The methods that add a record pass `fields` on to it. Its group is that of its instruction, unless `group`
    is given. `tools` are definitions of its own, which are also its candidates.
    """

    def __init__(self, source: str, challenge: Challenge) -> None:
        self.source = source
        self.challenge = challenge
        self._records: list[Record] = []
        self._left_out: Counter[str] = Counter()
        self._converted: dict[str, list[tuple[Mapping[str, Any], Tool]]] = {}

    def tool(self, function: Mapping[str, Any]) -> Tool:
        """The tool for a `name`, `description` and `parameters`. Sources repeat these many times over."""
        known = self._converted.setdefault(function["name"], [])
        for definition, tool in known:
            if definition == function:
                return tool
        tool = Tool(
            tool_id=function["name"],
            description=function["description"],
            inputs=parameters_from_schema(function["parameters"], lenient=True),
            own_schema=own_schema(function["parameters"]),
        )
        known.append((function, tool))
        return tool

    def pool(self, functions: Iterable[Mapping[str, Any]]) -> list[Tool]:
        """One tool for each name, from its first definition."""
        first = {function["name"]: function for function in reversed(list(functions))}
        return [self.tool(function) for function in first.values()]

    def leave_out(self, reason: str, rows: int = 1) -> None:
        self._left_out[reason] += rows

    def selection(self, sample_id: str, instruction: str, gold: Iterable[str | Need], **fields: Any) -> None:
        needs = dict.fromkeys(map(tuple, as_needs(gold)))
        truth = SelectionTruth(top_k=[as_need(list(need)) for need in needs])
        self._records.append(SelectionRecord(ground_truth=truth, **_shared(sample_id, instruction, fields)))

    def timing(
        self,
        sample_id: str,
        instruction: str,
        action: Action | None,
        calls: Sequence[Call] = (),
        **fields: Any,
    ) -> None:
        """An `action` of None means that no call is right and that the source does not say why."""
        truth = TimingTruth(should_call_tool=action == "call", action=action, calls=list(calls))
        self._records.append(TimingRecord(ground_truth=truth, **_shared(sample_id, instruction, fields)))

    def planning(self, sample_id: str, instruction: str, steps: list[PlanStep], **fields: Any) -> None:
        if len(steps) < 2:
            self.leave_out("fewer than two calls, so nothing to plan")
            return
        truth = PlanningTruth(plan_steps=steps)
        self._records.append(PlanningRecord(ground_truth=truth, **_shared(sample_id, instruction, fields)))

    def corpus(self, pool: Iterable[Tool]) -> Corpus:
        """Upstream files are sorted by label or by tool; in hash order, any prefix is a fair sample."""
        records = sorted(self._records, key=lambda record: stable_seed("order", record.sample_id))
        if describe(self.source).test_only:
            records = [record.model_copy(update={"split": "test"}) for record in records]
        return Corpus(self.source, self.challenge, Catalog(pool), records, dict(self._left_out))


def _shared(sample_id: str, instruction: str, fields: Json) -> Json:
    def position(tool_id: str) -> int:
        # Upstream often lists the gold tool first.
        return stable_seed("candidate", sample_id, tool_id)

    if "tools" in fields:
        fields["tools"] = sorted(first_of_each(fields["tools"]), key=lambda tool: position(tool.tool_id))
        fields["candidate_tools"] = [tool.tool_id for tool in fields["tools"]]
    elif "candidate_tools" in fields:
        fields["candidate_tools"] = sorted(set(fields["candidate_tools"]), key=position)
    group = fields.pop("group", None) or group_of(instruction)
    # In ACEBench a final line break would tell the labels apart.
    stripped = instruction.strip()
    return {
        "sample_id": sample_id,
        "instruction": stripped,
        "group": group,
        "split": split_of(group),
        **fields,
    }
