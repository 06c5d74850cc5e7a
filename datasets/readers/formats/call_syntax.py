"""Python-style call lists, `[f(a=1), g.h(b="x")]`. The text is parsed and never evaluated."""

import math
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from typing import Any, TypeVar

from sage_bench.datasets.records import Call

MAX_LENGTH = 1_000_000
MAX_DEPTH = 40
MAX_FALSE_STARTS = 50

_NAME = r"[^\W\d][\w.\-]{0,200}+"
_KEY = r"""[^\s=,(){}\[\]'"<>!#][^\n=,(){}\[\]'"<>!#]{0,100}+(?:\[\w*\])*+"""
_KEYWORD = re.compile(rf"""(?:({_KEY})|"([^"\n]{{1,100}})"|'([^'\n]{{1,100}})')\s*+=(?!=)""")
_SPACE = re.compile(r"(?:\s++|# [^\n]*+)*+")
# An apostrophe inside a word, as in 'Domino's', cannot be meant to end the string.
_STRING = re.compile(
    r'''([rRuU]?)(?:"""((?:[^"\\]++|\\.|"(?!""))*+)"""|\'\'\'((?:[^'\\]++|\\.|'(?!''))*+)\'\'\''''
    r"""|"((?:[^"\\]++|\\.)*+)"|'((?:[^'\\]++|\\.|(?<=\w)'(?=[^\W\d]))*+)')""",
    re.DOTALL,
)
_ESCAPE = re.compile(r"\\(x[0-9a-fA-F]{2}|u[0-9a-fA-F]{4}|U00(?:0[0-9a-fA-F]|10)[0-9a-fA-F]{4}|.)", re.DOTALL)
_ESCAPED = dict(zip("ntrbf\\'\"", "\n\t\r\b\f\\'\"", strict=True)) | {"\n": ""}
_INTEGER = re.compile(r"[-+]?(?:0|[1-9][0-9]{0,99})")
_FLOAT = re.compile(r"[-+]?(?:(?:[0-9]++\.[0-9]*+|\.[0-9]++)(?:[eE][-+]?[0-9]++)?|[0-9]++[eE][-+]?[0-9]++)")
_CONSTANTS = {"True": True, "true": True, "False": False, "false": False, "None": None, "null": None}
# Java's type arguments, as in `HashMap<String, Object>`, hold commas that do not end a value.
_PLAIN = re.compile(r"""(?:<[\w\s,.?<]{0,100}+>|(?<=\w)'(?=\w)|[^,:(){}\[\]'"#]|#(?! ))++""")
_CLOSERS = {"(": ")", "[": "]", "{": "}"}
_FENCED = re.compile(r"^[ \t]*+```[\w+-]*+[ \t\r]*+\n((?:[^`]++|`(?!``))*+)```", re.MULTILINE)

T = TypeVar("T")


def parse_call_list(text: str, names: Iterable[str] = ()) -> list[Call] | None:
    """The calls that `text` lists, or None if it holds no readable list.

    The list may stand among prose, and its brackets may be missing where it fills the text or a fenced
    block. `names` are the tools on offer: they are read whatever characters they hold, and a list that uses
    one is preferred to an earlier list that does not. Positional arguments go to `metadata["positional"]`.
    A value that is no literal, such as a variable or a sum, is kept as its source text.
    """
    if len(text) > MAX_LENGTH:
        return None
    offered = frozenset(names)
    whole = text.strip().strip("`").strip()
    if re.fullmatch(r"\[\s*+\]", whole):
        return []
    fallback = None
    for calls, alone in _candidates(whole, text, offered):
        if any(call.tool_id in offered for call in calls):
            return calls
        # Prose such as "[sin(x), cos(x)]" or "Paris(France)" has neither a tool's name nor a keyword.
        if fallback is None and (alone or any(call.arguments or not call.metadata for call in calls)):
            fallback = calls
    return fallback


def parse_value(text: str) -> Any:
    """One literal, read as an argument would be. Text that is no literal is returned as it is."""
    with suppress(_Unreadable):
        return _Reader(text, _call_opening(frozenset())).only_value()
    return text


def opens_call_list(text: str, names: Iterable[str] = ()) -> bool:
    """Whether `text` starts a list of calls, readable or not: a broken call is still an attempt."""
    starts = [rf"\[\s*+{_NAME}\(\s*+\w++\s*+="]
    starts += [rf"(?:\[|\A)[\s`]*+{re.escape(name)}\(" for name in names]
    return re.search("|".join(starts), text) is not None


def write_call_list(calls: Sequence[Call]) -> str:
    """The text that `parse_call_list` reads back as `calls`."""

    def written(call: Call) -> str:
        arguments = [repr(value) for value in call.metadata.get("positional", [])]
        arguments += [f"{name}={value!r}" for name, value in (call.arguments or {}).items()]
        return f"{call.tool_id}({', '.join(arguments)})"

    return f"[{', '.join(map(written, calls))}]"


@lru_cache(maxsize=64)
def _call_opening(names: frozenset[str]) -> re.Pattern[str]:
    longest_first = sorted(filter(None, names), key=len, reverse=True)
    return re.compile(rf"({'|'.join([*map(re.escape, longest_first), _NAME])})[ \t]*+\(")


