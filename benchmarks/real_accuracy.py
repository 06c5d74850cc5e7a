"""Retrievers on everyday requests for real tools: run `python benchmarks/real_accuracy.py FOLDER`."""

import argparse
from pathlib import Path

from measuring import print_header, print_row
from real_catalogs import TOOL_LISTS, real_corpus
from selection_runs import run_method

from sage_bench.analysis.reporting.stats import proportion
from sage_bench.datasets.load import select_split
from sage_bench.errors import UserError

METHODS = ("bm25", "tfidf", "embedding", "hybrid", "two_stage", "router")


def report(folder: Path, split: str, methods: list[str]) -> None:
    corpora = [real_corpus(name, folder) for name in TOOL_LISTS]
    print_header(["catalogue", "tools", "samples", "method", "`top_k` (95% interval)", "`top1`", "`mrr`"])
    for corpus in corpora:
        records = select_split(corpus, split)
        for method in methods:
            scores = run_method(corpus, records, method)
            value, low, high = proportion(scores["top_k"], [record.sample_id for record in records])
            figures = [f"{scores[name].mean():.3f}" for name in ("top1", "mrr")]
            interval = f"{value:.3f} ({low:.3f}–{high:.3f})"
            print_row(corpus.source, len(corpus.catalog), len(records), method, interval, *figures)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="the folder of the tool lists")
    parser.add_argument("--dev", action="store_true", help="score the dev half, to tune on, and not test")
    parser.add_argument("--method", action="append", help=f"repeatable; by default {', '.join(METHODS)}")
    arguments = parser.parse_args()
    try:
        report(arguments.folder, "dev" if arguments.dev else "test", arguments.method or list(METHODS))
    except UserError as error:
        parser.error(str(error))
