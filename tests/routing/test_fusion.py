import numpy as np
import pytest

from sage_bench.routing.router.fusion import fit_weights


def cases(true_weights, count):
    """Requests whose right tool is drawn from the softmax that these weights give."""
    draw = np.random.default_rng(0)
    for _ in range(count):
        signals = {name: draw.standard_normal(30) for name in true_weights}
        odds = np.exp(sum(weight * signals[name] for name, weight in true_weights.items()))
        yield signals, [draw.choice(30, p=odds / odds.sum())]


def test_the_weights_that_made_the_labels_are_recovered():
    truth = {"strong": 1.5, "weak": 0.5, "noise": 0}
    assert fit_weights(cases(truth, 1500), {"noise": 1}) == pytest.approx(truth, abs=0.1)


def test_a_signal_that_points_away_gets_no_negative_weight():
    assert fit_weights(cases({"good": 1, "contrary": -1}, 200), {})["contrary"] == 0


def test_one_request_hardly_moves_the_weights_and_none_leaves_them():
    assert fit_weights(cases({"a": 0, "b": 3}, 1), {"a": 1}) == pytest.approx({"a": 1, "b": 0}, abs=0.3)
    assert fit_weights([], {"a": 1}) == {"a": 1}
