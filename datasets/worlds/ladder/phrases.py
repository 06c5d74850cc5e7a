"""One meaning in several voices, which a reference can read back from the words alone."""

import re
from collections.abc import Mapping, Sequence
from functools import cached_property
from random import Random
from string import Formatter
from typing import Any

Fields = dict[str, Any]


class Phrase:
    """Templates of one line each. A field `{n:d}` is a whole number, and `{x_id}` an id such as `D-104`."""

    def __init__(self, *templates: str) -> None:
        self.templates = templates

    def say(self, chance: Random, **fields: Any) -> str:
        return chance.choice(self.templates).format(**fields)

    def read(self, text: str) -> Fields | None:
        """The fields of the first line that says this."""
        for pattern, numbers in self._patterns:
            if found := pattern.search(text):
                return {k: int(v) if k in numbers else v for k, v in found.groupdict().items()}
        return None

    @cached_property
    def _patterns(self) -> list[tuple[re.Pattern[str], set[str]]]:
        return [_pattern(template) for template in self.templates]


def _pattern(template: str) -> tuple[re.Pattern[str], set[str]]:
    pattern, numbers = "", set()
    for literal, name, spec, _ in Formatter().parse(template):
        pattern += re.escape(literal)
        if name and spec == "d":
            numbers.add(name)
        if name:
            value = r"\d+" if spec == "d" else r"[A-Z]-\d+" if name.endswith("_id") else r"[^,:;.?\n]+?"
            pattern += f"(?P<{name}>{value})"
    return re.compile(f"^{pattern}$", re.MULTILINE), numbers


def meaning(phrases: Mapping[str, Phrase], line: str) -> tuple[str, Fields]:
    for kind, phrase in phrases.items():
        if (fields := phrase.read(line)) is not None:
            return kind, fields
    raise ValueError(f"No phrase says {line!r}.")


def some(chance: Random, words: Sequence[str], count: int, further: str = "{word}{round}") -> list[str]:
    """`count` different names. When the words run out, they come again with a number."""
    drawn = chance.sample(words, min(count, len(words)))
    again = (divmod(at, len(words)) for at in range(len(words), count))
    return drawn + [further.format(word=drawn[at], round=turn + 1) for turn, at in again]


def ids(chance: Random, letter: str, count: int) -> list[str]:
    """Ids of one width, whose order tells nothing."""
    least = 10 ** max(2, len(str(count)))
    return [f"{letter}-{number}" for number in chance.sample(range(least, 10 * least), count)]
