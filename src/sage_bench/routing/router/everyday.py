"""A linear map, for the default encoder, from how a tool is described to how people ask for it."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from sage_bench.datasets.bundled import bundled_examples_for
from sage_bench.datasets.catalog import Catalog
from sage_bench.routing.vector_cache import Vectors

MAPS_FOLDER = Path(__file__).parent / "maps"

# Where the examples say nothing about a direction, this share of it is kept.
_KEPT = 0.2
_RIDGE = 2


def unit(vectors: Vectors) -> Vectors:
    return np.asarray(vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-9))


class EverydayMap(NamedTuple):
    """Requests are measured from `request_mean`, since what all of them share tells no tools apart."""

    tool_mean: Vectors
    request_mean: Vectors
    matrix: Vectors

    @classmethod
    def learn(cls, tools: Vectors, requests: Vectors) -> "EverydayMap":
        """Ridge regression from each tool's vector to the mean vector of its example requests."""
        inputs, targets = tools - tools.mean(axis=0), unit(requests) - unit(requests).mean(axis=0)
        identity = np.eye(tools.shape[1], dtype=np.float32)
        penalised = inputs.T @ inputs + _RIDGE * len(tools) / len(identity) * identity
        matrix = _KEPT * identity + np.linalg.solve(penalised, inputs.T @ (targets - _KEPT * inputs))
        return cls(tools.mean(axis=0), requests.mean(axis=0), matrix.astype(np.float32))

    @classmethod
    def shipped_for(cls, catalog: Catalog) -> "EverydayMap":
        """The bundled catalogue gets a map that never saw it, so that `examples: false` means untaught."""
        name = "without_bundled" if bundled_examples_for(catalog) else "all"
        with np.load(MAPS_FOLDER / f"{name}.npz") as stored:
            return cls(*(stored[field].astype(np.float32) for field in cls._fields))

    def expected_requests(self, tools: Vectors) -> Vectors:
        return unit((tools - self.tool_mean) @ self.matrix)
