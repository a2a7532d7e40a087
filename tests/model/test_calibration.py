from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from asd_core.model.calibration import Calibration


def calibrated(scores, expected_spread=0):
    scores = np.asarray(scores, float)
    return Calibration(scores, len(scores), np.array([10.0]), scores[None], expected_spread)


def test_few_scores_give_the_student_t_prediction_bound():
    # Mean 3, deviation 1.5811, t(0.95, 4) = 2.1318, and 15% for skew.
    expected = 3 + 1.5811 * np.sqrt(1.2) * 2.1318 * 1.15
    assert calibrated([1, 2, 3, 4, 5]).threshold(0.05) == pytest.approx(expected, abs=0.01)


def test_an_expected_spread_counts_as_four_more_recordings():
    # Variance (4 * 2.5 + 4 * 9) / 8, and t(0.95, 8) = 1.8595.
    expected = 3 + np.sqrt(5.75 * 1.2) * 1.8595 * 1.15
    assert calibrated([1, 2, 3, 4, 5], 3).threshold(0.05) == pytest.approx(expected, abs=0.01)
    assert calibrated([1, 1, 1, 1, 1], 1).threshold(0.05) > 2.5


@pytest.mark.parametrize(
    ("count", "shape"),
    [
        (5, "normal"),
        (5, "gumbel"),
        (12, "gumbel"),
        (30, "normal"),
        (50, "gumbel"),
        (400, "exponential"),
    ],
)
def test_new_scores_pass_the_threshold_at_about_the_stated_rate(count, shape):
    draw = getattr(np.random.default_rng(0), shape)
    passed = [draw(size=500) > calibrated(draw(size=count)).threshold(0.05) for _ in range(300)]
    assert np.mean(passed) == pytest.approx(0.05, abs=0.025 if count < 19 else 0.012)


@pytest.mark.parametrize("windows", [6, 360])
def test_the_worst_of_many_windows_passes_no_more_often_than_one(windows):
    rng = np.random.default_rng(0)
    calibration = calibrated(rng.gumbel(size=4000))
    worst = rng.gumbel(size=(600, windows)).max(axis=1)
    passed = worst - calibration.allowance_for(windows) > calibration.threshold(0.05)
    assert 0.02 < np.mean(passed) < 0.08


def with_prior(scores, sittings):
    return replace(calibrated(scores), prior=np.array([2.0, 2.0]), sittings=sittings)


def test_one_sitting_leaves_the_threshold_to_the_prior_and_more_sittings_take_over():
    steady = np.random.default_rng(0).normal(0, 0.5, 100)
    thresholds = [with_prior(steady, count).threshold(0.05) for count in (1, 3, 11, 100)]
    assert thresholds[0] == pytest.approx(2 + 2 * np.log(19))
    assert thresholds == sorted(thresholds, reverse=True)
    assert thresholds[2] == pytest.approx((thresholds[0] + 0.85) / 2, abs=0.1)
    assert thresholds[3] == pytest.approx(0.85, abs=0.2)


def test_even_one_sitting_can_show_that_a_machine_is_restless():
    restless = np.random.default_rng(0).normal(10, 4, 100)
    assert with_prior(restless, 1).threshold(0.05) == pytest.approx(17, abs=1)


@given(st.lists(st.floats(-50, 50), min_size=3, max_size=60), st.integers(1, 60))
def test_a_rarer_rate_never_has_a_lower_threshold(scores, sittings):
    for calibration in (calibrated(scores), with_prior(scores, sittings)):
        thresholds = [calibration.threshold(rate) for rate in (0.2, 0.05, 0.01, 0.001)]
        assert np.diff(thresholds).min() >= -1e-9
