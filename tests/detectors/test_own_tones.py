import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import asd_core
from asd_core.features.own_tones import OwnToneRecipe, OwnTones, find_own_tones
from asd_core.features.views import prominence
from benchmarks.sets import load_set

RECIPE = OwnToneRecipe()


def found(levels_by_place, windows=6):
    fine = np.zeros((windows, 400))
    for place, levels in levels_by_place.items():
        fine[:, place] = levels
    tones = np.stack([prominence(row, bins=31) for row in fine])
    return fine, dict(zip(*find_own_tones(fine, tones, windows, RECIPE), strict=True))


def test_a_steady_tone_outweighs_one_that_wanders_and_a_passing_one_is_none():
    _, weights = found({50: 12, 150: [6, 18, 6, 18, 12, 12], 250: [20, 20, 0, 0, 0, 0]})
    assert weights == pytest.approx({50: (10 / 0.3) ** 2, 150: (6 / 4.3) ** 2})


def test_the_distance_is_to_the_nearest_level_that_is_not_barred():
    fine, weights = found({50: [10, 10, 10, 14, 14, 20]})
    tones = OwnTones(np.array([*weights]), np.array([*weights.values()]), fine, RECIPE)
    new = np.zeros((2, 400))
    new[:, 51] = 19
    barred = np.array([[False] * 6, [False] * 5 + [True]])
    np.testing.assert_allclose(tones.distances(new, barred), [[1, 0], [5, 0]])
    assert list(tones.weights_below(50)) == [0, RECIPE.no_tone_weight]


@given(st.integers(0, 1000), st.integers(2, 30), st.floats(0, 30))
def test_any_spectra_give_finite_weights(seed, windows, spread_db):
    fine = np.random.default_rng(seed).normal(-60, spread_db, (windows, 200))
    tones = np.stack([prominence(row, bins=31) for row in fine])
    places, weights = find_own_tones(fine, tones, 1 + windows // 2, RECIPE)
    assert len(places) == len(weights) <= RECIPE.most_own_tones
    assert np.isfinite(weights).all()


def test_a_real_sliders_fault_is_heard_in_its_tones_through_louder_noise(data):
    slider = next(m for m in load_set("mimii", data) if m.name == "slider id_02")
    split = slider.halves()[0]
    model = asd_core.train([clip.training for clip in split.train])
    assert "anomalous" not in set(model.score([clip.source for clip in split.test]).verdict)
    assert set(model.score([clip.source for clip in slider.faulty]).verdict) == {"anomalous"}
    assert model.explain(slider.faulty[0].source).changes[0].tone_hz == pytest.approx(2480, abs=4)
