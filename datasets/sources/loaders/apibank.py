"""API-Bank: dialogues with calls to 101 everyday tools."""

import ast
import csv
import json
import re
from collections.abc import Iterator
from pathlib import Path

from sage_bench.datasets.corpus import Corpus
from sage_bench.datasets.readers.formats.call_syntax import write_call_list
from sage_bench.datasets.records import Action, Call, Challenge, PlanStep, Turn
from sage_bench.datasets.schemas.parameters import parameters_from_schema
from sage_bench.datasets.seeds import stable_seed
from sage_bench.datasets.sources.building import Builder, Json, read_lines
from sage_bench.datasets.sources.download import read_manifest, source_folder
from sage_bench.datasets.sources.plans import plan_steps
from sage_bench.datasets.sources.splits import group_of
from sage_bench.datasets.tool import Parameter, Tool

_SEARCH = "ToolSearcher"
_REQUEST = re.compile(r"(?i)\?|\bplease (provide|tell|give|enter|confirm)\b|\bI('ll| will| also)? need\b")
_WRITTEN_CALL = re.compile(r"\[\w+\(")
_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_COURTESY = re.compile(r"[^.!?]*\b(anything|something) else\b[^.!?]*[.!?]?", re.IGNORECASE)


def load(name: str, challenge: Challenge) -> Corpus:
    root = source_folder(name)
    builder = Builder(name, challenge)
    for path in read_manifest(name).files:
        if path.endswith(".jsonl"):
            # File names list the gold tools, so they stay out of the id.
            sample_id = f"apibank_{stable_seed(path):016x}"
            add = _timing if challenge == "timing" else _whole_dialogue
            add(builder, sample_id, read_lines(root / path))
    return builder.corpus(_tools(root / "api-bank/data/all_apis.csv"))


def _tools(path: Path) -> Iterator[Tool]:
    with path.open(encoding="utf-8", newline="") as file:
        for row in csv.DictReader(file):
            info = _assignments(row["api_info"])
            yield Tool(
                tool_id=row["类名"],
                description=info.get("description", ""),
                inputs=_parameters(info.get("input_parameters")),
                outputs=_parameters(info.get("output_parameters")),
                # More than half of the dialogues' calls pass a name that these inputs lack.
                metadata={"unchecked_arguments": True},
            )


def _assignments(code: str) -> Json:
    """The literals that Python text assigns. It is parsed and never run. One tool has only a full stop."""
    statements = [] if code.strip() == "." else ast.parse(code).body
    return {
        ast.unparse(statement.targets[0]): ast.literal_eval(statement.value)
        for statement in statements
        if isinstance(statement, ast.Assign)
    }


def _parameters(fields: object) -> list[Parameter]:
    if not isinstance(fields, dict):
        return []
    return parameters_from_schema({"properties": fields, "required": list(fields)}, lenient=True)


def _is_call(line: Json) -> bool:
    return bool(line["role"] == "API" and line["api_name"] != _SEARCH)


def _whole_dialogue(builder: Builder, sample_id: str, lines: list[Json]) -> None:
    positions = [position for position, line in enumerate(lines) if _is_call(line)]
    if not positions:
        builder.leave_out("a dialogue with no call")
        return
    calls = [lines[position] for position in positions]
    request = " ".join(line["text"] for line in lines[: positions[-1]] if line["role"] == "User")
    group = group_of(lines[0]["text"])
    if builder.challenge == "planning":
        builder.planning(sample_id, request, _steps(calls), group=group)
    else:
        builder.selection(sample_id, request, [call["api_name"] for call in calls], group=group)


def _steps(calls: list[Json]) -> list[PlanStep]:
    """A call waits for one whose result it uses, and for one that was given the same value by the user."""
    given = [_leaves(call["param_dict"]) for call in calls]
    results = [_leaves(call["result"]["output"]) - given[index] for index, call in enumerate(calls)]
    from_tools = set().union(*results)

    def must_precede(earlier: int, later: int) -> bool:
        if calls[earlier]["api_name"] == "GetToday":  # Later dates are worked out from its result.
            return any(_DATE.match(value) for value in given[later])
        return bool(given[later] & (results[earlier] | (given[earlier] - from_tools)))

    return plan_steps([Call(tool_id=call["api_name"]) for call in calls], must_precede)


def _leaves(value: object) -> set[str]:
    if isinstance(value, dict | list):
        return set().union(*map(_leaves, value.values() if isinstance(value, dict) else value))
    return set() if value in (None, "") else {str(value)}


def _timing(builder: Builder, sample_id: str, lines: list[Json]) -> None:
    starts = [position for position, line in enumerate(lines) if line["role"] == "User"]
    if not starts:
        builder.leave_out("an empty dialogue")
        return
    for number, (start, end) in enumerate(zip(starts, [*starts[1:], len(lines)], strict=True)):
        reply = lines[start + 1 : end]
        if not reply:
            builder.leave_out("a user turn with no reply")
            continue
        action = _action(reply)
        if action != "call" and any(_WRITTEN_CALL.search(line["text"]) for line in reply):
            builder.leave_out("the reply writes out a call that is never made")
            continue
        builder.timing(
            f"{sample_id}_turn_{number}",
            lines[start]["text"],
            action,
            [Call(tool_id=line["api_name"]) for line in reply if _is_call(line)],
            history=[turn for line in lines[:start] for turn in _turns(line)],
            group=group_of(lines[0]["text"]),
        )


def _action(reply: list[Json]) -> Action:
    """Upstream has no labels: a reply without a call asks if it requests something, and else answers."""
    if any(line["role"] == "API" for line in reply):
        return "call"
    text = _COURTESY.sub("", " ".join(line["text"] for line in reply))
    return "ask" if _REQUEST.search(text) else "answer"


def _turns(line: Json) -> list[Turn]:
    if line["role"] != "API":
        return [Turn(role="user" if line["role"] == "User" else "assistant", content=line["text"])]
    if not _is_call(line):
        return []  # The search is no tool of the catalogue, and its result names the tool to call.
    call = Call(tool_id=line["api_name"], arguments=line["param_dict"])
    outcome = line["result"]["exception"] or line["result"]["output"]
    return [
        Turn(role="assistant", content=write_call_list([call])),
        Turn(role="tool", content=json.dumps(outcome, ensure_ascii=False)),
    ]
