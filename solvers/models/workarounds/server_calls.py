"""Calls that a server's parser garbled. The fault is not the model's, so they are mended, with a note."""

import json
from collections.abc import Callable, Container, Mapping
from dataclasses import replace
from typing import Any

from inspect_ai.model import ChatMessageAssistant
from inspect_ai.tool import ToolCall

from sage_bench.solvers.parsing.attempts import tool_name
from sage_bench.solvers.trace import trace


def with_mended_calls(
    message: ChatMessageAssistant, names: Container[str], schema_of: Callable[[str], Mapping[str, Any]]
) -> ChatMessageAssistant:
    """The message itself is mended, since it goes back to a server that may refuse what it wrote."""
    calls = [_mended(call, names, schema_of) for call in message.tool_calls or ()]
    return (
        message if calls == (message.tool_calls or []) else message.model_copy(update={"tool_calls": calls})
    )


def _mended(call: ToolCall, names: Container[str], schema_of: Callable[[str], Mapping[str, Any]]) -> ToolCall:
    name = tool_name(call.function, names)
    if name != call.function and name in names:
        trace().note("call_name_recovered")
        call = replace(call, function=name)
    elif "<|" in call.function and name not in names:
        return replace(call, function=name, parse_error=call.parse_error or "The call names no tool.")
    if len(call.arguments) == 1 and (decoded := _encoded_twice(call, schema_of(name))) is not None:
        trace().note("call_arguments_recovered")
        call = replace(call, arguments=decoded)
    return call


def _encoded_twice(call: ToolCall, schema: Mapping[str, Any]) -> dict[str, Any] | None:
    """Inspect hands arguments that are a JSON string, and no object, to the tool's first parameter.

    That parameter may be meant to hold JSON text, so the keys must be the tool's own parameters.
    """
    parameters, required = schema.get("properties", {}), schema.get("required", [])
    [(key, text)] = call.arguments.items()
    if key != next(iter(parameters), None) or not isinstance(text, str):
        return None
    try:
        decoded = json.loads(text)
    except (ValueError, RecursionError):
        return None
    if not isinstance(decoded, dict):
        return None
    if parameters[key].get("type") != "string" or set(required) - {key}:
        # As it stands the call cannot be valid, so nothing that the model meant is lost.
        return decoded if decoded.keys() & parameters.keys() or not (decoded or required) else None
    return decoded if set(required) <= decoded.keys() <= parameters.keys() else None
