"""Prints, as JSON, what the retrievers cost at one size. `retrieval_speed.py scale` runs it.

Seeded random vectors, stored in the cache on disk, stand in for the tools' encodings. Requests are really
encoded.
"""

import json
import os
import resource
import sys
import tempfile
import tracemalloc
from collections.abc import Sequence
from contextlib import AbstractContextManager
from functools import partial
from operator import attrgetter
from unittest.mock import patch

import numpy as np
from catalogs import SIZES, catalog_of, requests_of
from measuring import cpu_seconds, in_turns

from sage_bench.datasets import text
from sage_bench.datasets.catalog import Catalog
from sage_bench.routing import encoder
from sage_bench.routing.encoders.onnx import DIMENSIONS, OnnxModel
from sage_bench.routing.index import Index
from sage_bench.routing.router.tool_texts import details, own_examples, summary
from sage_bench.routing.vector_cache import Vectors
from sage_bench.solvers import retriever

RETRIEVERS = ("bm25", "embedding", "router")

_TOOLS_AT_ONCE = 4096
RSS_UNIT = 1 if sys.platform == "darwin" else 1024
_draw = np.random.default_rng(0)


def random_vectors(model: object, texts: Sequence[str], prompt: str | None, is_query: bool) -> Vectors:
    vectors = _draw.standard_normal((len(texts), DIMENSIONS), dtype=np.float32)
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


def random_tool_vectors() -> AbstractContextManager[object]:
    """They bypass the cache on disk."""
    return patch.object(encoder.Encoder, "_cached", random_vectors)


def store_vectors(catalog: Catalog) -> None:
    model = encoder.Encoder(encoder.DEFAULT_ENCODER)
    with patch.object(OnnxModel, "encode", random_vectors):
        for start in range(0, len(catalog), _TOOLS_AT_ONCE):
            tools = catalog.tools[start : start + _TOOLS_AT_ONCE]
            for view in (attrgetter("text"), summary, details):
                model.passages([view(tool) for tool in tools])
            model.examples([request for tool in tools for request in own_examples(tool)])


def fresh_index(name: str, catalog: Catalog) -> Index:
    """With no word stemmed yet, so that a size which is built several times has no advantage."""
    text._terms.cache_clear()
    return retriever(name, catalog)


def times(name: str, catalog: Catalog) -> dict[str, float]:
    requests, built = requests_of("dev")[:10], []
    fresh_index(name, Catalog(catalog.tools[:10])).search("warm up")

    def build() -> None:
        built.clear()
        built.append(fresh_index(name, catalog))

    (indexing,) = in_turns(partial(cpu_seconds, build), rounds=3 if len(catalog) < max(SIZES) else 1)
    (searching,) = in_turns(
        partial(cpu_seconds, lambda: [built[0].search(r, 10) for r in requests]), rounds=3
    )
    return {
        "time to index": indexing,
        "time of a request": searching / len(requests),
        "peak of the process": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * RSS_UNIT,
    }


def peak_memory(name: str, catalog: Catalog) -> int:
    tracemalloc.start()
    fresh_index(name, catalog)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return peak


def costs_at(size: int) -> dict[str, dict[str, float]]:
    catalog = catalog_of(size)
    store_vectors(catalog)
    costs = {name: times(name, catalog) for name in RETRIEVERS}
    # Tracing takes memory and much time, so it comes last, and the largest size has the process's peak alone.
    if size < max(SIZES):
        for name in RETRIEVERS:
            costs[name]["memory to index"] = peak_memory(name, catalog)
    return costs


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as cache:
        os.environ["SAGE_BENCH_CACHE"] = cache
        print(json.dumps(costs_at(int(sys.argv[1]))))
