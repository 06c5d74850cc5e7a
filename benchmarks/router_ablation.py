"""What helps `router`: run `python benchmarks/router_ablation.py [catalog|train|examples|filler]...`.

`models NAME...` compares encoders, tuned folders and the cross-encoder. No test or extra record is read.
"""

import sys
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from unittest.mock import patch

import numpy as np
from left_out import TEACHERS, corpus_of, signals_of
from measuring import print_header, print_row
from selection_runs import TITLES, Metrics, p_value, query_of, run_method, samples_of, scored, top1_and_top_k
from sklearn.feature_extraction.text import TfidfVectorizer

from sage_bench.datasets.catalog import Catalog
from sage_bench.datasets.records import Record
from sage_bench.routing.encoder import DEFAULT_ENCODER, Encoder
from sage_bench.routing.encoders import onnx
from sage_bench.routing.hybrid import standardised
from sage_bench.routing.index import Index, Scores, top_positions
from sage_bench.routing.router.everyday import EverydayMap
from sage_bench.routing.router.fusion import Weights, fit_weights, fused
from sage_bench.routing.router.index import DEFAULT_WEIGHTS, RouterIndex, held_out_cases, precedents_of
from sage_bench.routing.router.signals import CatalogSignals
from sage_bench.routing.router.tool_texts import details
from sage_bench.routing.two_stage import DEFAULT_CROSS_ENCODER, CrossEncoderIndex, TwoStageIndex
from sage_bench.solvers.retrievers import Router

MOST = 600
RERANKED = 10
TUNING_SOURCES = ("sage", "acebench", "apibank", "toolalpaca")

Signals = Callable[[str], dict[str, Scores]]
"""From a request to its signals."""


def plain_signals(catalog: Catalog) -> Signals:
    return Router(examples=False).index(catalog).signals


def tuned_weights(signals_for: Callable[[Catalog], Signals]) -> Weights:
    def cases() -> Iterator[tuple[dict[str, Scores], list[int]]]:
        for source in TUNING_SOURCES:
            corpus, records = samples_of(source, "train,dev")
            signals = signals_for(corpus.catalog)
            for record in records:
                yield signals(query_of(record)), [corpus.catalog.positions[i] for i in record.gold_tools]

    return fit_weights(cases(), {})


def ranked(catalog: Catalog, records: Sequence[Record], scores: Callable[[str], Scores]) -> Metrics:
    best = (top_positions(scores(query_of(record)), 10) for record in records)
    return scored(records, [[catalog.ids[at] for at in positions] for positions in best])


def weighted(signals: Signals, weights: Weights) -> Callable[[str], Scores]:
    return lambda query: fused(signals(query), weights)


def without_signal(name: str) -> Callable[[Catalog], Signals]:
    def signals_for(catalog: Catalog) -> Signals:
        signals = plain_signals(catalog)
        return lambda query: {key: scores for key, scores in signals(query).items() if key != name}

    return signals_for


def emptied(catalog: Catalog, *fields: str) -> Catalog:
    return Catalog(tool.model_copy(update={field: [] for field in fields}) for tool in catalog)


def with_spelling(catalog: Catalog) -> Signals:
    signals, grams = (
        plain_signals(catalog),
        TfidfVectorizer(analyzer="char_wb", ngram_range=(4, 4), sublinear_tf=True),
    )
    by_gram = grams.fit_transform([details(tool) for tool in catalog]).T.tocsr()
    return lambda query: (
        signals(query) | {"spelling": standardised((grams.transform([query]) @ by_gram).toarray()[0])}
    )


def catalog_part() -> None:
    """Every variant has its weights fitted afresh."""
    variants = {
        "`router`": plain_signals,
        "without `keywords`": without_signal("keywords"),
        "without `needs`": without_signal("needs"),
        "without parameters": lambda catalog: plain_signals(emptied(catalog, "inputs", "outputs")),
        "without `invoke_examples`": lambda catalog: plain_signals(emptied(catalog, "invoke_examples")),
        "with character 4-grams": with_spelling,
    }
    sets = [samples_of(source, "dev" if source == "metatool" else "train,dev", MOST) for source in TITLES]
    print_header(["no examples", *(f"{TITLES[corpus.source]} ({len(records)})" for corpus, records in sets)])
    print_row("`hybrid`", *(top1_and_top_k(run_method(*each, "hybrid")) for each in sets))
    for label, signals_for in variants.items():
        weights = tuned_weights(signals_for)
        found = (ranked(c.catalog, records, weighted(signals_for(c.catalog), weights)) for c, records in sets)
        print_row(label, *map(top1_and_top_k, found))


