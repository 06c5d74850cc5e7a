"""What the shortcut probes share: held-out predictions, and a table of candidates that omits the request."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GroupKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from sage_bench.datasets.corpus import Corpus
from sage_bench.datasets.records import Record
from sage_bench.datasets.seeds import stable_seed
from sage_bench.datasets.tool import Tool

MIN_SAMPLES = 100
MAX_SAMPLES = 2000
MAX_POOL = 100
FOLDS = 5
_BINS = 255

Array = NDArray[Any]


def probed(records: Sequence[Record]) -> list[Record]:
    """A fixed draw from a large set, which bounds the time that a probe takes."""
    return sorted(records, key=lambda record: stable_seed(record.sample_id))[:MAX_SAMPLES]


def with_pools(corpus: Corpus) -> list[Record]:
    return probed([r for r in corpus.records if 0 < len(r.candidate_tools or ()) <= MAX_POOL])


def pool_of(record: Record, corpus: Corpus) -> list[Tool]:
    own = {tool.tool_id: tool for tool in record.tools}
    return [own.get(i) or corpus.catalog[i] for i in dict.fromkeys(record.candidate_tools or ())]


def held_out(features: Array, labels: Array, groups: Array) -> dict[str, Array]:
    """Each row's log-odds under a linear and a non-linear model, fitted without the row's group."""
    models = {
        "logistic regression": make_pipeline(StandardScaler(), LogisticRegression(class_weight="balanced")),
        "boosted trees": HistGradientBoostingClassifier(
            max_iter=40, max_depth=4, class_weight="balanced", early_stopping=False, random_state=0
        ),
    }
    seen = dict(zip(models, (features, _binned(features)), strict=True))
    scores = {name: np.zeros(len(labels)) for name in models}
    for fitted, held in GroupKFold(FOLDS).split(features, labels, groups):
        for name, model in models.items() if len(set(labels[fitted])) > 1 else ():
            scores[name][held] = model.fit(seen[name][fitted], labels[fitted]).decision_function(
                seen[name][held]
            )
    return scores


def _binned(features: Array) -> Array:
    """The trees would bin each column themselves, but with class weights that takes most of their time."""
    steps = np.linspace(0, 1, _BINS + 1)[1:-1]
    return np.column_stack(
        [
            column if len(np.unique(column)) <= _BINS else np.digitize(column, np.quantile(column, steps))
            for column in features.T
        ]
    )


def candidate_scores(
    records: Sequence[Record], pools: Sequence[list[Tool]], particulars: Sequence[Array]
) -> dict[str, list[Array]]:
    """How like a gold tool each candidate is, by its place, its company and a probe's own features."""
    features = np.vstack([np.hstack([_company(p), own]) for p, own in zip(pools, particulars, strict=True)])
    labels = [tool.tool_id in r.gold_tools for r, pool in zip(records, pools, strict=True) for tool in pool]
    sizes = list(map(len, pools))
    scores = held_out(features, np.array(labels), np.repeat(np.arange(len(pools)), sizes))
    return {name: np.split(each, np.cumsum(sizes)[:-1]) for name, each in scores.items()}


def _company(pool: list[Tool]) -> Array:
    families = Counter(tool.family for tool in pool)
    categories = Counter(tool.category for tool in pool)
    return np.array(
        [
            (at, len(pool) - at, at / len(pool), families[t.family], categories[t.category] / len(pool))
            + (len(t.description), len(t.inputs), len(t.outputs))
            for at, t in enumerate(pool)
        ]
    )
