"""The catalogues that `router`'s everyday map is learnt from, and routers whose map has not seen theirs."""

import os
from functools import cache
from pathlib import Path

import numpy as np
from real_catalogs import TOOL_LISTS, real_corpus

from sage_bench.datasets.bundled import bundled_examples
from sage_bench.datasets.catalog import Catalog
from sage_bench.datasets.corpus import Corpus
from sage_bench.datasets.load import load_corpus
from sage_bench.datasets.readers.examples import Examples, load_examples
from sage_bench.routing.encoder import DEFAULT_ENCODER, Encoder
from sage_bench.routing.router.everyday import EverydayMap
from sage_bench.routing.router.signals import CatalogSignals, text_vectors

TEACHERS = ("sage", *TOOL_LISTS)
EXAMPLES = Path(__file__).parent / "data" / "examples"


@cache
def corpus_of(name: str) -> Corpus:
    if name not in TOOL_LISTS:
        return load_corpus("tool_selection", name)
    if not (folder := os.environ.get("SAGE_BENCH_CATALOGS")):
        raise SystemExit("Set SAGE_BENCH_CATALOGS to the folder of the real tool lists.")
    return real_corpus(name, folder)


def examples_of(name: str) -> Examples:
    return bundled_examples() if name == "sage" else load_examples(EXAMPLES / f"{name}.json")


@cache
def map_without(left_out: str | None) -> EverydayMap:
    """Namesakes of its tools are left out too: LiveMCPBench has some of the same MCP servers."""
    seen = {i.rpartition("::")[2] for i in corpus_of(left_out).catalog.ids} if left_out else set()
    encoder, tools, requests = Encoder(DEFAULT_ENCODER), [], []
    for name in TEACHERS:
        if kept := [tool for tool in corpus_of(name).catalog if tool.tool_id not in seen]:
            by_id = examples_of(name)
            examples = [by_id[tool.tool_id] for tool in kept]
            vectors = encoder.examples([text for some in examples for text in some])
            tools.append(text_vectors(kept, encoder))
            requests += [own.mean(axis=0) for own in np.split(vectors, np.cumsum([*map(len, examples)])[:-1])]
    return EverydayMap.learn(np.concatenate(tools), np.stack(requests))


def signals_of(name: str, taught: bool, catalog: Catalog | None = None) -> CatalogSignals:
    everyday = map_without(name)
    examples = examples_of(name) if taught else {}
    return CatalogSignals(catalog or corpus_of(name).catalog, Encoder(DEFAULT_ENCODER), examples, everyday)