def train_part() -> None:
    left_out = {
        "`router`": (),
        **{f"without `{name}`": (name,) for name in ("nearest", "centroid", "past_keywords", "frequency")},
        "only the weights refitted": ("nearest", "centroid", "past_keywords", "frequency"),
    }
    columns, rows = ["learning from train"], defaultdict(list)
    for source in TITLES:
        (corpus, records), (_, train) = samples_of(source, "dev", MOST), samples_of(source, "train")
        base = CatalogSignals(
            corpus.catalog, Encoder(DEFAULT_ENCODER), {}, EverydayMap.shipped_for(corpus.catalog)
        )
        cases = list(held_out_cases(base, precedents_of(train, corpus.catalog)))
        index = RouterIndex(base, train)
        signals = {query: index.signals(query) for query in map(query_of, records)}
        columns.append(f"{TITLES[source]} ({len(records)})")
        fitted = {
            label: fit_weights(
                (({k: v for k, v in s.items() if k not in names}, r) for s, r in cases), DEFAULT_WEIGHTS
            )
            for label, names in left_out.items()
        }
        for label, weights in (fitted | {"`train: false`": DEFAULT_WEIGHTS}).items():
            rows[label].append(
                top1_and_top_k(ranked(corpus.catalog, records, weighted(signals.__getitem__, weights)))
            )
    print_header(columns)
    for label, cells in rows.items():
        print_row(label, *cells)


def examples_part() -> None:
    (corpus, records), (_, train) = samples_of("metatool", "dev", MOST), samples_of("metatool", "train")
    written = defaultdict(list)
    for record in sorted(train, key=lambda record: record.group):
        if len(record.gold_tools) == 1:
            written[record.gold_tools[0]].append(record.instruction)
    print_header(["`examples` a tool", f"MetaTool ({len(records)})"])
    for count in (0, 1, 5, 20):
        examples = {tool_id: requests[:count] for tool_id, requests in written.items()}
        print_row(
            count, top1_and_top_k(run_method(corpus, records, "router", train=False, examples=examples))
        )


def filler_part() -> None:
    """What skipping a long request's filler costs."""
    print_header(["top-1 / top-5", "requests", "read whole", "without filler", "paired p"])
    for name in (*TEACHERS, "etom", "apibank", "toolalpaca"):
        corpus = corpus_of(name)
        records = [record for record in corpus.records if record.split in ("train", "dev", "wild_dev")]
        for taught in (False, True) if name in TEACHERS else (False,):
            index = RouterIndex(signals_of(name, taught))
            skimmed = ranked(corpus.catalog, records, index.scores)
            with patch.object(onnx, "worth_reading", lambda pieces, _: range(len(pieces))):
                whole = ranked(corpus.catalog, records, index.scores)
            found = map(top1_and_top_k, (whole, skimmed))
            print_row(name + ", taught" * taught, len(records), *found, p_value(skimmed, whole, records))


def models_part(names: Sequence[str]) -> None:
    """With the default weights, and without parameters, which take most of the time to encode.

    A folder has learnt from train, so it is judged on dev alone. So is the cross-encoder, which is slow.
    """
    corpus, records = samples_of("sage", "train,dev")
    catalog = emptied(corpus.catalog, "inputs", "outputs")
    usual = Router(examples=False).index(catalog)
    plain = ranked(catalog, records, usual.scores)

    def show(label: str, found: Metrics) -> None:
        on_dev = top1_and_top_k(found, lambda at: records[at].split == "dev")
        print_row(label, top1_and_top_k(found), p_value(found, plain, records), on_dev)

    def show_on_dev(label: str, index: Index) -> None:
        dev = [record for record in records if record.split == "dev"]
        rankings = [[hit.tool_id for hit in index.search(query_of(record), RERANKED)] for record in dev]
        print_row(label, "–", "–", top1_and_top_k(scored(dev, rankings)))

    print_header(["bundled, no parameters", "train and dev", "paired p against the default", "dev"])
    show("default", plain)
    for name in names:
        if name == DEFAULT_CROSS_ENCODER:
            reranked = TwoStageIndex(usual, CrossEncoderIndex(catalog, name), RERANKED)
            show_on_dev(f"first {RERANKED} reordered by {name}", reranked)
        elif Path(name).is_dir():
            show_on_dev(name, Router(model=name, examples=False).index(catalog))
        else:
            other = Router(model=name, examples=False).index(catalog)
            show(name, ranked(catalog, records, other.scores))
            show("… added to the default", ranked(catalog, records, summed(usual, other)))


def summed(*indexes: RouterIndex) -> Callable[[str], Scores]:
    return lambda query: np.sum([index.scores(query) for index in indexes], axis=0)


if __name__ == "__main__":
    parts = {"catalog": catalog_part, "train": train_part, "examples": examples_part, "filler": filler_part}
    if sys.argv[1:2] == ["models"]:
        models_part(sys.argv[2:])
    else:
        for chosen in sys.argv[1:] or parts:
            parts[chosen]()
