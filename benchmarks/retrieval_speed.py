"""Speed and memory: run `python benchmarks/retrieval_speed.py [bm25|embedding|router|scale]...`."""

import json
import os
import subprocess
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any
from unittest.mock import patch

import bm25s
import Stemmer
from catalogs import SIZES, catalog_of, requests_of
from measuring import cpu_seconds, in_turns, print_aim, print_header
from rank_bm25 import BM25Okapi

from sage_bench.datasets.bundled import bundled_catalog
from sage_bench.datasets.catalog import Catalog
from sage_bench.datasets.text import tokenize
from sage_bench.routing.encoder import DEFAULT_ENCODER, Encoder
from sage_bench.routing.encoders.onnx import default_model
from sage_bench.routing.index import Index
from sage_bench.solvers import retriever

K = 10
TIMES_RANK_BM25 = {1_200: 10, 12_000: 50}


def each_of(requests: Sequence[str], search: Callable[[str], object]) -> Callable[[], float]:
    """The CPU seconds of a request, when they come one at a time."""
    return lambda: cpu_seconds(lambda: [search(request) for request in requests]) / len(requests)


def searching(index: Index, requests: Sequence[str]) -> Callable[[], float]:
    return each_of(requests, partial(index.search, k=K))


def bm25_at(size: int) -> None:
    catalog, requests, stemmer = catalog_of(size), requests_of("dev"), Stemmer.Stemmer("english")
    texts = [tool.text for tool in catalog]
    peer = bm25s.BM25()
    peer.index(bm25s.tokenize(texts, stemmer=stemmer, show_progress=False), show_progress=False)

    def retrieve(asked: str | list[str]) -> object:
        tokens = bm25s.tokenize(asked, stemmer=stemmer, show_progress=False)
        return peer.retrieve(tokens, corpus=catalog.ids, k=K, show_progress=False)

    our_search = searching(retriever("bm25", catalog), requests)
    ours, singly, together = in_turns(
        our_search,
        each_of(requests, retrieve),
        lambda: cpu_seconds(lambda: retrieve(requests)) / len(requests),
        rounds=7,
    )
    measured = f"{ours / singly:.2f}× ({ours * 1e3:.2f} ms); {ours / together:.2f}× of one batch"
    print_aim(f"`bm25` against bm25s, {size:,} tools", "at most 1×", measured, ours <= min(singly, together))
    if aim := TIMES_RANK_BM25.get(size):
        okapi = BM25Okapi([tokenize(text) for text in texts])
        their_search = each_of(requests, lambda request: okapi.get_top_n(tokenize(request), catalog.ids, K))
        ours, theirs = in_turns(our_search, their_search, rounds=3)
        what = f"`bm25` against rank-bm25, {size:,} tools"
        print_aim(what, f"{aim}× faster", f"{theirs / ours:.0f}× faster", theirs >= aim * ours)


def bm25() -> None:
    for size in SIZES:
        bm25_at(size)


@contextmanager
def counting_texts() -> Iterator[list[str]]:
    texts: list[str] = []
    model = default_model()
    encode = model.encode

    def counted(inputs: list[str], *options: Any) -> Any:
        texts.extend(inputs)
        return encode(inputs, *options)

    with patch.object(model, "encode", counted):
        yield texts


def embedding() -> None:
    catalog, requests, model = bundled_catalog(), requests_of("train"), Encoder(DEFAULT_ENCODER).model
    retriever("embedding", catalog).search("warm up")

    def whole_split() -> None:
        index = retriever("embedding", catalog)
        index.expect(requests)
        for request in requests:
            index.search(request, K)

    timed = (partial(cpu_seconds, work) for work in (whole_split, lambda: model.encode(requests)))
    ours, peer = in_turns(*timed, rounds=3)
    what = f"`embedding`, loading the index and {len(requests)} requests, against one `encode`"
    print_aim(what, "at most 1.2×", f"{ours / peer:.2f}×", ours <= 1.2 * peer)

    first, *others = catalog
    changed = Catalog([first.model_copy(update={"description": os.urandom(8).hex()}), *others])
    for what, tools, aim in (("a second run", catalog, 0), ("one changed tool", changed, 1)):
        with counting_texts() as texts:
            retriever("embedding", tools)
        print_aim(f"`embedding`, tools encoded for {what}", str(aim), str(len(texts)), len(texts) == aim)


def router() -> None:
    catalog, requests = bundled_catalog(), requests_of("dev")
    indexes = [retriever(name, catalog) for name in ("router", "embedding")]
    ours, peer = in_turns(*(searching(index, requests) for index in indexes), rounds=3)
    measured = f"{ours / peer:.1f}× ({ours * 1e3:.0f} ms)"
    print_aim(
        "`router` against `embedding`, one request, 1,200 tools", "at most 10×", measured, ours <= 10 * peer
    )


def scale() -> None:
    """Each size gets a process of its own, so that its peak memory is its own."""
    program = [sys.executable, str(Path(__file__).with_name("one_size.py"))]
    by_size = [json.loads(subprocess.check_output([*program, str(size)])) for size in SIZES]
    for name in by_size[0]:
        costs = [each[name] for each in by_size]
        for figure in ("time to index", "time of a request", "memory to index"):
            # The second step is short of tenfold, so its growth is scaled up to match.
            growth = [
                costs[at + 1][figure] / costs[at][figure] * 10 * SIZES[at] / SIZES[at + 1]
                for at in (0, 1)
                if figure in costs[at + 1]
            ]
            measured = ", then ".join(f"{factor:.1f}×" for factor in growth)
            print_aim(f"`{name}`, {figure}, ten times the tools", "at most 12×", measured, max(growth) <= 12)
        peak = costs[-1]["peak of the process"] / 1e9
        measured = f"{peak:.2f} GB ({costs[-1]['time of a request'] * 1e3:.1f} ms a request)"
        print_aim(f"`{name}`, the whole process at 100,000 tools", "under 2 GB", measured, peak < 2)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (bm25, embedding, router, scale)}
    print_header(["", "aim", "measured", "holds"])
    for chosen in sys.argv[1:] or parts:
        parts[chosen]()
