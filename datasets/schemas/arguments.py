"""Whether arguments are valid for a tool, and whether they say what the gold's say."""

import re
from collections.abc import Mapping
from datetime import datetime
from typing import Any

from sage_bench.datasets.schemas.validation import schema_error
from sage_bench.datasets.text import without_accents
from sage_bench.datasets.tool import FREE_TEXT, Parameter, Tool

# A leading article or hash, spacing, quotes, a final stop, and hyphens and commas that are not in a number.
_DECORATION = re.compile(r"^(?:the|an?|my|our)\s|^#|[\s'’\"()]|\.$|(?<=[^\W\d])[,-]|[,-](?!\d)")
_PHONE = re.compile(r"(?<![a-z])(?:phone|fax)(?:_number)?$")
_PLACE = re.compile(r"(?:^|_)(?:city|town|location|place|address|origin|destination|region|area)(?:_name)?$")
_NO_PLACE = re.compile(r"(?:^|_)(?:e_?mail|ip|ipv[46]|mac|wallet|web|url|file|host|server|memory)_")
# Email addresses, links, paths and network addresses, in which every sign counts.
_LOCATOR = re.compile(r"[^\s@]+@\S+|\w+://\S+|~?\.{0,2}/\S+|\d+(?:\.\d+){3}")
# These, and codes such as eu-west-1, name a second thing and do not narrow down the first.
_NO_QUALIFIER = re.compile(r"[@:;]|[a-z]\.[a-z]{2}|\d\.\d|[a-z]-\d")


def has_trusted_schema(tool: Tool) -> bool:
    return not tool.metadata.get("unchecked_arguments")


def stated(arguments: Mapping[str, Any], tool: Tool) -> dict[str, Any]:
    """Without the optional arguments that are null or spell out their default."""
    idle = {p.name: (None, p.default) for p in tool.inputs if not p.required}
    return {name: value for name, value in arguments.items() if value not in idle.get(name, ())}


def argument_error(tool: Tool, arguments: Mapping[str, Any]) -> str | None:
    """What is wrong with the arguments, in words for the caller; None if they are valid."""
    if not has_trusted_schema(tool):
        return None
    given = stated(arguments, tool)
    inputs = {parameter.name: parameter for parameter in tool.inputs}
    if error := schema_error(tool, given):
        return error
    for name, value in given.items():
        if (
            name in inputs
            and inputs[name].format in ("date", "date-time")
            and value is not None
            and not _moment(value)
        ):
            return f"{name}: {value!r} is not an ISO 8601 {inputs[name].format}."
    return None


def differing_argument(tool: Tool, given: Mapping[str, Any], gold: Mapping[str, Any]) -> str | None:
    """The first input on which two calls disagree. Free text is the caller's to word."""
    for parameter in tool.inputs:
        ours, theirs = (_value_of(parameter, arguments) for arguments in (given, gold))
        if parameter.format == FREE_TEXT:
            agree = theirs in (None, "", parameter.default) or bool(ours)
        else:
            agree = _same_value(parameter, ours, theirs)
        if not agree:
            return parameter.name
    if tool.own_schema:
        unnamed = sorted((given.keys() | gold.keys()) - {parameter.name for parameter in tool.inputs})
        return next(
            (n for n in unnamed if not _same_value(Parameter(name="other"), given.get(n), gold.get(n))), None
        )
    return None


def _value_of(parameter: Parameter, arguments: Mapping[str, Any]) -> Any:
    value = arguments.get(parameter.name)
    return parameter.default if value is None else value


def _same_value(parameter: Parameter, given: Any, gold: Any) -> bool:
    if isinstance(given, dict) and isinstance(gold, dict):
        return given.keys() == gold.keys() and all(_same_value(parameter, given[k], gold[k]) for k in gold)
    if isinstance(given, list) and isinstance(gold, list) and all(isinstance(item, str) for item in gold):
        unmatched = list(given)
        for wanted in gold:
            at = next((i for i, item in enumerate(unmatched) if _same_value(parameter, item, wanted)), None)
            if at is None:
                return False
            del unmatched[at]
        return not unmatched
    if not (isinstance(given, str) and isinstance(gold, str)):
        return bool(given == gold) and isinstance(given, bool) == isinstance(gold, bool)
    if parameter.format in ("date", "date-time") and (moment := _moment(gold)):
        return _moment(given) == moment
    if parameter.is_handle or parameter.enum:
        return given.casefold() == gold.casefold()
    if _PHONE.search(parameter.name):
        return re.sub(r"\D", "", given) == re.sub(r"\D", "", gold)
    if _LOCATOR.fullmatch(gold):
        return given.strip().rstrip("/").casefold() == gold.rstrip("/").casefold()
    return _plain(given) == _plain(gold) or (_names_place(parameter) and _same_place(given, gold))


def _names_place(parameter: Parameter) -> bool:
    name = re.sub(r"(?<=[a-z])(?=[A-Z])|[- ]", "_", parameter.name).lower()
    return bool(_PLACE.search(name)) and not _NO_PLACE.search(name)


def _same_place(one: str, other: str) -> bool:
    """The same but for qualifiers at the end of one, as in "Lyon, France"."""
    short, long = sorted((one.split(", "), other.split(", ")), key=len)
    agree = all(_plain(a) == _plain(b) for a, b in zip(short, long, strict=False))
    return agree and not any(map(_NO_QUALIFIER.search, long[len(short) :]))


def _plain(name: str) -> str:
    return _DECORATION.sub("", without_accents(name).casefold().strip())


def _moment(value: object) -> datetime | None:
    """Requests give local times, so an offset that the caller adds is ignored."""
    try:
        return datetime.fromisoformat(str(value)).replace(tzinfo=None)
    except ValueError:
        return None
