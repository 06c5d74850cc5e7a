import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics

from sage_bench.datasets.prediction import Trace
from sage_bench.scorers.selection import judge_selection, ranking_metrics
from support.pottery import CATALOG

TOOLS = list("abcdefghijklmn")
rankings = st.permutations(TOOLS)
golds = st.sets(st.sampled_from(TOOLS), min_size=1, max_size=7)
ks = st.integers(1, 12)


def test_a_case_worked_by_hand():
    assert ranking_metrics(["x", "b", "y"], ["a", "b"], 5) == pytest.approx(
        {"top1": 0, "top_k": 1, "recall_at_k": 0.5, "complete_at_k": 0, "mrr": 0.5, "ndcg_at_k": 0.386853}
    )


@given(rankings, golds, ks)
def test_the_metrics_agree_with_scikit_learn(ranking, gold, k):
    relevant, scores = [tool in gold for tool in ranking], -np.arange(len(ranking))
    ours = ranking_metrics(ranking, gold, k)
    assert ours["ndcg_at_k"] == pytest.approx(metrics.ndcg_score([relevant], [scores], k=k))
    assert ours["recall_at_k"] == pytest.approx(metrics.recall_score(relevant, scores > -k))
    # With one relevant tool, label ranking average precision is the reciprocal rank.
    first = np.arange(len(ranking)) == relevant.index(True)
    reciprocal = metrics.label_ranking_average_precision_score([first], [scores])
    assert ours["mrr"] == pytest.approx(reciprocal if reciprocal >= 0.1 else 0)


@given(st.lists(st.sampled_from(TOOLS)), golds, ks)
def test_the_metrics_bound_each_other_and_ignore_repeats(ranking, gold, k):
    ours = ranking_metrics(ranking, gold, k)
    assert 0 <= ours["complete_at_k"] <= ours["recall_at_k"] <= ours["top_k"] <= 1
    assert ours["top1"] <= min(ours["mrr"], ours["top_k"])
    assert 0 <= ours["ndcg_at_k"] <= 1 + 1e-12
    assert ours == ranking_metrics(ranking + ranking, gold, k)


@pytest.mark.parametrize(
    ("ranking", "trace", "cause"),
    [
        (["parcel_track"], Trace(), None),
        (["parcel_cancel", "parcel_track"], Trace(), "lookalike_tool"),
        (["tide_get"], Trace(), "wrong_tool"),
        (["tide_get"], Trace(shortlist=["tide_get"]), "not_shortlisted"),
        ([], Trace(unparsed=True), "unparsed"),
    ],
)
def test_failures_are_named(ranking, trace, cause):
    assert judge_selection(ranking, ["parcel_track"], 5, CATALOG, trace).cause == cause


def test_a_need_is_met_once_by_any_of_its_tools():
    gold = [["read_file", "read_text_file"], "git_log"]
    found = ranking_metrics(["read_text_file", "read_file", "git_log"], gold, 2)
    assert (found["top1"], found["recall_at_k"], found["complete_at_k"]) == (1, 0.5, 0)
    assert found["ndcg_at_k"] == pytest.approx(1 / (1 + 1 / np.log2(3)))
    assert ranking_metrics(["git_log", "read_text_file"], gold, 2)["ndcg_at_k"] == 1
