"""One sample in any layout (ours, a CSV row, the original's nested or flat one) as a record."""

from typing import Any, get_args

from sage_bench.datasets.readers.chats.messages import read_message
from sage_bench.datasets.readers.fields import Fields, as_names, as_text, read_list, with_metadata
from sage_bench.datasets.readers.formats.csv_text import json_cell
from sage_bench.datasets.readers.rows import FieldError
from sage_bench.datasets.readers.tool_lists.tools import is_built_in, read_tool
from sage_bench.datasets.readers.truths import GOLD_TOOLS, read_truth
from sage_bench.datasets.records import RECORD_TYPES, BaseRecord, Challenge, Record, Split, Turn
from sage_bench.datasets.tool import Tool

CHALLENGE_NAMES: dict[Challenge, tuple[str, ...]] = {
    "tool_selection": ("tool_selection",),
    "timing": ("timing", "timing_judgment"),
    "planning": ("planning", "task_planning"),
}
SPLIT_NAMES = {name: name for name in get_args(Split)} | {"val": "dev", "validation": "dev"}

_ALIASES = {
    "sample_id": "id",
    "instruction": "message request query question prompt",
    "candidate_tools": "available_tools candidates",
}
SAMPLE_FIELDS = Fields([*BaseRecord.model_fields, "ground_truth"], **_ALIASES)
COLUMNS = Fields(
    [*BaseRecord.model_fields, "ground_truth", "should_call_tool", "action", "top_k", "tool_sequence"],
    tools=f"{GOLD_TOOLS} plan steps",
    **_ALIASES,
)


def read_record(entry: Any, challenge: Challenge, defaults: dict[str, Any]) -> Record:
    """`defaults` gives the `sample_id` and the `split` of a sample that has none."""
    if not isinstance(entry, dict):
        raise FieldError("", f"a sample must be an object; got {entry!r:.80}.")
    # The sample's own metadata is set apart, so that nothing in it is taken for a gold answer.
    metadata = entry.get("metadata") or {}
    fields = defaults | SAMPLE_FIELDS.read({key: value for key, value in entry.items() if key != "metadata"})
    others = fields.pop("metadata", {})
    if not str(fields.get("instruction", "")).strip():
        raise FieldError("instruction", "the request is missing or empty.")
    if "task_type" in others:
        _read_original(fields, others["task_type"], metadata, challenge)
    _sort_out_tools(fields, others)
    fields["ground_truth"], others = read_truth(challenge, fields.get("ground_truth"), others)
    fields["metadata"] = with_metadata(metadata, others)
    _tidy(fields)
    record = RECORD_TYPES[challenge].model_validate(fields)
    if record.candidate_tools:
        record.candidate_tools = list(dict.fromkeys(record.candidate_tools))
    return record


def _read_original(fields: dict[str, Any], task_type: Any, metadata: Any, challenge: Challenge) -> None:
    for other, names in CHALLENGE_NAMES.items():
        if other != challenge and task_type in names:
            raise FieldError("task_type", f"this is a sample for {other}, not for {challenge}.")
    for name in ("category", "tags"):
        if isinstance(metadata, dict) and metadata.get(name):
            fields.setdefault(name, metadata[name])


def _sort_out_tools(fields: dict[str, Any], others: dict[str, Any]) -> None:
    """`tools` holds definitions, or the gold tools' ids, or beside a `ground_truth` the candidates' ids."""
    entries = fields.pop("tools", [])
    if not entries:
        return
    if not (isinstance(entries, list) and any(isinstance(entry, dict) for entry in entries)):
        if "ground_truth" in fields and "candidate_tools" not in fields:
            fields["candidate_tools"] = entries
        else:
            others["tools"] = entries
        return
    tools: dict[str, Tool] = {}
    read = read_list({"tools": entries}, "tools", lambda each: None if is_built_in(each) else read_tool(each))
    for tool in filter(None, read):
        if tools.setdefault(tool.tool_id, tool) is not tool:
            raise FieldError("tools", f"the id {tool.tool_id!r} occurs twice.")
    fields["tools"] = list(tools.values())
    if not any("tool_id" in entry for entry in entries):
        # In a provider's form, the list is what the request offered.
        fields.setdefault("candidate_tools", list(tools))


def _tidy(fields: dict[str, Any]) -> None:
    for name in fields.keys() & {"sample_id", "instruction", "category", "group"}:
        fields[name] = as_text(fields[name])
    for name in fields.keys() & {"candidate_tools", "tags"}:
        fields[name] = as_names(fields[name])
    fields["split"] = SPLIT_NAMES.get(str(fields["split"]).strip().lower(), fields["split"])
    if isinstance(fields.get("history"), str):
        fields["history"] = json_cell("history", fields["history"])
    fields["history"] = [turn for turns in read_list(fields, "history", _turns) for turn in turns]


def _turns(entry: Any) -> list[Turn]:
    message = read_message(entry)
    if message.unread:
        raise FieldError(message.unread[0], "a turn has only `role`, `content` and `tool_calls`.")
    return message.turns()
