"""Fits the weights that `router` ships with: run `python benchmarks/router_weights.py`.

MetaTool, ToolBench and BFCL are left out, so that each of them can be scored as a new catalogue.
"""

from collections.abc import Callable, Iterator

from selection_runs import query_of, samples_of

from sage_bench.datasets.catalog import Catalog
from sage_bench.routing.index import Scores
from sage_bench.routing.router.fusion import Weights, fit_weights
from sage_bench.solvers.retrievers import Router

TUNING_SOURCES = ("sage", "acebench", "apibank", "toolalpaca")

Signals = Callable[[str], dict[str, Scores]]
"""From a request to its signals."""


def plain_signals(catalog: Catalog) -> Signals:
    return Router().index(catalog).signals


def tuned_weights(
    signals_for: Callable[[Catalog], Signals], sources: tuple[str, ...] = TUNING_SOURCES
) -> Weights:
    def cases() -> Iterator[tuple[dict[str, Scores], list[int]]]:
        for source in sources:
            corpus, records = samples_of(source, "train,dev")
            signals = signals_for(corpus.catalog)
            for record in records:
                yield signals(query_of(record)), [corpus.catalog.positions[i] for i in record.gold_tools]

    return fit_weights(cases(), {})


if __name__ == "__main__":
    print({name: round(weight, 2) for name, weight in tuned_weights(plain_signals).items()})
