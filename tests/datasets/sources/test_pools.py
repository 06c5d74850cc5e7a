"""Selection pools, queries and tool texts, checked by the scores that plain rank-bm25 gives on them."""

import random
from functools import cache

import numpy as np
import pytest
from rank_bm25 import BM25Okapi

# Mean size of the gold, then hit@1, hit@5 and MRR, from a reading of the files that shares no code with ours.
REFERENCE = {
    "metatool": (1.00, 0.203, 0.334, 0.273),
    "toolbench": (2.35, 0.516, 0.720, 0.608),
    "bfcl": (1.00, 0.374, 0.575, 0.467),
    "acebench": (1.27, 0.650, 0.825, 0.726),
    "apibank": (1.72, 0.310, 0.625, 0.459),
    "toolalpaca": (1.31, 0.660, 0.910, 0.772),
}


@pytest.mark.parametrize("name", REFERENCE)
def test_plain_bm25_gives_the_reference_scores(corpus_of, name):
    corpus = corpus_of(name, "tool_selection")
    records = corpus.records
    if name == "metatool":
        by_id = {record.sample_id: record for record in records}
        records = [by_id[f"metatool_single_{row}"] for row in random.Random(0).sample(range(20614), 2000)]
    index = BM25Okapi([tool.text.lower().split() for tool in corpus.catalog])
    scores_of = cache(lambda word: index.get_scores([word]))

    def best_rank(record):
        order = np.argsort(-sum(map(scores_of, record.instruction.lower().split())), kind="stable")
        return 1 + np.isin(order, [corpus.catalog.positions[gold] for gold in record.gold_tools]).argmax()

    ranks = np.array([best_rank(record) for record in records])
    gold_size, *scores = REFERENCE[name]
    assert np.mean([len(record.gold_tools) for record in records]) == pytest.approx(gold_size, abs=0.0051)
    assert [np.mean(ranks == 1), np.mean(ranks <= 5), np.mean(1 / ranks)] == pytest.approx(scores, abs=0.0006)
