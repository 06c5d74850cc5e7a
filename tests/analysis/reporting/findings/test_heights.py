import math

import numpy as np
import pytest

from sage_bench.analysis.reporting.findings.heights import Tally, has_fallen, height


def family(*rates, size=8, start=1):
    return {level: Tally(rate, size) for level, rate in enumerate(rates, start)}


@pytest.mark.parametrize(
    ("rates", "told"),
    [
        ((1, 1, 0), "2.5"),
        ((1, 0.75, 0.5, 0.5), "3.0"),
        ((1, 0.75, 0), "2.3"),
        ((1, 0.375, 0.875, 0), "3.2"),
        ((0.5, 0), "1.0"),
        ((1,) * 6, "above 6"),
        ((1, 0.875, 0.625), "above 3"),
        ((0.25, 0), "below 1"),
    ],
)
def test_a_height_is_where_the_falling_curve_reaches_a_half_and_never_outside_it(rates, told):
    found = height([family(*rates)])
    assert found.told(found.value) == told and found.low <= found.value <= found.high


def test_bounds_are_open_where_the_data_do_not_close_them():
    assert height([family(1, 0, size=4)]).interval == "[below 1, above 2]"
    assert height([family(*[1] * 6)]).interval == "[above 6, above 6]"
    assert height([family(0, start=3)]).interval == "[below 3, below 3]"
    few, many = (height([family(1, 0.75, 0.25, 0, size=size)]) for size in (8, 800))
    assert few.low < 2 < 2.4 < many.low < 2.5 < many.high < 2.6 < 3 < few.high


def test_a_family_that_fell_still_weighs_on_the_mean_and_one_cut_short_ends_it():
    strong = family(1, 1, 1, 1)
    assert list(height([strong, family(1, 0), family(0)]).curve.values()) == [2 / 3, 1 / 3, 1 / 3, 1 / 3]
    cut_short = height([strong, family(1, 1)])
    assert cut_short.told(cut_short.value) == "above 2"
    assert height([family(1), family(1, start=2)]) is None


def test_a_family_that_errors_stopped_at_a_doubtful_level_has_not_fallen():
    for stopped in (family(1, 0.5), family(1) | {2: Tally(0, 1)}):
        assert list(height([family(1, 1, 1, 1), stopped]).curve) == [1, 2]


def test_the_interval_spans_the_levels_that_were_skipped():
    found = height([family(1, 1, 1, size=800) | family(0, size=800, start=7)])
    assert (found.told(found.value), found.interval) == ("5.0", "[3.5, 6.5]")


def test_one_doubtful_level_is_no_fall():
    assert has_fallen(family(1, 0)) and has_fallen(family(1, 0.5, 0.25))
    assert not any(map(has_fallen, [family(1, 0.25), family(0.25, 0.75), family(1, 0, size=2)]))


def climbed(chance, rates, size, stops):
    tallies = {}
    for level, rate in enumerate(rates, 1):
        tallies[level] = Tally(chance.binomial(size, rate) / size, size)
        if stops and has_fallen(tallies):
            break
    return tallies


@pytest.mark.parametrize(
    ("families", "size", "stops", "slope", "ceiling"),
    [
        (1, 4, False, 1.5, 1),
        (1, 8, True, 0.5, 1),
        (1, 8, True, 4, 1),
        (1, 8, True, 2, 0.7),
        (1, 100, True, 1, 1),
        (5, 4, False, 1.5, 1),
        (5, 8, True, 0.5, 1),
        (5, 8, True, 3, 0.85),
        (5, 100, True, 1, 1),
    ],
)
def test_the_interval_covers_the_true_height(families, size, stops, slope, ceiling):
    chance, levels, trials, covered = np.random.default_rng(0), np.arange(1, 9), 200, 0
    for _ in range(trials):
        middles = chance.uniform(2, 6) + chance.uniform(-1.5, 1.5, (families, 1))
        rates = ceiling / (1 + np.exp(slope * (levels - middles)))
        true = np.interp(-0.5, -rates.mean(0), levels, left=-math.inf, right=math.inf)
        found = height([climbed(chance, each, size, stops) for each in rates])
        # An open bound says only that the height lies beyond the levels that were run.
        covered += min(found.low, max(found.curve)) <= true <= max(found.high, min(found.curve))
    print(f"{families} families of {size}, slope {slope}, ceiling {ceiling}: {covered / trials:.1%}")
    assert covered / trials >= 0.93
