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
    passed = [calibration.of_many(each, windows) > calibration.threshold(0.05) for each in worst]
    assert 0.02 < np.mean(passed) < 0.08


@given(
    st.lists(st.floats(-50, 50), min_size=3, max_size=60),
    st.floats(-1e3, 1e3),
    st.floats(0.01, 1e3),
    st.floats(1, 9000),
)
def test_order_is_kept(scores, score, step, windows):
    calibration = calibrated(scores)
    assert calibration.threshold(0.01) >= calibration.threshold(0.05) >= calibration.threshold(0.2)
    assert calibration.of_many(score + step, windows) >= calibration.of_many(score, windows) - 1e-6
    assert calibration.of_many(score, windows) <= score + 1e-6
