"""Seeded slips of the keyboard that leave the right answer as it was."""

import random
import re
from collections.abc import Iterator
from typing import Any

from sage_bench.datasets.records import Record, reference
from sage_bench.datasets.seeds import stable_seed
from sage_bench.datasets.text import words
from sage_bench.datasets.worlds.gold_calls import gold_steps

_KEY_ROWS = ("qwertyuiop", "asdfghjkl", "zxcvbnm")
_NEIGHBOURS = {
    key: row[max(at - 1, 0) : at] + row[at + 1 : at + 2] for row in _KEY_ROWS for at, key in enumerate(row)
}

_DATES_AND_NUMBERS = """
    january february march april june july august september october november december sept
    monday tuesday wednesday thursday friday saturday sunday tues thur thurs weekday weekend
    today tonight tomorrow yesterday noon midday midnight morning afternoon evening night next last
    second minute hour days week fortnight month quarter year hourly daily weekly monthly quarterly yearly
    zero four five nine eight three seven eleven twelve thirteen fourteen fifteen sixteen seventeen eighteen
    nineteen twenty thirty forty fifty sixty seventy eighty ninety hundred thousand million billion dozen half
    once twice first third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth twentieth thirtieth
"""
_KEPT_WORDS = frozenset(word + ending for word in _DATES_AND_NUMBERS.split() for ending in ("", "s"))

# A word of four letters or more between spaces. Whatever touches a digit, `_`, `-`, `@` or `/` is no match.
_PLAIN_WORD = re.compile(r"(?<!\S)\(?([^\W\d_]{4,})(?=[.,;:!?)]*(?!\S))")
_QUOTED = re.compile(r"""`[^`]{0,500}`|"[^"]{0,500}"|“[^”]{0,500}”|(?<!\w)['‘][^\n]{0,500}?['’](?!\w)""")
_SENTENCE_START = re.compile(r"(?:^|[.!?]\s|\n)\s*")


def with_typos(request: str, record: Record, rate: float, seed: int) -> str:
    """Each open word gets one typo with probability `rate`. A higher rate keeps the typos of a lower one."""
    parts, done = [], 0
    for start, end in open_words(request, record):
        draw = random.Random(stable_seed("typo", seed, record.instruction, start))
        if draw.random() < rate:
            parts += [request[done:start], _mistyped(request[start:end], draw)]
            done = end
    return "".join([*parts, request[done:]])


def open_words(request: str, record: Record) -> Iterator[tuple[int, int]]:
    """The spans of the words that may be mistyped.

    Names and quotations are spared even where no gold argument holds them. Otherwise a mistyped name would
    show that a request needs no tool.
    """
    given = {word for step in gold_steps(record) for word in _words_in(step.arguments)}
    quoted = {at for match in _QUOTED.finditer(request) for at in range(*match.span())}
    sentence_starts = {match.end() for match in _SENTENCE_START.finditer(request)}
    for match in _PLAIN_WORD.finditer(request):
        word, start = match[1], match.start(1)
        is_ordinary = word.islower() or (word.istitle() and start in sentence_starts)
        spelling = words(word)
        if (
            is_ordinary
            and start not in quoted
            and _KEPT_WORDS.isdisjoint(spelling)
            and given.isdisjoint(spelling)
        ):
            yield match.span(1)


def _words_in(value: Any) -> list[str]:
    if isinstance(value, dict | list):
        members = value.values() if isinstance(value, dict) else value
        return [word for member in members for word in _words_in(member)]
    return words(value) if isinstance(value, str) and not reference(value) else []


def _mistyped(word: str, draw: random.Random) -> str:
    """A letter after the first is dropped, doubled, swapped with the next or replaced by a nearby key."""
    at = draw.randrange(1, len(word))
    head, letter, tail = word[:at], word[at], word[at + 1 :]
    slips = [head + tail, head + 2 * letter + tail]
    if tail and tail[0] != letter:
        slips.append(head + tail[0] + letter + tail[1:])
    if letter in _NEIGHBOURS:
        slips.append(head + draw.choice(_NEIGHBOURS[letter]) + tail)
    return draw.choice(slips)
