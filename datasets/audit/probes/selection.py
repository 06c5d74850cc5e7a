"""Whether the gold tool can be picked without the request, or by its words alone."""

import math
from collections.abc import Callable, Iterator, Sequence

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer

from sage_bench.datasets.audit.findings import Finding, judged, skipped
from sage_bench.datasets.audit.probes import probing
from sage_bench.datasets.catalog import Catalog
from sage_bench.datasets.corpus import Corpus
from sage_bench.datasets.text import tokenize

SearchFor = Callable[[Catalog], Callable[[str, int], list[str]]]
"""From a catalogue to a function that gives the ids of a request's best `k` tools."""

TOP_K = 5
KEYWORD_RANGE = (0.40, 0.85)
MIN_TOOLS = 100
MARGIN = 0.03


def keyword_search(corpus: Corpus, search_for: SearchFor) -> Finding:
    check = "BM25 top_k over the catalogue"
    if len(corpus.records) < probing.MIN_SAMPLES or len(corpus.catalog) < MIN_TOOLS:
        return skipped(check, f"{probing.MIN_SAMPLES} samples and {MIN_TOOLS} tools")
    search, records = search_for(corpus.catalog), probing.probed(corpus.records)
    score = sum(not set(r.gold_tools).isdisjoint(search(r.instruction, TOP_K)) for r in records) / len(
        records
    )
    low, high = KEYWORD_RANGE
    return judged(check, low <= score <= high, f"{score:.3f} at k={TOP_K} (from {low:.2f} to {high:.2f})")


def selection_shortcuts(corpus: Corpus) -> Iterator[Finding]:
    records = probing.with_pools(corpus)
    if len(records) < probing.MIN_SAMPLES:
        yield skipped(
            "selection without the request",
            f"{probing.MIN_SAMPLES} samples with 1 to {probing.MAX_POOL} candidates",
        )
        return
    pools = [probing.pool_of(record, corpus) for record in records]
    is_gold = [np.array([t.tool_id in r.gold_tools for t in p]) for r, p in zip(records, pools, strict=True)]
    chance = float(np.mean([marks.mean() for marks in is_gold]))
    limit = chance + max(MARGIN, 3 * math.sqrt(chance * (1 - chance) / len(records)))

    def top1(scores: Sequence[probing.Array]) -> float:
        """Ties are split evenly, so that position plays no part."""
        return float(np.mean([m[s == s.max()].mean() for m, s in zip(is_gold, scores, strict=True)]))

    def from_place(at: int) -> float:
        """In a pool too short to have the place, it is a guess."""
        return float(np.mean([m[at] if -len(m) <= at < len(m) else m.mean() for m in is_gold]))

    longest = max(map(len, pools))
    likeness = _likeness([[tool.text for tool in pool] for pool in pools])
    for seen, best in {
        "position": max(map(from_place, range(-longest, longest))),
        "centrality": max(top1([sign * each[:, 0] for each in likeness]) for sign in (1, -1)),
        "a model of the pool": max(map(top1, probing.candidate_scores(records, pools, likeness).values())),
    }.items():
        detail = f"top1 {best:.3f} (chance {chance:.3f}, limit {limit:.3f})"
        yield judged(f"selection from {seen}", best <= limit, detail)

    trained = {tool_id for r in corpus.records if r.split == "train" for tool_id in r.gold_tools}
    unseen = [
        marks[fresh].mean()
        if (fresh := np.array([t.tool_id not in trained for t in pool])).any()
        else marks.mean()
        for record, pool, marks in zip(records, pools, is_gold, strict=True)
        if record.split != "train"
    ]
    if trained and unseen:
        detail = f"top1 {np.mean(unseen):.3f} on the other splits"
        yield Finding("info", "selection by avoiding train's gold tools", detail)


def _likeness(pools: Sequence[list[str]]) -> list[probing.Array]:
    """Each candidate's TF-IDF similarity to the rest of its pool: the mean, its rank and the greatest."""
    rows = {text: row for row, text in enumerate(dict.fromkeys(text for pool in pools for text in pool))}
    vectors = TfidfVectorizer(analyzer=tokenize).fit_transform(rows)
    features = []
    for pool in pools:
        members = vectors[[rows[text] for text in pool]]
        similarity = (members @ members.T).toarray()
        np.fill_diagonal(similarity, 0)
        mean = similarity.mean(axis=1)
        features.append(np.column_stack([mean, (mean[:, None] > mean).mean(axis=1), similarity.max(axis=1)]))
    return features
