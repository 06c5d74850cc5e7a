"""The word pieces that a long request can do without. An encoder's time grows with their number."""

from collections.abc import Sequence

# Shorter requests are quick as they are, and ranked worse on dev without their filler.
_MOST_READ_WHOLE = 20
# Signs such as $, %, @ and # say what kind of value follows, so they stay.
_PUNCTUATION = ".,:;!?'\"`()[]{}-_/\\“”‘’–—…"
# Fewer than the keywords' function words: on dev, the encoder needs such words as "who", "my" and "from".
_LITTLE_WORDS = "a an and are as be for is of please that the this to with"
_FILLER = frozenset([*_PUNCTUATION, *_LITTLE_WORDS.split()])
_CONTINUES = "##"


def worth_reading(pieces: Sequence[str]) -> Sequence[int]:
    """The positions to keep: all but filler, repeated words and a number's later digits."""
    if len(pieces) <= _MOST_READ_WHOLE:
        return range(len(pieces))
    starts = [at for at, piece in enumerate(pieces) if not piece.startswith(_CONTINUES)]
    skipped, kept = set(_FILLER), []
    for start, end in zip(starts, [*starts[1:], len(pieces)], strict=True):
        if (word := "".join(pieces[start:end])) not in skipped:
            skipped.add(word)
            kept += [start, *(at for at in range(start + 1, end) if not pieces[at][2:].isdigit())]
    return kept
