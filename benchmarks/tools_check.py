"""Whether `tools check` foretells confusions, and how its time grows: `python benchmarks/tools_check.py DIR`.

DIR holds the real tool lists. A confusion is a first hit that is wrong, and it is foretold if the check
pairs that tool with a right one. Chance is the share of all wrong tools that it pairs with a right one.
"""

import argparse
import contextlib
import io
import random
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from measuring import cpu_seconds, in_turns, print_aim, print_header, print_row
from real_catalogs import TOOL_LISTS, real_catalog, real_corpus

from sage_bench.analysis.own_tools.confusable import Likeness
from sage_bench.commands.tools.check import check
from sage_bench.datasets.corpus import Corpus
from sage_bench.datasets.load import load_corpus, select_split
from sage_bench.datasets.readers.files import write_jsonl
from sage_bench.datasets.records import search_query
from sage_bench.datasets.tool import Tool
from sage_bench.solvers import retriever

METHODS = ("bm25", "embedding", "router")
SIZES = (1_200, 12_000)


def print_foresight(corpus: Corpus, split: str) -> None:
    catalog, records = corpus.catalog, select_split(corpus, split)
    pairs = Likeness(catalog).pairs()
    partners: dict[str, set[str]] = {tool_id: set() for tool_id in catalog.ids}
    for pair in pairs:
        partners[pair.first].add(pair.second)
        partners[pair.second].add(pair.first)
    queries = [search_query(record.instruction, record.history) for record in records]
    for method in METHODS:
        index = retriever(method, catalog)
        index.expect(queries)
        foretold, chances = [], []
        for record, query in zip(records, queries, strict=True):
            right, first = set(record.accepted_tools), index.search(query, 1)[0].tool_id
            if first not in right:
                paired = set().union(*(partners[tool_id] for tool_id in right)) - right
                foretold.append(first in paired)
                chances.append(len(paired) / (len(catalog) - len(right)))
        shares = (f"{sum(each) / len(each):.1%}" for each in (foretold, chances))
        print_row(
            f"{corpus.source} {split}", len(pairs), method, f"{len(foretold)} of {len(records)}", *shares
        )


def many_tools(real: list[Tool], count: int) -> list[Tool]:
    """Real tools again and again, as servers of one kind would be. So each has many near copies."""
    draw = random.Random(0)
    drawn = (draw.choice(real).model_copy(update={"outputs": []}) for _ in range(count))
    return [tool.model_copy(update={"tool_id": f"s{n}_{tool.tool_id}"}) for n, tool in enumerate(drawn)]


def run_check(path: Path) -> None:
    with contextlib.redirect_stdout(io.StringIO()):
        check.main([str(path)], standalone_mode=False)


def print_growth(folder: Path) -> None:
    real = [tool for name in TOOL_LISTS for tool in real_catalog(name, folder)]
    with TemporaryDirectory() as scratch:
        paths = [Path(scratch, f"{size}.jsonl") for size in SIZES]
        for size, path in zip(SIZES, paths, strict=True):
            write_jsonl(path, many_tools(real, size))
        run_check(paths[0])  # Imports would flatter the ratio.
        small, large = in_turns(*(partial(cpu_seconds, partial(run_check, path)) for path in paths), rounds=3)
    print_header(["What", "Aim", "Measured", "Holds"])
    measured = f"{large / small:.1f}× ({small:.2f} and {large:.1f} CPU-s)"
    print_aim("12,000 tools against 1,200", "at most 12×", measured, large <= 12 * small)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--split", choices=("dev", "test"), default="test")
    parser.add_argument("--only", choices=("confusions", "growth"))
    given = parser.parse_args()
    if given.only != "growth":
        print_header(["Requests", "Pairs", "Method", "Confusions", "Foretold", "By chance"])
        for name in TOOL_LISTS:
            print_foresight(real_corpus(name, given.folder), given.split)
        print_foresight(load_corpus("tool_selection"), given.split)
    if given.only != "confusions":
        print_growth(given.folder)


if __name__ == "__main__":
    main()
