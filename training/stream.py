"""The stages of continual learning, and how much each is forgotten."""

from collections.abc import Sequence
from statistics import fmean

from sage_bench.errors import unknown_choice
from sage_bench.training.config import Continual
from sage_bench.training.examples.items import Item

STAGES_STUDY = "stages"
"""Marks the logs that evaluate the stages of a continual run."""

Matrix = list[list[float | None]]
"""Row i, column j: the accuracy on stage j after training on stage i. None where j has no dev sample."""


def stage_names(items: Sequence[Item], settings: Continual) -> list[str]:
    if settings.stream == "challenges":
        return list(dict.fromkeys(item.challenge for item in items))
    if settings.stream == "categories":
        return list(dict.fromkeys(_family(item.record.category) or item.challenge for item in items))
    return list(dict.fromkeys(settings.stream))


def stage_of(challenge: str, category: str, names: Sequence[str]) -> str | None:
    """The closest match: `travel/booking`, then `travel`, then the challenge."""
    return next((name for name in (category, _family(category), challenge) if name in names), None)


def split_stream(items: Sequence[Item], names: Sequence[str]) -> dict[str, list[Item]]:
    stages: dict[str, list[Item]] = {name: [] for name in names}
    for item in items:
        if name := stage_of(item.challenge, item.record.category, names):
            stages[name].append(item)
    return stages


def check_stream(stages: dict[str, list[Item]], items: Sequence[Item]) -> None:
    for name in (name for name, members in stages.items() if not members):
        known = {n for i in items for n in (i.challenge, i.record.category, _family(i.record.category)) if n}
        raise unknown_choice("stage", name, sorted(known - stages.keys()))


def _family(category: str) -> str:
    return category.partition("/")[0]


def forgetting(matrix: Matrix) -> float | None:
    """The mean fall of each earlier stage from its best accuracy since it was learnt to its last.

    This is the measure of Chaudhry et al. (2018). It is negative if later stages helped.
    """
    falls = []
    for stage, last in enumerate(matrix[-1][:-1]):
        before = [accuracy for row in matrix[stage:-1] if (accuracy := row[stage]) is not None]
        if before and last is not None:
            falls.append(max(before) - last)
    return fmean(falls) if falls else None
