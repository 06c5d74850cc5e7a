"""The level at which success falls to a half. It assumes only that success never rises with the level."""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import betaincinv

from sage_bench.analysis.reporting.stats import ALPHA

HALF = 0.5


class Tally(NamedTuple):
    """The share of a level's instances that were solved, and how many were scored."""

    rate: float
    instances: int


Tallies = Mapping[int, Tally]
"""One family's, by level."""


@dataclass(frozen=True)
class Height:
    """A value or bound is infinite where it lies outside the levels of `curve`, which are those run."""

    value: float
    low: float
    high: float
    curve: Mapping[int, float]

    def told(self, level: float) -> str:
        if math.isfinite(level):
            return f"{level:.1f}"
        return f"above {max(self.curve)}" if level > 0 else f"below {min(self.curve)}"

    @property
    def interval(self) -> str:
        return f"[{self.told(self.low)}, {self.told(self.high)}]"


def height(families: Sequence[Tallies]) -> Height | None:
    """Of one family, or of the mean of several. None if they have no level in common.

    Above the level at which a family fell and was left, it counts as failing. For the upper bound it keeps
    its last rate. Leaving it out would lift the curve just where the model is weakest.
    """
    run = sorted({level for family in families for level in family})
    # One that stopped for another reason, such as errors, ends the curve.
    levels = [at for at in run if all(at in f or (at > max(f) and has_fallen(f)) for f in families)]
    if not levels:
        return None
    # Each level's cells: the family, the level at which it was last run, and its tally there.
    held = [[(n, min(at, max(f)), f[min(at, max(f))]) for n, f in enumerate(families)] for at in levels]
    zeroed = [
        [(n, at, tally if last == at else tally._replace(rate=0)) for n, last, tally in cells]
        for at, cells in zip(levels, held, strict=True)
    ]
    rates = [fmean(tally.rate for *_, tally in cells) for cells in zeroed]
    sizes = [sum(tally.instances for *_, tally in cells) for cells in zeroed]
    # Success at a level is at least its mean over that level and higher ones, and at most that over lower.
    lows = np.maximum.accumulate(_bounds(zeroed)[0].max(axis=1)[::-1])[::-1]
    highs = _bounds(held)[1].min(axis=0)
    # A level that was skipped may be as bad as the next one run, or as good as the last.
    every = range(levels[0], levels[-1] + 1)
    low = _crossing(every, [float(lows[bisect_left(levels, at)]) for at in every])
    high = _crossing(every, [float(highs[bisect_right(levels, at) - 1]) for at in every])
    value = _crossing(levels, _falling(rates, sizes))
    return Height(value, min(low, value), max(high, value), dict(zip(levels, rates, strict=True)))


def has_fallen(tallies: Tallies) -> bool:
    """Whether a climb may stop: the top level is clearly under a half, or the top two are at most a half."""
    top = [tallies[level] for level in sorted(tallies)[-2:]]
    if top and _bounds([[(0, 0, top[-1])]])[1, 0, 0] < HALF:
        return True
    return len(top) == 2 and all(tally.rate <= HALF for tally in top)


def _bounds(levels: Sequence[Sequence[tuple[int, int, Tally]]]) -> NDArray[np.float64]:
    """At `[side, i, j]`, the Clopper-Pearson bounds of the mean of the cells of levels i to j.

    The size is Kish's effective one, so a repeated cell adds no sample.
    """
    cells = list(dict.fromkeys(cell for level in levels for cell in level))
    rates, sizes = np.array([tally for *_, tally in cells], dtype=float).T
    uses = np.cumsum([[cell in level for cell in cells] for level in [(), *map(set, levels)]], axis=0)
    first, last = np.triu_indices(len(levels))
    weights = uses[last + 1] - uses[first]
    rate = weights @ rates / weights.sum(axis=1)
    size = weights.sum(axis=1) ** 2 / (weights**2 / sizes).sum(axis=1)
    hits, misses = size * rate, size * (1 - rate)
    bounds = np.array([np.full((len(levels), len(levels)), side, dtype=float) for side in (0, 1)])
    bounds[0, first, last] = np.where(hits > 0, betaincinv(hits, misses + 1, ALPHA / 2), 0)
    bounds[1, first, last] = np.where(misses > 0, betaincinv(hits + 1, misses, 1 - ALPHA / 2), 1)
    return bounds


def _falling(rates: Sequence[float], sizes: Sequence[int]) -> list[float]:
    from sklearn.isotonic import isotonic_regression

    return [round(float(r), 9) for r in isotonic_regression(rates, sample_weight=sizes, increasing=False)]


def _crossing(levels: Sequence[int], rates: Sequence[float]) -> float:
    """Where the straight lines between the levels first reach a half."""
    at = next((i for i, rate in enumerate(rates) if rate <= HALF), None)
    if at is None:
        return math.inf
    if at == 0:
        return levels[0] if rates[0] == HALF else -math.inf
    share = (rates[at - 1] - HALF) / (rates[at - 1] - rates[at])
    return levels[at - 1] + share * (levels[at] - levels[at - 1])
