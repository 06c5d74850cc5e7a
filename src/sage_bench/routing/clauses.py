"""Splitting a request into the things that it asks for."""

import re

from sage_bench.datasets.text import tokenize

_BOUNDARY = re.compile(
    r"[.?!;:]\s+|[。？！；，\n]|,\s+|\s+(?:and then|and also|then|and|after that|afterwards|also|plus)\s+",
    re.IGNORECASE,
)
_MIN_TERMS = 3


def clauses(request: str) -> list[str]:
    """Pieces too short to name a need stay with the piece before them."""
    found: list[str] = []
    for piece in filter(None, map(str.strip, _BOUNDARY.split(request))):
        if found and min(len(tokenize(piece)), len(tokenize(found[-1]))) < _MIN_TERMS:
            found[-1] += f" {piece}"
        else:
            found.append(piece)
    return found or [request]
