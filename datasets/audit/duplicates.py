"""Near duplicates: texts that share half of their word trigrams once numbers and names are masked."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from sage_bench.datasets.text import words

THRESHOLD = 0.5

_MASK = "0"
_UNSPACED = re.compile("[\u3040-\u30ff\u3400-\u4dbf\u4e00-\u9fff]")
_VALUE = re.compile(r"\d|\w@\w|://")
_SENTENCE_END = re.compile(r"[.!?。！？]\W*$")
_CAPITALISED = re.compile(r"\W*(?!I\b)(\w)")

Trigram = tuple[str, ...]


class Match(NamedTuple):
    """Positions in the two lists, and the Jaccard similarity of the texts there."""

    position: int
    other: int
    similarity: float


def near_duplicates(
    requests: Sequence[str], others: Sequence[str] | None = None, *, mask: bool = True
) -> list[Match]:
    """For each request that has a near duplicate in `others`, one such match.

    Without `others`, a request is compared with those before it. Two sets can be alike only if they share
    one of their rarest trigrams, so only those are looked up (prefix and positional filtering).
    No match is missed.
    """
    ours = [_trigrams(text, mask) for text in requests]
    theirs = [_trigrams(text, mask) for text in others or ()]
    frequency = Counter(gram for grams in (*ours, *theirs) for gram in grams)
    indexed = ours if others is None else theirs
    holders: defaultdict[Trigram, dict[tuple[int, int], list[int]]] = defaultdict(dict)

    def rarest(grams: frozenset[Trigram]) -> Iterator[tuple[int, Trigram]]:
        """Each with the number of trigrams from it onwards, which bounds an overlap that starts there."""
        ordered = sorted(grams, key=lambda gram: (frequency[gram], gram))
        return zip(range(len(grams), math.ceil(THRESHOLD * len(grams)) - 1, -1), ordered, strict=False)

    def add(position: int) -> None:
        for left, gram in rarest(indexed[position]):
            holders[gram].setdefault((len(indexed[position]), left), []).append(position)

    def matches(position: int) -> Iterator[Match]:
        grams = ours[position]
        for left, gram in rarest(grams):
            for (size, their_left), members in holders.get(gram, {}).items():
                if _jaccard(min(left, their_left), len(grams), size) >= THRESHOLD:
                    for other in members:
                        similarity = _jaccard(len(grams & indexed[other]), len(grams), size)
                        if similarity >= THRESHOLD:
                            yield Match(position, other, similarity)

    wanted = frozenset().union(*ours)
    for position, grams in enumerate(theirs):
        if not wanted.isdisjoint(grams):
            add(position)
    found = []
    for position in range(len(ours)):
        # One match is enough. All the pairs of a template-made set would be quadratic in number.
        if match := next(matches(position), None):
            found.append(match)
        if others is None:
            add(position)
    return found


def masked_words(text: str) -> list[str]:
    """The words, with one mask for each run of numbers, ids, addresses and capitalised names."""
    masked: list[str] = []
    starts_sentence = True
    has_case = not text.isupper() and not text.istitle()
    for piece in _pieces(text):
        initial = _CAPITALISED.match(piece)
        is_name = has_case and not starts_sentence and initial is not None and initial[1].isupper()
        if not (is_name or _VALUE.search(piece)):
            masked += words(piece)
        elif masked[-1:] != [_MASK]:
            masked.append(_MASK)
        starts_sentence = bool(_SENTENCE_END.search(piece))
    return masked


def _jaccard(shared: int, size: int, other_size: int) -> float:
    return shared / (size + other_size - shared)


def _pieces(text: str) -> list[str]:
    """Chinese and Japanese have no spaces, so each character counts as a word."""
    return _UNSPACED.sub(r" \g<0> ", text).split()


@lru_cache(maxsize=1 << 14)
def _trigrams(text: str, mask: bool) -> frozenset[Trigram]:
    terms = masked_words(text) if mask else words(" ".join(_pieces(text)))
    return frozenset(zip(terms, terms[1:], terms[2:], strict=False)) or frozenset([tuple(terms)])
