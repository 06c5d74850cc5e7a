"""JSON and JSON Lines, which are both a run of JSON values."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

from sage_bench.datasets.readers.rows import MAX_NESTING, TOO_DEEP, FieldError, Keys, Row, dotted, error_at

_SPACE = re.compile(r"[\s\ufeff]*")  # Files joined by `cat` have byte-order marks between their values.
_PUNCTUATION = re.compile(r"[\s,:]*")
_SURROGATE = re.compile("[\ud800-\udfff]")
_ESCAPED_SURROGATE = re.compile(r"\\u[dD][89a-fA-F]")
_STRING = r'"(?:[^"\\\n]++|\\.)*+"?'
_COMMENT = re.compile(rf"({_STRING})|//[^\n]*+|/\*.*?(?:\*/|\Z)", re.DOTALL)
_LAST_COMMA = re.compile(rf"({_STRING})|,(?=\s*+[\]}}])")


class _Repeated(dict[str, Any]):
    """An object in which `key` occurs twice. A plain parse would keep the last value and say nothing."""

    key: str


def json_rows(path: Path, text: str) -> Iterator[Row]:
    repeats: list[_Repeated] = []

    def build(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        built = dict(pairs)
        if len(built) == len(pairs):
            return built
        repeats.append(_Repeated(built))
        repeats[-1].key = Counter(key for key, _ in pairs).most_common(1)[0][0]
        return repeats[-1]

    # Python and pandas write NaN for a missing value.
    decoder = json.JSONDecoder(object_pairs_hook=build, parse_constant=lambda _: None)
    start = _skip(_SPACE, text, 0)
    while start < len(text):
        value, end = _decode(decoder, path, text, start)
        row = Row(path, value, partial(_line_of, text, start))
        brackets = text.count("{", start, end) + text.count("[", start, end)
        if repeats or brackets > MAX_NESTING or _ESCAPED_SURROGATE.search(text, start, end):
            _check(row, value, ())
        yield row
        start = _skip(_SPACE, text, end)


def without_comments(text: str) -> str:
    """Editors' JSON has comments and trailing commas. They become spaces, so that every line stays put."""
    for pattern in (_COMMENT, _LAST_COMMA):
        text = pattern.sub(lambda match: match[1] or re.sub(r".", " ", match[0]), text)
    return text


def _skip(pattern: re.Pattern[str], text: str, start: int) -> int:
    match = pattern.match(text, start)
    return match.end() if match else start


def _decode(decoder: json.JSONDecoder, path: Path, text: str, start: int) -> tuple[Any, int]:
    try:
        return decoder.raw_decode(text, start)
    except json.JSONDecodeError as error:
        first = _line_of(text, start, ())
        if path.suffix.lower() == ".jsonl" and error.lineno > first:
            raise error_at(path, first, "this is not valid JSON: the value is not closed.") from None
        problem = f"this is not valid JSON: {error.msg.removesuffix(' at')} at column {error.colno}."
        raise error_at(path, error.lineno, problem) from None
    except RecursionError:
        raise error_at(path, _line_of(text, start, ()), TOO_DEEP) from None
    except ValueError:
        raise error_at(path, _line_of(text, start, ()), "a number has too many digits.") from None


def _check(root: Row, value: Any, keys: Keys) -> None:
    if isinstance(value, str) and not value.isascii() and _SURROGATE.search(value):
        problem = "the text holds half of a surrogate pair, which is no character."
    elif isinstance(value, _Repeated):
        keys, problem = (*keys, value.key), "the key occurs twice in one object."
    elif len(keys) > MAX_NESTING:
        keys, problem = keys[:2], TOO_DEEP
    else:
        if isinstance(value, dict):
            for key, child in value.items():
                _check(root, key, keys)
                _check(root, child, (*keys, key))
        elif isinstance(value, list):
            for position, child in enumerate(value):
                _check(root, child, (*keys, position))
        return
    raise Row(root.path, value, root.locate, keys).error(FieldError(dotted(keys), problem))


def _line_of(text: str, start: int, keys: Keys) -> int:
    for key in keys:
        start = dict(_members(text, start))[key]
    return text.count("\n", 0, start) + 1


def _members(text: str, start: int) -> Iterator[tuple[str | int, int]]:
    """The key or index of each member of the object or array at `start`, and where its value begins."""
    decoder = json.JSONDecoder()
    index, position = 0, _skip(_PUNCTUATION, text, start + 1)
    while text[position] not in "]}":
        key: str | int = index
        if text[start] == "{":
            key, position = decoder.raw_decode(text, position)
            position = _skip(_PUNCTUATION, text, position)
        yield key, position
        index, position = index + 1, _skip(_PUNCTUATION, text, decoder.raw_decode(text, position)[1])
