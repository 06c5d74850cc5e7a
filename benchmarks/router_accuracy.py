"""`router` against the baselines with no language model: run `python benchmarks/router_accuracy.py`."""

from collections.abc import Sequence
from typing import Any

from measuring import print_header, print_row
from selection_runs import LARGE_SOURCES, TITLES, Metrics, p_value, run_method, samples_of, top1_and_top_k

from sage_bench.analysis.reporting.stats import proportion
from sage_bench.datasets.corpus import Corpus
from sage_bench.datasets.records import Record
from sage_bench.scorers.selection import gold_in_train, train_tools

Baselines = dict[str, tuple[str, dict[str, Any]]]

UNFITTED: Baselines = {
    name: (name, {}) for name in ("tfidf", "bm25", "overlap", "embedding", "hybrid", "two_stage")
}
UNFITTED["hybrid, rrf"] = ("hybrid", {"fusion": "rrf"})
MOST_AS_NEW = 4000

_COLUMNS = ["source", "samples", "`top_k` (95% interval)", "`top1`", "best baseline's `top_k`", "paired p"]


def compared(ours: Metrics, corpus: Corpus, records: Sequence[Record], baselines: Baselines) -> list[object]:
    """The best baseline is chosen on the same samples, which favours it."""
    theirs = {
        label: run_method(corpus, records, name, **options) for label, (name, options) in baselines.items()
    }
    best = max(theirs, key=lambda label: theirs[label]["top_k"].mean())
    value, low, high = proportion(ours["top_k"], [record.group or record.sample_id for record in records])
    return [
        TITLES[corpus.source],
        f"{len(records):,}",
        f"{value:.3f} ({low:.3f}–{high:.3f})",
        f"{ours['top1'].mean():.3f}",
        f"{theirs[best]['top_k'].mean():.3f} ({best})",
        p_value(ours, theirs[best], records),
    ]


def on_test(source: str) -> None:
    corpus, records = samples_of(source, "test,extra")
    ours, in_train = run_method(corpus, records, "router"), train_tools(corpus.records)
    seen = [gold_in_train(record.gold_tools, in_train) != "none" for record in records]
    apart = [
        f"{top1_and_top_k(ours, lambda at, side=side: seen[at] == side)} ({seen.count(side):,})"
        for side in (True, False)
    ]
    print_row(*compared(ours, corpus, records, UNFITTED | {"adaptive": ("adaptive", {})}), *apart)


def as_new_catalogue(source: str) -> None:
    corpus, records = samples_of(source, "all", MOST_AS_NEW)
    print_row(*compared(run_method(corpus, records, "router", train=False), corpus, records, UNFITTED))


if __name__ == "__main__":
    print("On test, learning from train. Seen: a gold tool is gold in train too.")
    print_header([*_COLUMNS, "seen: `top1` / `top_k`", "unseen"])
    for each in TITLES:
        on_test(each)
    print("\nAs a new catalogue: every split, and no example.")
    print_header(_COLUMNS)
    for each in LARGE_SOURCES:
        as_new_catalogue(each)