def _candidates(whole: str, text: str, offered: frozenset[str]) -> Iterator[tuple[list[Call], bool]]:
    """Each run of calls, and whether it is a bracketed list that fills the text."""
    opening = _call_opening(offered)
    for block in [whole, *_FENCED.findall(text)]:
        with suppress(_Unreadable):
            calls = _Reader(block, opening).bare_calls()
            # Sample code in an answer, such as `print(x, end="")`, calls no tool.
            if block is whole or all(call.tool_id in offered for call in calls):
                yield calls, False
    reader = _Reader(whole, opening)
    false_starts = 0
    while (start := whole.find("[", reader.position)) >= 0 and false_starts < MAX_FALSE_STARTS:
        reader.position = start
        if not reader.take_list_opening():
            reader.position = start + 1
            continue
        try:
            yield reader.call_lists(), start == 0 and reader.position == len(whole)
        except _TooDeep:
            return
        except _Unreadable:
            false_starts += 1


class _Unreadable(Exception):
    pass


class _TooDeep(_Unreadable):
    pass


class _Reader:
    """A recursive-descent reader. After a failure, `position` is where the text stopped making sense."""

    def __init__(self, text: str, opening: re.Pattern[str]) -> None:
        self.text = text
        self.opening = opening
        self.position = 0

    def bare_calls(self) -> list[Call]:
        calls = [self._call()]
        while self._take(",") or self._peek():
            calls.append(self._call())
        return calls

    def only_value(self) -> Any:
        value = self._value(0)
        if self._peek():
            raise _Unreadable
        return value

    def take_list_opening(self) -> bool:
        start = self.position
        opens = self._take("[") and bool(self._peek()) and bool(self.opening.match(self.text, self.position))
        if not opens:
            self.position = start
        return opens

    def call_lists(self) -> list[Call]:
        """The list just opened, and any that follow it directly: some models write one list for each call."""
        calls = self._items("]", self._call)
        self._take(",")
        while self.take_list_opening():
            calls += self._items("]", self._call)
            self._take(",")
        return calls

    def _match(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        match = pattern.match(self.text, self.position)
        if match:
            self.position = match.end()
        return match

    def _peek(self) -> str:
        self._match(_SPACE)
        return self.text[self.position : self.position + 1]

    def _take(self, mark: str) -> bool:
        found = self._peek() == mark
        self.position += found
        return found

    def _items(self, closer: str, read: Callable[[], T]) -> list[T]:
        items = []
        while not self._take(closer):
            items.append(read())
            if not self._take(",") and self._peek() != closer:
                raise _Unreadable
        return items

    def _call(self) -> Call:
        self._peek()
        opening = self._match(self.opening)
        if not opening:
            raise _Unreadable
        given = self._items(")", self._argument)
        positional = [value for name, value in given if name is None]
        keywords = {name: value for name, value in given if name is not None}
        if len(positional) + len(keywords) < len(given):
            raise _Unreadable  # A keyword given twice has no one value.
        metadata = {"positional": positional} if positional else {}
        return Call(tool_id=opening[1], arguments=keywords, metadata=metadata)

    def _argument(self) -> tuple[str | None, Any]:
        keyword = self._match(_KEYWORD)
        return (keyword[1] or keyword[2] or keyword[3]).strip() if keyword else None, self._value(0)

    def _value(self, depth: int, ends: str = ",)]}") -> Any:
        if depth > MAX_DEPTH:
            raise _TooDeep
        first = self._peek()
        start = self.position
        value: Any
        if string := self._match(_STRING):
            body = "".join(filter(None, string.groups()[1:]))
            value = body if string[1] in ("r", "R") else _unescape(body)
        elif first in _CLOSERS:
            self.position += 1
            value = self._collection(first, depth + 1)
        else:
            return _scalar(self._source(start, ends))
        return value if self._peek() in ends else self._source(start, ends)

    def _collection(self, opener: str, depth: int) -> Any:
        if opener == "{":
            return dict(self._items("}", lambda: self._entry(depth)))
        items = self._items(_CLOSERS[opener], lambda: self._value(depth))
        if opener == "(" and len(items) == 1:
            one_tuple = self.text[max(0, self.position - 20) : self.position - 1].rstrip().endswith(",")
            return items if one_tuple else items[0]
        return items

    def _entry(self, depth: int) -> tuple[str, Any]:
        key = self._value(depth, ":,}")
        if isinstance(key, list | dict) or not self._take(":"):
            raise _Unreadable
        return str(key), self._value(depth)

    def _source(self, start: int, ends: str) -> str:
        """The text from `start` to the end of the value, with its brackets and quotes balanced."""
        expected: list[str] = []
        end = self.position
        while (mark := self._peek()) not in ends or expected:
            if mark in _CLOSERS:
                expected.append(_CLOSERS[mark])
            elif expected and mark == expected[-1]:
                expected.pop()
            elif mark not in (",", ":"):
                if not (self._match(_PLAIN) or self._match(_STRING)):
                    raise _Unreadable
                end = self.position
                continue
            if len(expected) > MAX_DEPTH:
                raise _TooDeep
            end = self.position = self.position + 1
        if end == start:
            raise _Unreadable
        return self.text[start:end].strip()


def _scalar(source: str) -> Any:
    if _INTEGER.fullmatch(source):
        return int(source)
    if _FLOAT.fullmatch(source) and math.isfinite(float(source)):
        return float(source)
    return _CONSTANTS.get(source, source)


def _unescape(body: str) -> str:
    def character(escape: re.Match[str]) -> str:
        code = escape[1]
        return chr(int(code[1:], 16)) if len(code) > 1 else _ESCAPED.get(code, escape[0])

    # JSON writes an emoji as two surrogates, and a lone one could not be saved in a log.
    return _ESCAPE.sub(character, body).encode("utf-16", "surrogatepass").decode("utf-16", "replace")
