"""The tool calls that a reply attempts, whether the provider parsed them or left them as text."""

import json
import re
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from typing import Any

from inspect_ai.model import ChatMessageAssistant

from sage_bench.datasets.readers.formats.call_syntax import opens_call_list, parse_call_list
from sage_bench.solvers.parsing.embedded_json import json_values, member
from sage_bench.solvers.parsing.reasoning import without_reasoning

_CALL_MARKER = re.compile(r"<tool_call>|\[TOOL_CALLS\]|<\|python_tag\|>")
_FUNCTION_TAG = re.compile(r"<function=([^>\n]+)>")
_ACTION = re.compile(r"^Action:[ `]*+([^`\n]++)`*+(?:\s++Action Input:((?s:.*)))?", re.MULTILINE)
_OPENS_WITH_CALL = re.compile(r"(?:```\w*)?[\s`]*+(?:[\[{]|[\w.]++\()")
_NAME = re.compile(r"""["']name["']\s*:\s*["']([^"'\n]+)""")


@dataclass(frozen=True)
class AttemptedCall:
    """A broken call has an `error`, and is still a call. Only calls that the provider parsed have an `id`.

    A call `in_prose` has no marker and follows other words, so it may only be mentioned.
    """

    name: str
    arguments: dict[str, Any] = field(default_factory=dict)
    id: str | None = None
    error: str | None = None
    positional: list[Any] = field(default_factory=list)
    in_prose: bool = field(default=False, compare=False)


def attempted_calls(message: ChatMessageAssistant, names: Collection[str]) -> list[AttemptedCall]:
    """`names` are the tools on offer, as the model knows them."""
    if message.tool_calls:
        return [AttemptedCall(c.function, c.arguments, c.id, c.parse_error) for c in message.tool_calls]
    return calls_in_text(message.text, names)


def calls_in_text(text: str, names: Collection[str]) -> list[AttemptedCall]:
    """Calls in tags, on ReAct's `Action:` line, as JSON, or as a Python-style list."""
    text = without_reasoning(text)
    if marked := _marked_calls(text, names):
        return marked
    return [replace(call, in_prose=not _OPENS_WITH_CALL.match(text)) for call in _bare_calls(text, names)]


def _marked_calls(text: str, names: Collection[str]) -> list[AttemptedCall]:
    _, *tagged = _FUNCTION_TAG.split(text)
    if tagged:
        bodies = (body.partition("</function>")[0].strip() for body in tagged[1::2])
        return list(map(_with_arguments, tagged[::2], bodies))
    _, *marked = _CALL_MARKER.split(text)
    if marked:
        return [call for part in marked for call in _json_calls(part, None) or [_broken(part)]]
    action = _ACTION.search(text)
    if action and action[1].strip() in names:
        return [_with_arguments(action[1].strip(), next(json_values(action[2] or "{}"), action[2]))]
    return _bare_calls(action[1], names) if action else []


def _bare_calls(text: str, names: Collection[str]) -> list[AttemptedCall]:
    listed = [
        AttemptedCall(call.tool_id, call.arguments or {}, positional=call.metadata.get("positional", []))
        for call in parse_call_list(text, names) or ()
    ]
    # An argument of either form may look like a call in the other, so the form that opens first wins.
    if listed and "{" not in text.partition(f"{listed[0].name}(")[0]:
        return listed
    if calls := _json_calls(text, names) or listed:
        return calls
    if (named := _NAME.search(text)) and named[1] in names:
        return [_broken(text)]
    if not opens_call_list(text, names):
        return []
    opened = next((name for name in names if f"{name}(" in text), "")
    return [AttemptedCall(opened, error="The call is not well formed.")]


def _json_calls(text: str, names: Collection[str] | None) -> list[AttemptedCall]:
    """With `names`, an object that has no arguments is a call only if it names one of them."""
    calls = []
    for value in json_values(text):
        items = member(value, "tool_calls") or value
        for item in items if isinstance(items, list) else [items]:
            item = item["function"] if isinstance(member(item, "function"), dict) else item
            name = member(item, "name", "tool", "tool_id", "function")
            arguments = member(item, "arguments", "parameters", "args", "input")
            if isinstance(name, str) and (arguments is not None or names is None or name in names):
                calls.append(_with_arguments(name, {} if arguments is None else arguments))
    return calls


def _with_arguments(name: str, arguments: Any) -> AttemptedCall:
    if isinstance(arguments, str):
        try:
            arguments = json.loads(arguments or "{}")
        except (ValueError, RecursionError):
            return AttemptedCall(name, error="The arguments are not valid JSON.")
    if not isinstance(arguments, dict):
        return AttemptedCall(name, error="The arguments are not a JSON object.")
    return AttemptedCall(name, arguments)


def _broken(text: str) -> AttemptedCall:
    named = _NAME.search(text)
    return AttemptedCall(named[1] if named else "", error="The call is not valid JSON.")
