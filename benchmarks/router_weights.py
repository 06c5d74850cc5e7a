"""Fits all that `router` ships with: run `python benchmarks/router_weights.py`.

It writes the everyday maps, and prints the weights and the coefficients of `chance_of_fit`. It reads the
train and dev requests of the bundled data and of the real catalogues, and nothing of any public source.
"""

import random
from collections.abc import Iterator
from functools import cache

import numpy as np
from left_out import TEACHERS, corpus_of, map_without, signals_of
from real_catalogs import TOOL_LISTS
from selection_runs import samples_of
from sklearn.linear_model import LogisticRegression

from sage_bench.datasets.catalog import Catalog
from sage_bench.datasets.load import load_corpus, select_split
from sage_bench.datasets.records import Record, TimingRecord
from sage_bench.routing.encoder import DEFAULT_ENCODER, Encoder
from sage_bench.routing.index import Scores
from sage_bench.routing.router.abstaining import fit_evidence
from sage_bench.routing.router.everyday import MAPS_FOLDER
from sage_bench.routing.router.fusion import fit_weights
from sage_bench.routing.router.reading import Request
from sage_bench.routing.router.signals import CatalogSignals

BUNDLED_REQUESTS = 300
DOMAINS_ON_OFFER = (1, 2, 5, 24)


@cache
def read(request: str) -> Request:
    return Request.read(request, Encoder(DEFAULT_ENCODER))


def tuning_records(name: str) -> list[Record]:
    if name != "sage":
        return list(select_split(corpus_of(name), "dev"))
    return samples_of(name, "train,dev,wild_dev", BUNDLED_REQUESTS)[1]


@cache
def bare_signals(name: str, taught: bool) -> CatalogSignals:
    """Without the bundled tools' own examples, since real tools have none."""
    catalog = Catalog(tool.model_copy(update={"invoke_examples": []}) for tool in corpus_of(name).catalog)
    return signals_of(name, taught, catalog)


def ranking_cases(taught: bool) -> Iterator[tuple[dict[str, Scores], list[int]]]:
    for name in TEACHERS:
        base = bare_signals(name, taught)
        for record in tuning_records(name):
            signals = base.of(read(record.instruction))
            # With no examples, `example` repeats `meaning`.
            kept = {key: scores for key, scores in signals.items() if taught or key != "example"}
            yield kept, [base.catalog.positions[tool_id] for tool_id in record.gold_tools]


def toolless_requests(split: str) -> list[str]:
    """Bundled timing requests that should be answered directly."""
    records = select_split(load_corpus("timing"), split)
    return [
        r.instruction for r in records if isinstance(r, TimingRecord) and r.ground_truth.action == "answer"
    ]


def fit_cases(taught: bool) -> Iterator[tuple[list[float], bool]]:
    """No tool fits a request whose domain is withheld, that is for another catalogue, or that needs none."""
    draw, toolless = random.Random(0), toolless_requests("train")[:100]

    def evidence(base: CatalogSignals, text: str, allowed: list[int] | None = None) -> list[float]:
        positions = np.arange(len(base.catalog)) if allowed is None else np.array(allowed)
        return fit_evidence(read(text), base.matches(read(text)), positions, base.taught)

    base = bare_signals("sage", taught)
    domains = [tool.category for tool in base.catalog]
    for record in tuning_records("sage"):
        own = {base.catalog[tool_id].category for tool_id in record.gold_tools}
        others = sorted(set(domains) - own)
        offered = draw.sample(others, min(draw.choice(DOMAINS_ON_OFFER), len(others)))
        for shown, fits in (({*offered}, False), ({*offered[len(own) :], *own}, True)):
            yield evidence(base, record.instruction, [at for at, d in enumerate(domains) if d in shown]), fits
    for name in TOOL_LISTS:
        base, (other,) = bare_signals(name, taught), set(TOOL_LISTS) - {name}
        ours = [record.instruction for record in tuning_records(name)]
        foreign = [record.instruction for record in tuning_records(other)[:50]] + toolless
        yield from ((evidence(base, text), True) for text in ours)
        yield from (
            (evidence(base, text), False) for text in draw.sample(foreign, min(len(ours), len(foreign)))
        )


if __name__ == "__main__":
    MAPS_FOLDER.mkdir(exist_ok=True)
    for file, left_out in (("all", None), ("without_bundled", "sage")):
        arrays = {name: array.astype(np.float16) for name, array in map_without(left_out)._asdict().items()}
        np.savez_compressed(MAPS_FOLDER / file, **arrays)
    for label, is_taught in (("DEFAULT_WEIGHTS", False), ("TAUGHT_WEIGHTS", True)):
        print(label, {name: round(w, 2) for name, w in fit_weights(ranking_cases(is_taught), {}).items()})
    rows, labels = zip(*fit_cases(False), *fit_cases(True), strict=True)
    # The evidence is so correlated that L-BFGS stops short, at a point that rounding errors decide.
    model = LogisticRegression(C=100, fit_intercept=False, class_weight="balanced", solver="newton-cholesky")
    print("COEFFICIENTS", tuple(model.fit(rows, labels).coef_[0].round(2).tolist()))
