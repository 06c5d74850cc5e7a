"""Python-style call lists, `[f(a=1), g.h(b="x")]`. The text is parsed and never evaluated."""

import math
import re
from collections.abc import Callable, Container, Iterable, Iterator, Mapping, Sequence, Set
from contextlib import suppress
from itertools import islice
from typing import Any, TypeVar

from sage_bench.datasets.records import Call

MAX_LENGTH = 1_000_000
MAX_DEPTH = 40
MAX_FALSE_STARTS = 50
_MAX_PARENTHESES_IN_NAME = 3

_NAME = r"[^\W\d][\w.\-]{0,200}+"
_OPENING = re.compile(rf"({_NAME})[ \t]*+\(")
_UP_TO_PARENTHESIS = re.compile(r"[^\n(]{0,256}+\(")
_LIST_START = re.compile(r"(?:\[|\A)[\s`]*+")
_KEYWORD_LIST = re.compile(rf"\[\s*+({_NAME})\(\s*+\w++\s*+=")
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
    offered = _searchable(names)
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
        return _Reader(text, ()).only_value()
    return text


def opens_call_list(text: str, names: Iterable[str] = ()) -> bool:
    """Whether `text` starts a list of calls, readable or not: a broken call is still an attempt."""
    return first_call_name(text, _searchable(names)) is not None


def first_call_name(text: str, names: Container[str]) -> str | None:
    """The name in the call that `opens_call_list` finds."""
    for start in _LIST_START.finditer(text):
        opening = _opening(text, start.end(), names)
        if opening and opening[0] in names and text.startswith("(", start.end() + len(opening[0])):
            return opening[0]
    listed = _KEYWORD_LIST.search(text)
    return listed[1] if listed else None


def call_name_at(text: str, start: int, names: Container[str]) -> str | None:
    """The name, if a call opens at `start` or after the blanks there."""
    reader = _Reader(text, names, start)
    reader.peek()
    opening = _opening(text, reader.position, names)
    return opening[0] if opening else None


def calls_at(text: str, start: int, names: Container[str], most: int | None = None) -> tuple[list[Call], int]:
    """The list or the run of calls that opens at `start`, and where it ends. No calls if one is broken."""
    reader = _Reader(text, names, start)
    try:
        calls = (
            reader.call_lists() if reader.take_list_opening() else list(islice(reader.run_of_calls(), most))
        )
    except _Unreadable:
        return [], start
    return calls, reader.position


def write_call_list(calls: Sequence[Call]) -> str:
    """The text that `parse_call_list` reads back as `calls`."""

    def written(call: Call) -> str:
        arguments = [repr(value) for value in call.metadata.get("positional", [])]
        arguments += [f"{name}={value!r}" for name, value in (call.arguments or {}).items()]
        return f"{call.tool_id}({', '.join(arguments)})"

    return f"[{', '.join(map(written, calls))}]"


def _searchable(names: Iterable[str]) -> Container[str]:
    return names if isinstance(names, Set | Mapping) else frozenset(names)


def _opening(text: str, start: int, names: Container[str]) -> tuple[str, int] | None:
    """A call's name, and where its arguments start. Names are looked up, so their number costs nothing."""
    plain = _OPENING.match(text, start)
    found, end = (plain[1], plain.end()) if plain else None, start
    for _ in range(_MAX_PARENTHESES_IN_NAME + 1):
        if not (piece := _UP_TO_PARENTHESIS.match(text, end)):
            break
        end = piece.end()
        if (name := text[start : end - 1].rstrip(" \t")) and name in names:
            found = name, end
    return found


def _candidates(whole: str, text: str, offered: Container[str]) -> Iterator[tuple[list[Call], bool]]:
    """Each run of calls, and whether it is a bracketed list that fills the text."""
    # In a list that opens the text, a fence is part of an argument.
    fenced = [] if _Reader(whole, offered).take_list_opening() else _FENCED.findall(text)
    for block in [whole, *fenced]:
        with suppress(_Unreadable):
            calls = _Reader(block, offered).bare_calls()
            # Sample code in an answer, such as `print(x, end="")`, calls no tool.
            if block is whole or all(call.tool_id in offered for call in calls):
                yield calls, False
    reader = _Reader(whole, offered)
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

    def __init__(self, text: str, names: Container[str], position: int = 0) -> None:
        self.text = text
        self.names = names
        self.position = position

    def bare_calls(self) -> list[Call]:
        calls = [self._call()]
        while self._take(",") or self.peek():
            calls.append(self._call())
        return calls

    def run_of_calls(self) -> Iterator[Call]:
        yield self._call()
        self._take(",")
        while self._at_call():
            yield self._call()
            self._take(",")

    def only_value(self) -> Any:
        value = self._value(0)
        if self.peek():
            raise _Unreadable
        return value

    def take_list_opening(self) -> bool:
        start = self.position
        opens = self._take("[") and self._at_call()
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

    def _at_call(self) -> bool:
        return bool(self.peek() and _opening(self.text, self.position, self.names))

    def _match(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        match = pattern.match(self.text, self.position)
        if match:
            self.position = match.end()
        return match

    def peek(self) -> str:
        self._match(_SPACE)
        return self.text[self.position : self.position + 1]

    def _take(self, mark: str) -> bool:
        found = self.peek() == mark
        self.position += found
        return found

    def _items(self, closer: str, read: Callable[[], T]) -> list[T]:
        items = []
        while not self._take(closer):
            items.append(read())
            if not self._take(",") and self.peek() != closer:
                raise _Unreadable
        return items

    def _call(self) -> Call:
        self.peek()
        opening = _opening(self.text, self.position, self.names)
        if not opening:
            raise _Unreadable
        tool_id, self.position = opening
        given = self._items(")", self._argument)
        positional = [value for name, value in given if name is None]
        keywords = {name: value for name, value in given if name is not None}
        if len(positional) + len(keywords) < len(given):
            raise _Unreadable  # A keyword given twice has no one value.
        metadata = {"positional": positional} if positional else {}
        return Call(tool_id=tool_id, arguments=keywords, metadata=metadata)

    def _argument(self) -> tuple[str | None, Any]:
        keyword = self._match(_KEYWORD)
        return (keyword[1] or keyword[2] or keyword[3]).strip() if keyword else None, self._value(0)

    def _value(self, depth: int, ends: str = ",)]}") -> Any:
        if depth > MAX_DEPTH:
            raise _TooDeep
        first = self.peek()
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
        return value if self.peek() in ends else self._source(start, ends)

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
        while (mark := self.peek()) not in ends or expected:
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
