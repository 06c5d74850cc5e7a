"""Selection methods run and scored by the product's own classes, without the cost of an Inspect run."""

import asyncio
import random
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sage_bench.analysis.reporting.stats import paired_p
from sage_bench.datasets.corpus import Corpus
from sage_bench.datasets.load import load_corpus, select_split
from sage_bench.datasets.records import Record, search_query
from sage_bench.routing.encoder import Encoder
from sage_bench.scorers.selection import ranking_metrics
from sage_bench.solvers.posing import Bench
from sage_bench.solvers.registry import choose_method

LARGE_SOURCES = ("metatool", "toolbench", "bfcl")
TITLES = {"sage": "bundled", "metatool": "MetaTool", "toolbench": "ToolBench", "bfcl": "BFCL"}

Metrics = dict[str, NDArray[np.float64]]
"""Each metric's value on each sample."""

# Many methods read the same requests here, so their vectors go through the cache on disk.
Encoder.queries = Encoder.examples  # type: ignore[method-assign]


def samples_of(source: str, split: str, most: int | None = None) -> tuple[Corpus, list[Record]]:
    """A split, or a seeded draw from it where it has more than `most` records."""
    corpus = load_corpus("tool_selection", source)
    records = sorted(select_split(corpus, split), key=lambda record: record.sample_id)
    return corpus, random.Random(0).sample(records, most) if most and len(records) > most else records


def query_of(record: Record) -> str:
    return search_query(record.instruction, record.history)


def scored(records: Sequence[Record], rankings: Sequence[Any]) -> Metrics:
    rows = [ranking_metrics(r, record.needs, 5) for r, record in zip(rankings, records, strict=True)]
    return {name: np.array([row[name] for row in rows]) for name in rows[0]}


def run_method(corpus: Corpus, records: Sequence[Record], name: str, **options: Any) -> Metrics:
    bench = Bench(corpus, records, "catalog")
    solve = choose_method("tool_selection", name, options).build(bench.setup)

    async def rankings() -> list[Any]:
        return [await solve(bench.problem(record.sample_id)) for record in records]

    return scored(records, asyncio.run(rankings()))


def p_value(ours: Metrics, theirs: Metrics, records: Sequence[Record]) -> str:
    """Of the paired test on `top_k`, with relatives as one cluster."""
    p = paired_p(ours["top_k"] - theirs["top_k"], [record.group or record.sample_id for record in records])
    return f"{p:.2g}"


def top1_and_top_k(metrics: Metrics, keep: Callable[[int], bool] = lambda _: True) -> str:
    kept = [at for at in range(len(metrics["top1"])) if keep(at)]
    return " / ".join(f"{metrics[name][kept].mean():.3f}" for name in ("top1", "top_k")) if kept else "–"
