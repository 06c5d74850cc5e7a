"""Exact optima of yes-or-no choices, from SciPy's `milp`."""

from collections import defaultdict
from collections.abc import Hashable, Mapping, Sequence
from functools import lru_cache
from typing import TypeVar

K = TypeVar("K", bound=Hashable)

Limit = tuple[Mapping[K, int], int]
"""Weights of some choices, and the most that those taken may add up to."""


def parts_of(level: int, largest: int) -> tuple[int, int]:
    """How many independent parts an instance has, and the level of each.

    Exact search outgrows any solver, so past the level `largest` there are more parts, not larger ones.
    """
    return 2 ** max(0, level - largest), min(level, largest)


def cheapest(costs: Mapping[K, int], limits: Sequence[Limit[K]]) -> list[K] | None:
    """One cheapest solution, or None if there is none. Only its cost is the same on every machine."""
    from scipy.cluster.hierarchy import DisjointSet

    if any(most < 0 for weights, most in limits if not weights):
        return None
    linked = DisjointSet(costs)
    for first, *others in (weights for weights, _ in limits if weights):
        for other in others:
            linked.merge(first, other)
    choices: dict[K, dict[K, int]] = defaultdict(dict)
    for choice in costs:
        choices[linked[choice]][choice] = len(choices[linked[choice]])
    rows = defaultdict(list)
    for weights, most in limits:
        if weights:
            part = linked[next(iter(weights))]
            rows[part].append((tuple((choices[part][k], weight) for k, weight in weights.items()), most))
    taken: list[K] = []
    for part, members in choices.items():
        solution = _solve(tuple(costs[choice] for choice in members), tuple(rows[part]))
        if solution is None:
            return None
        taken += [choice for choice, is_taken in zip(members, solution, strict=True) if is_taken]
    return taken


@lru_cache(maxsize=256)
def _solve(
    costs: tuple[int, ...], rows: tuple[tuple[tuple[tuple[int, int], ...], int], ...]
) -> tuple[bool, ...] | None:
    import numpy as np
    from scipy.optimize import milp

    matrix = np.zeros((len(rows), len(costs)))
    for row, (weights, _) in enumerate(rows):
        for column, weight in weights:
            matrix[row, column] = weight
    constraints = (matrix, -np.inf, [most for _, most in rows]) if rows else None
    # By default HiGHS stops within 0.01% of the optimum.
    result = milp(costs, integrality=1, bounds=(0, 1), constraints=constraints, options={"mip_rel_gap": 0})
    if result.status == 2:
        return None
    if not result.success:
        raise RuntimeError(f"No optimum was found: {result.message}")
    return tuple(bool(value > 0.5) for value in result.x)
