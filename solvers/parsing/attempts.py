"""An attempted call, and how a name and arguments as a model wrote them become one."""

import json
import re
from collections.abc import Container, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from sage_bench.datasets.readers.formats.call_syntax import parse_value
from sage_bench.datasets.records import Call
from sage_bench.solvers.parsing.embedded_json import member

MALFORMED = "The call is not well formed."
NAME_MEMBER = re.compile(r"""["'](?:tool_)?name["']\s*+:\s*+["']([^"'\n]+)""")

_NAMESPACE = re.compile(r"\A(?:functions|default_api)[.:]")
_TOKEN_OR_INDEX = re.compile(r"<[|｜].*|:\d+\Z", re.DOTALL)
_CHANNEL = re.compile(r"(?:commentary|analysis)? ?(?:json)?\Z")
_JSON_TYPES = {
    bool: {"boolean"},
    int: {"integer", "number", "float"},
    float: {"number", "float"},
    list: {"array", "tuple"},
    dict: {"object", "dict"},
    type(None): {"null"},
}


@dataclass(frozen=True)
class AttemptedCall:
    """A broken call has an `error`, and is still a call. Only calls that the provider parsed have an `id`.

    A call `in_prose` has no marker and follows other words, so it may only be mentioned; more so if it stands
    `in_sentence`, without even a list or a line of its own. `untyped` has the text of each argument whose
    format does not tell 2 from "2".
    """

    name: str
    arguments: dict[str, Any] = field(default_factory=dict)
    id: str | None = None
    error: str | None = None
    positional: list[Any] = field(default_factory=list)
    in_prose: bool = field(default=False, compare=False)
    in_sentence: bool = field(default=False, compare=False)
    untyped: dict[str, str] = field(default_factory=dict, compare=False)


def tool_name(written: str, names: Container[str]) -> str:
    """Without what formats put around a name, as in `functions.f:0` and `f<|channel|>commentary`."""
    if written in names:
        return written
    name = _TOKEN_OR_INDEX.sub("", written).strip()
    bare = _NAMESPACE.sub("", name)
    return next((each for each in (name, bare, _CHANNEL.sub("", bare)) if each in names), bare)


def from_python(call: Call) -> AttemptedCall:
    return AttemptedCall(call.tool_id, call.arguments or {}, positional=call.metadata.get("positional", []))


def from_json(value: Any, names: Container[str], marked: bool) -> list[AttemptedCall]:
    """Unless it is `marked` as a call, an object that has no arguments must name an offered tool."""
    calls = []
    items = member(value, "tool_calls") or value
    for item in items if isinstance(items, list) else [items]:
        item = item["function"] if isinstance(member(item, "function"), dict) else item
        name = member(item, "name", "tool_name", "tool", "tool_id", "function", "recipient_name")
        arguments = member(item, "arguments", "parameters", "args", "input")
        if name is None and isinstance(item, dict) and len(item) == 1:
            # Apertus writes {"tool": {arguments}}.
            [(key, held)] = item.items()
            if isinstance(held, dict) and (marked or key in names):
                name, arguments = key, held
        if isinstance(name, str):
            name = tool_name(name, names)
            if arguments is not None or marked or name in names:
                calls.append(with_arguments(name, {} if arguments is None else arguments))
    return calls


def with_arguments(name: str, arguments: Any) -> AttemptedCall:
    if isinstance(arguments, str):
        try:
            arguments = json.loads(arguments or "{}")
        except (ValueError, RecursionError):
            return AttemptedCall(name, error="The arguments are not valid JSON.")
    if not isinstance(arguments, dict):
        return AttemptedCall(name, error="The arguments are not a JSON object.")
    return AttemptedCall(name, arguments)


def typed(call: AttemptedCall, schema: Mapping[str, Any]) -> AttemptedCall:
    """Untyped arguments, as the tool's JSON Schema declares them. One that does not fit is left to fail."""
    arguments = dict(call.arguments)
    for key, text in call.untyped.items():
        declared = _types(member(schema.get("properties"), key))
        if not declared:
            continue
        value = literal(text.lower() if text.strip().lower() in ("true", "false") else text)
        fits = declared & _JSON_TYPES.get(type(value), set())
        arguments[key] = text if "string" in declared and not fits else value
    return replace(call, arguments=arguments)


def literal(text: str) -> Any:
    """The number, constant, list or object that the text spells in JSON or Python, or else the text."""
    value = parse_value(text)
    if isinstance(value, list | dict):
        try:
            return json.loads(text, parse_constant=str)
        except (ValueError, RecursionError):
            return value
    return text if isinstance(value, str) else value


def _types(schema: Any) -> set[str]:
    if not isinstance(schema, dict):
        return set()
    declared = schema.get("type") or []
    types = {str(each).lower() for each in (declared if isinstance(declared, list) else [declared])}
    if not types and any(isinstance(choice, str) for choice in schema.get("enum") or ()):
        types.add("string")
    return types.union(*map(_types, schema.get("anyOf") or schema.get("oneOf") or ())) - {"any"}
