"""Finding JSON in a model's text."""

import json
import re
from collections.abc import Callable, Iterator
from typing import Any, TypeVar

T = TypeVar("T")

_FENCE = re.compile(r"^[ \t]*```[\w-]*[ \t]*\r?$", re.MULTILINE)
_OPENING = re.compile(r"[\[{]")
_SINGLE_QUOTED_LIST = re.compile(r"\[\s*+(?:'[^'\n]*+'\s*+,?\s*+)++\]")

# Each false start can cost a pass over the text, so a reply of nothing but brackets is given up on.
_MAX_FALSE_STARTS = 500


def json_values(text: str) -> Iterator[Any]:
    """The outermost JSON arrays and objects of the text, in order, and lists of single-quoted strings."""
    decoder = json.JSONDecoder(strict=False)
    position = false_starts = 0
    while false_starts < _MAX_FALSE_STARTS and (opening := _OPENING.search(text, position)):
        if quoted := _SINGLE_QUOTED_LIST.match(text, opening.start()):
            value, position = re.findall(r"'([^']*)'", quoted[0]), quoted.end()
        else:
            try:
                value, position = decoder.raw_decode(text, opening.start())
            except (ValueError, RecursionError):
                position, false_starts = opening.end(), false_starts + 1
                continue
        yield value


def read_json(text: str, read: Callable[[Any], T | None]) -> T | None:
    """The last JSON value that `read` accepts. Fenced blocks come first, then lines of JSON, then prose."""
    lines = [line for line in text.splitlines() if _is_json(line)]
    for part in (*reversed(_FENCE.split(text)[1::2]), *reversed(lines), text):
        for value in reversed(list(json_values(part))):
            if (answer := read(value)) is not None:
                return answer
    return None


def _is_json(line: str) -> bool:
    """An indented line is part of a larger value."""
    try:
        return line.startswith(("[", "{")) and json.loads(line) is not None
    except (ValueError, RecursionError):
        return False


def member(value: Any, *keys: str) -> Any:
    """What an object holds under the first of `keys` that it has; None for anything else."""
    return next((value[key] for key in keys if key in value), None) if isinstance(value, dict) else None
