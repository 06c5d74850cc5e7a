"""The chance that any tool serves a request: a logistic regression on its best matches."""

import math

import numpy as np
from numpy.typing import NDArray

from sage_bench.routing.router.reading import Request
from sage_bench.routing.router.signals import Matches

COEFFICIENTS = (-1.68, 4.42, 6.44, 9.63, -0.59, -0.45, -1.87)
"""From `python benchmarks/router_weights.py`, where half of the requests have a tool."""


def fit_evidence(request: Request, found: Matches, allowed: NDArray[np.intp], taught: float) -> list[float]:
    """More tools and more examples give closer matches by chance, so their numbers count too."""
    most_for_a_term = math.log(1 + len(found.keywords))
    return [
        1,
        float(found.profile[:, allowed].max()),
        float(found.example[allowed].max()),
        float(found.keywords[allowed].max()) / most_for_a_term / math.sqrt(len(request.terms) or 1),
        math.log(len(allowed)),
        math.log(len(request.terms) or 1),
        taught,
    ]


def chance_from(evidence: list[float]) -> float:
    return 1 / (1 + math.exp(-float(np.dot(COEFFICIENTS, evidence))))
