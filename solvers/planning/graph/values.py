"""Which of a tool's inputs a request states, judged by the look of the values in it."""

import re
from collections import Counter, defaultdict
from typing import Literal

from sage_bench.datasets.catalog import Catalog
from sage_bench.datasets.text import split_identifiers, words
from sage_bench.datasets.tool import FREE_TEXT, Parameter

Stated = Literal["stated", "maybe", "absent", "unknown"]

_MONTH = "(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]*"
# Where two kinds match at one place, the earlier wins.
_PATTERNS = {
    "quote": r'"[^"]+"|“[^”]+”|(?<!\w)\'[^\']+\'(?!\w)',
    "email": r"\b[\w.+-]+@[\w.-]*\w",
    "url": r"\bhttps?://\S*[\w/]",
    "date": rf"\b(?:\d{{4}}-\d\d-\d\d|\d\d? {_MONTH}(?: \d{{4}})?"
    rf"|{_MONTH} \d\d?(?:st|nd|rd|th)?,? ?\d{{0,4}})\b",
    "time": r"\b\d\d?(?::\d\d|\s?[ap]m)\b",
    "phone": r"\+\d[\d -]{6,}\d|\b(?:\d{3}-)+\d{4}\b",
    "address": r"\b\d+ [A-Z][a-z']+(?: [a-z]{2,3})? [A-Z][a-z]+",
    "id": r"#\d+|\b[A-Za-z][A-Za-z-]*[\d_][\w-]*",
    "number": r"\b\d(?:[\d,.]*\d)?",
    "channel": r"#(?=[a-z])",
}
KINDS = (*_PATTERNS, "name")
_VALUE = re.compile("|".join(f"(?P<{kind}>{pattern})" for kind, pattern in _PATTERNS.items()))
_NAME = re.compile(r"(?<=[a-z,:] )[A-Z][a-z]+(?: [A-Z][a-z]+)*|\b[A-Z][a-z]+(?: [A-Z][a-z]+)+")
_CODE = re.compile(r"\S*[\d./:]\S*|[A-Z][A-Z_-]+")
_NUMBER_WORD = re.compile(r"\b(two|three|four|five|six|seven|eight|nine|ten|twelve|pair)\b", re.IGNORECASE)
_COMMON_GIVERS = 30
_KIND_BY_LAST_WORD = {"email": "email", "url": "url", "date": "date", "time": "time", "address": "address"}
_NAMED_THINGS = ("name", "title", "city", "country", "region", "location", "origin", "destination")
_IN_WORDS = {"email": "email", "url": "link", "phone": "phone", "date": "date", "address": "address"}
_IN_WORDS["channel"] = "channel "


def without_values(request: str) -> str:
    """Values say little of which tool is meant, and would swamp the few words that do."""
    return _VALUE.sub(lambda value: _IN_WORDS.get(value.lastgroup or "", ""), request)


def proper_names(text: str) -> set[str]:
    return set(_NAME.findall(text))


def kind_of(parameter: Parameter) -> str | None:
    """The kind of value that an input takes, if its type or its name tells."""
    named = words(split_identifiers(parameter.name)) or [""]
    if parameter.is_handle or named[-1] in ("id", "token"):
        return "id"
    if parameter.type in ("integer", "number"):
        return "number"
    if parameter.format == FREE_TEXT:
        return "quote"
    if named[0] in ("email", "phone", "channel"):
        return named[0]
    return "name" if named[-1] in _NAMED_THINGS else _KIND_BY_LAST_WORD.get(named[-1])


class KnownLooks:
    """What each input's values look like in the catalogue's example calls, and which outputs are common."""

    def __init__(self, catalog: Catalog) -> None:
        self.prefixes: dict[str, set[str]] = defaultdict(set)
        self.shapes: dict[str, set[str]] = defaultdict(set)
        self.in_plain_words: set[str] = set()
        for example in (example for tool in catalog for example in tool.invoke_examples):
            for name, value in example.arguments.items():
                if isinstance(value, str) and _CODE.fullmatch(value):
                    self.prefixes[name].add(_prefix(value))
                    self.shapes[name].add(_shape(value))
                else:
                    self.in_plain_words.add(name)
        givers = Counter(output.name for tool in catalog for output in tool.outputs)
        self.common = {name for name, count in givers.items() if count > _COMMON_GIVERS}


class StatedValues:
    """The values in what was said."""

    def __init__(self, said: str, looks: KnownLooks) -> None:
        found = [(value.lastgroup or "", value[0]) for value in _VALUE.finditer(said)]
        self.counts = Counter(kind for kind, _ in set(found))
        self.counts["channel"] = max(self.counts["channel"], words(said).count("channel"))
        self.counts["name"] = len(proper_names(_VALUE.sub("0", said))) + self.counts["quote"]
        self.counts["number"] += len(_NUMBER_WORD.findall(said))
        self._prefixes = {_prefix(text) for kind, text in found if kind == "id"}
        self._shapes = {_shape(piece.strip(".,:;?!()\"'")) for piece in said.split()}
        self.looks = looks

    def status(self, parameter: Parameter) -> Stated:
        kind = kind_of(parameter)
        if kind not in ("id", "name", None):
            return "stated" if self.counts[kind] else "absent"
        if self._prefixes & self.looks.prefixes.get(parameter.name, set()):
            return "stated"
        shapes = self.looks.shapes.get(parameter.name, set())
        if self._shapes & shapes or (kind == "id" and self.counts["id"]):
            return "maybe"
        is_code = shapes and parameter.name not in self.looks.in_plain_words
        return "absent" if kind == "id" or is_code else "unknown"


def _prefix(value: str) -> str:
    return re.split(r"[\d_-]", value, maxsplit=1)[0].lower()


def _shape(value: str) -> str:
    """`LD-71` becomes `A-9`."""
    return re.sub(r"\d+", "9", re.sub(r"[a-z]+", "a", re.sub(r"[A-Z]+", "A", value)))
