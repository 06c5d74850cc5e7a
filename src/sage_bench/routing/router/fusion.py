"""Learning how much each signal counts: a softmax over tools, fitted to labelled requests."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from sage_bench.routing.index import Scores, top_positions

Weights = Mapping[str, float]

# Tools that no signal ranks this high add next to nothing to the softmax.
_RIVALS = 100
# The pull towards the starting weights. It prevails while there are only a few requests.
_PRIOR_STRENGTH = 5


def fused(signals: Mapping[str, Scores], weights: Weights) -> Scores:
    return np.asarray(sum(weight * signals[name] for name, weight in weights.items()))


def fit_weights(cases: Iterable[tuple[Mapping[str, Scores], Sequence[int]]], start: Weights) -> Weights:
    """Each case is a request's signals and the positions of its right tools. What `start` lacks starts at 0.

    No weight is negative: that a tool was asked for before must never count against it.
    """
    blocks, rights, names = [], [], list(start)
    for signals, right in cases:
        names = list(signals)
        rivals = np.unique(np.concatenate([right, *(top_positions(s, _RIVALS) for s in signals.values())]))
        table = np.stack(list(signals.values()), axis=1, dtype=np.float64)
        blocks.append(table[rivals])
        rights.append(table[list(right)].mean(axis=0))
    if not blocks:
        return start
    from scipy.optimize import minimize

    rows, target = np.concatenate(blocks), np.sum(rights, axis=0)
    sizes = [len(block) for block in blocks]
    starts = np.cumsum(sizes) - sizes
    prior = np.array([start.get(name, 0) for name in names], dtype=np.float64)

    def loss(weights: Scores) -> tuple[float, Scores]:
        scores, moved = rows @ weights, weights - prior
        log_totals = np.logaddexp.reduceat(scores, starts)
        shares = np.exp(scores - np.repeat(log_totals, sizes))
        value = log_totals.sum() - target @ weights + _PRIOR_STRENGTH * moved @ moved
        return float(value), shares @ rows - target + 2 * _PRIOR_STRENGTH * moved

    found = minimize(loss, prior, jac=True, method="L-BFGS-B", bounds=[(0, None)] * len(names))
    return dict(zip(names, found.x.tolist(), strict=True))
