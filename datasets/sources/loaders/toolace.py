"""ToolACE: synthetic training dialogues, whose tools stand inside the system prompt."""

import json
import re
from collections.abc import Iterable
from pathlib import Path

from sage_bench.datasets.corpus import Corpus
from sage_bench.datasets.readers.formats.call_syntax import parse_call_list
from sage_bench.datasets.records import Call, Challenge, Turn
from sage_bench.datasets.sources.building import Builder, Json, first_of_each, read_json
from sage_bench.datasets.sources.download import supplied_folder
from sage_bench.datasets.sources.splits import group_of
from sage_bench.datasets.tool import Tool
from sage_bench.errors import UserError, needs_extra

REPOSITORY = "Team-ACE/ToolACE"
REVISION = "6bda777c88d21e5a204703c1ee45597a8fa4f734"

_TOOLS_FOLLOW = "in JSON format that you can invoke:"
_DATED_SENTENCE = re.compile(r"[^.。\n]*\b(?:19|20)\d\d\b[^.。\n]*")
_ROLES = ("user", "assistant", "tool")


def supplied_file() -> Path | None:
    folder = supplied_folder("toolace")
    return folder / "data.json" if folder and (folder / "data.json").is_file() else None


def read_rows() -> Iterable[Json]:
    """The rows of the supplied file, or else of the pinned revision, which `datasets` fetches and caches."""
    if path := supplied_file():
        try:
            rows = read_json(path)
        except ValueError as error:
            raise UserError(f"{path} is not JSON: {error}.") from error
        if not isinstance(rows, list):
            raise UserError(f"{path} must hold an array of dialogues, as ToolACE's data.json does.")
        return rows
    with needs_extra("local", "The source 'toolace'"):
        from datasets import load_dataset
    try:
        return list(load_dataset(REPOSITORY, revision=REVISION, split="train"))
    except OSError as error:
        raise UserError(
            f"Could not get {REPOSITORY} from Hugging Face ({error}). Without access to it, put its "
            "data.json in a folder named toolace under SAGE_BENCH_DATA."
        ) from error


def load(name: str, challenge: Challenge) -> Corpus:
    builder = Builder(name, challenge)
    add = _timing if challenge == "timing" else _selection
    pool: list[Tool] = []
    for index, row in enumerate(read_rows()):
        if (turns := _turns(row)) is None:
            builder.leave_out("not a dialogue that a user opens")
        elif (tools := _tools(builder, row["system"])) is None:
            builder.leave_out("its tools are not a JSON array of functions")
        else:
            pool += tools
            add(builder, f"toolace_{index}", _date(row["system"]) + turns, tools)
    corpus = builder.corpus(first_of_each(pool))
    if not corpus.records:
        raise UserError(
            f"No row of {supplied_file() or REPOSITORY} gives a sample. Left out: {corpus.left_out}."
        )
    return corpus


def _turns(row: object) -> list[Turn] | None:
    match row:
        case {"system": str(), "conversations": [{"from": "user"}, _, *_] as messages}:
            if all(map(_is_message, messages)):
                return [Turn(role=message["from"], content=message["value"]) for message in messages]
    return None


def _is_message(message: object) -> bool:
    match message:
        case {"from": role, "value": str(text)}:
            return role in _ROLES and bool(text.strip())
    return False


def _tools(builder: Builder, system: str) -> list[Tool] | None:
    try:
        functions, _ = json.JSONDecoder().raw_decode(system.partition(_TOOLS_FOLLOW)[2].lstrip())
        if isinstance(functions, list) and all(map(_is_function, functions)):
            return [builder.tool(function) for function in functions]
    except (json.JSONDecodeError, UserError):
        pass
    return None


def _is_function(function: object) -> bool:
    match function:
        case {"name": str(name), "description": str(), "parameters": dict()}:
            return bool(name)
    return False


def _date(system: str) -> list[Turn]:
    """Of the system prompt only the date is kept; the rest lists the tools and sets a reply format."""
    match = _DATED_SENTENCE.search(system.partition(_TOOLS_FOLLOW)[0])
    return [Turn(role="system", content=f"{match[0].strip()}.")] if match else []


def _calls(reply: Turn, tools: list[Tool]) -> list[Call] | None:
    """The calls of a reply: none if it is prose, and None if it cannot be told what it does."""
    text = reply.content.strip()
    if reply.role != "assistant":
        return None
    if not text.startswith(("[", "{", "<", "(")):
        return []
    names = [tool.tool_id for tool in tools]
    calls = parse_call_list(text, names)
    return calls if calls and all(call.tool_id in names for call in calls) else None


def _replies(
    builder: Builder, turns: list[Turn], tools: list[Tool], most: int | None
) -> list[tuple[int, list[Call]]]:
    """The positions of the first `most` user turns, with the calls that reply to them."""
    found = []
    for position in [position for position, turn in enumerate(turns) if turn.role == "user"][:most]:
        reply = turns[position + 1 : position + 3]
        calls = _calls(reply[0], tools) if reply else None
        # A result after what looked like prose shows a call in some other notation.
        if calls is None or (not calls and reply[-1].role == "tool"):
            builder.leave_out("the reply is missing, or is a call that cannot be read")
        else:
            found.append((position, calls))
    return found


def _selection(builder: Builder, sample_id: str, turns: list[Turn], tools: list[Tool]) -> None:
    for position, calls in _replies(builder, turns, tools, most=1):
        if calls:
            gold = [call.tool_id for call in calls]
            offered = [tool.tool_id for tool in tools]
            builder.selection(sample_id, turns[position].content, gold, candidate_tools=offered)
        else:
            builder.leave_out("the first reply is no call")


def _timing(builder: Builder, sample_id: str, turns: list[Turn], tools: list[Tool]) -> None:
    group = group_of(next(turn.content for turn in turns if turn.role == "user"))
    for position, calls in _replies(builder, turns, tools, most=None):
        builder.timing(
            f"{sample_id}_turn_{position}",
            turns[position].content,
            "call" if calls else None,
            calls,
            history=turns[:position],
            tools=tools,
            group=group,
        )
