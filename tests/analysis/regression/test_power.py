"""`pytest tests/analysis/regression/test_power.py -s` prints the simulated power."""

import numpy as np
import pytest

from sage_bench.analysis.regression.power import Sensitivity
from sage_bench.analysis.reporting.stats import ALPHA, paired_p

TRIALS = 600


def simulated(sizes, drop, churn, together=True):
    """The share of trials in which the test that `compare` uses shows the drop."""
    random, clusters = np.random.default_rng(0), np.repeat(np.arange(len(sizes)), sizes).tolist()
    shape = (TRIALS, len(sizes) if together else len(clusters))
    draws = random.choice([-1, 1, 0], shape, p=[churn + drop, churn, 1 - drop - 2 * churn])
    trials = np.repeat(draws, sizes, axis=1) if together else draws
    sums = np.sort([np.bincount(clusters, each) for each in trials])
    distinct, counts = np.unique(sums, axis=0, return_counts=True)
    shown = [each.sum() < 0 and paired_p(each, range(len(sizes))) < ALPHA for each in distinct]
    return np.average(shown, weights=counts)


def stated(sizes, churn):
    clusters = np.repeat(np.arange(len(sizes)), sizes).tolist()
    return Sensitivity(Sensitivity.of([0] * len(clusters), clusters, ALPHA).size, churn).smallest_drop()


@pytest.mark.parametrize(
    ("sizes", "churn"), [([1] * 30, 0), ([1] * 160, 0), ([1] * 300, 0.05), ([3] * 60, 0.03)]
)
def test_the_stated_drop_shows_in_four_tries_of_five(sizes, churn):
    drop = stated(sizes, churn)
    power = simulated(sizes, drop, churn)
    print(f"{sum(sizes)} samples in {len(sizes)} clusters, churn {churn}: drop {drop}, power {power:.3f}")
    assert power == pytest.approx(0.8, abs=0.05)


@pytest.mark.parametrize(("sizes", "together"), [([1, 2, 5] * 40, True), ([3] * 60, False)])
def test_the_statement_is_cautious_for_uneven_or_loose_clusters(sizes, together):
    drop = stated(sizes, 0.03)
    power = simulated(sizes, drop, 0.03, together)
    print(f"{sum(sizes)} samples, flipping together {together}: drop {drop}, power {power:.3f}")
    assert power > 0.77


def test_the_samples_needed():
    assert Sensitivity(5, 0).smallest_drop() is None  # Five losses of five have p = 0.0625.
    assert Sensitivity(6, 0).power(1) == 1
    assert Sensitivity(10, 0).growth_for(0.05) == pytest.approx(15.7, abs=0.15)
    assert Sensitivity(10, 0.2).growth_for(0.001) is None


def test_churn_is_the_rarer_way():
    assert Sensitivity.of([-1, -1, 1, 0], "aabc", ALPHA) == Sensitivity(16 / 6, 0.25)
