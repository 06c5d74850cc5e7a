"""The word pieces that a long request can do without. An encoder's time grows with their number."""

from collections.abc import Container, Sequence

# Shorter requests are quick as they are, and ranked worse on dev without their filler.
_MOST_READ_WHOLE = 20
# $, %, @, # and "https" say what kind of value follows, so they stay.
_PUNCTUATION = ".,:;!?'\"`()[]{}-_/\\“”‘’–—…"
# Fewer than the keywords' function words: without all of those, requests ranked worse on dev.
_LITTLE_WORDS = "a also an and are as be com for is it its of please that the then this to using with www"
_FILLER = frozenset([*_PUNCTUATION, *_LITTLE_WORDS.split()])
_CONTINUES = "##"


def worth_reading(pieces: Sequence[str], clause_starts: Container[int] = ()) -> Sequence[int]:
    """The positions to keep: all but filler, a number's later digits, and words that a clause repeats."""
    if len(pieces) <= _MOST_READ_WHOLE:
        return range(len(pieces))
    starts = [at for at, piece in enumerate(pieces) if not piece.startswith(_CONTINUES)]
    said: set[str] = set()
    kept: list[int] = []
    for start, end in zip(starts, [*starts[1:], len(pieces)], strict=True):
        if start in clause_starts:
            said.clear()
        word = "".join(pieces[start:end]).replace(_CONTINUES, "")
        if word not in _FILLER and word not in said:
            said.add(word)
            kept += [start] if word.isdigit() else range(start, end)
    return kept
