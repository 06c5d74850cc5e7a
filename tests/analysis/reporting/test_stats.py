"""Run with -s to see the simulated rates."""

import numpy as np
import pytest
from scipy import stats as scipy_stats

from sage_bench.analysis.reporting import stats

TRIALS = 1000
# Two standard errors of a rate of 5% over so many trials.
NOISE = 2 * (0.05 * 0.95 / TRIALS) ** 0.5

DESIGNS = {
    "45 lone samples": ([1] * 45, 0),
    "300 lone samples": ([1] * 300, 0),
    "23 pairs, alike": ([2] * 23, 0.8),
    "12 dialogues of 1 to 7, somewhat alike": ([1, 2, 3, 4, 5, 7] * 2, 0.3),
    "12 dialogues of 1 to 7, all alike": ([1, 2, 3, 4, 5, 7] * 2, 1),
    "20 lone samples and 3 dialogues of 10, all alike": ([1] * 20 + [10] * 3, 1),
    "100 dialogues of 4, alike": ([4] * 100, 0.6),
}


def clustered_draws(rng, sizes, alike, rate):
    """A cluster's samples share one outcome with the probability `alike`."""
    clusters = np.repeat(np.arange(len(sizes)), sizes)
    shared = (rng.random(len(sizes)) < alike)[clusters]
    return np.where(shared, rng.random(len(sizes))[clusters], rng.random(len(clusters))) < rate, list(
        clusters
    )


def coverage(draw, truth):
    intervals = [stats.proportion(*draw()) for _ in range(TRIALS)]
    return np.mean([each.low <= truth <= each.high for each in intervals])


@pytest.mark.parametrize("design", DESIGNS)
def test_intervals_cover_at_their_stated_rate(design):
    rng = np.random.default_rng(0)
    rates = (0.02, 0.35, 0.5, 0.9, 0.995)
    covered = [coverage(lambda p=p: clustered_draws(rng, *DESIGNS[design], p), p) for p in rates]
    print(design, dict(zip(rates, map(float, covered), strict=True)))
    assert min(covered) >= 0.95 - NOISE


def test_with_many_clusters_an_interval_does_not_cover_by_being_wide():
    rng = np.random.default_rng(0)
    assert 0.95 - NOISE <= coverage(lambda: clustered_draws(rng, [4] * 100, 0.2, 0.5), 0.5) <= 0.975


def test_the_simulation_catches_an_interval_that_ignores_clusters():
    rng = np.random.default_rng(0)
    assert coverage(lambda: (clustered_draws(rng, [4] * 100, 0.6, 0.5)[0], range(400)), 0.5) < 0.85


@pytest.mark.parametrize("chances", [(0.3, 0.3, 0.4), (0.02, 0.9, 0.08), (0.03, 0.1, 0.87), (0, 0.95, 0.05)])
def test_intervals_of_graded_scores_cover(chances):
    rng, grades = np.random.default_rng(1), np.array([0, 0.5, 1])
    covered = coverage(lambda: (rng.choice(grades, 45, p=chances), range(45)), grades @ chances)
    print(chances, covered)
    assert covered >= 0.95 - NOISE


@pytest.mark.parametrize("hits", [0, 1, 20, 44, 45])
def test_lone_samples_get_the_exact_binomial_interval(hits):
    exact = scipy_stats.binomtest(hits, 45).proportion_ci()
    assert stats.proportion(np.arange(45) < hits, range(45)) == pytest.approx((hits / 45, *exact))


def test_a_perfect_score_on_pairs_counts_each_pair_once():
    assert stats.proportion([1] * 40, [n // 2 for n in range(40)]) == stats.proportion([1] * 20, range(20))


def test_an_amount_has_students_interval():
    tokens = [90, 120, 150, 95, 300]
    expected = scipy_stats.ttest_1samp(tokens, 0).confidence_interval()
    assert stats.amount(tokens, range(5)) == pytest.approx((151, *expected))


def test_the_paired_test_is_mcnemars_and_counts_a_cluster_once():
    differences = [1] * 8 + [0] * 30
    assert stats.paired_p(differences, range(38)) == pytest.approx(2 / 2**8)
    assert stats.paired_p(differences, [n // 4 for n in range(38)]) == pytest.approx(2 / 2**2)
    assert stats.paired_p([0.5, 1, 0.25], range(3)) == pytest.approx(2 / 2**3)
    assert stats.paired_p([0, 0], range(2)) == 1


def test_equal_methods_are_told_apart_no_more_often_than_stated():
    rng, alarms = np.random.default_rng(2), 0
    for _ in range(TRIALS):
        (first, clusters), (second, _) = (clustered_draws(rng, [1, 3, 5] * 15, 0.7, 0.6) for _ in range(2))
        alarms += stats.paired_p(first.astype(float) - second, clusters) < stats.ALPHA
    print("false alarms", alarms / TRIALS)
    assert 0.02 < alarms / TRIALS <= 0.05 + NOISE


def test_holms_adjustment():
    assert stats.holm([0.04, 0.01, 0.03, 0.6]) == pytest.approx([0.09, 0.04, 0.09, 0.6])
