import numpy as np
import pytest
import scipy.signal
from hypothesis import given
from hypothesis import strategies as st

from asd_core.audio.sound import resample
from asd_core.features.spectra import istft, power_spectrogram, stft
from asd_core.features.views import (
    LEVEL_VIEWS,
    ViewRecipe,
    compute_views,
    find_cliff,
    view_frequencies,
)

RATE, RECIPE = 16_000, ViewRecipe()
TIME = np.arange(4 * RATE) / RATE
NOISE = (0.01 * np.random.default_rng(0).standard_normal(len(TIME))).astype(np.float32)
HZ = view_frequencies(RATE, RECIPE)
RATES = ("rhythm", "pulses")


def views(samples, rate=RATE):
    return compute_views(samples.astype(np.float32), rate, RECIPE)


def test_power_matches_welchs_method_and_sums_to_the_mean_square():
    ours = power_spectrogram(NOISE, size=1024, hop=512).mean(axis=1)
    density = scipy.signal.welch(NOISE, RATE, nperseg=1024, detrend=False)[1]
    np.testing.assert_allclose(ours[1:-1], density[1:-1] * RATE / 1024, rtol=1e-3)
    assert ours.sum() == pytest.approx(1e-4, rel=0.02)


@given(st.integers(300, 3000), st.sampled_from([64, 128]))
def test_istft_undoes_stft(length, hop):
    spectra = stft(NOISE[:length], size=256, hop=hop // 2, centre=True)
    np.testing.assert_allclose(
        istft(spectra, hop=hop // 2, length=length), NOISE[:length], atol=1e-6
    )


def test_gain_moves_levels_and_leaves_tones_and_rhythm():
    quiet, loud = views(NOISE), views(10 * NOISE)
    for name in quiet:
        np.testing.assert_allclose(loud[name] - quiet[name], 20 * (name in LEVEL_VIEWS), atol=0.01)


def test_each_view_shows_its_own_kind_of_change():
    plain = views(NOISE)
    tone = views(NOISE + 0.01 * np.sin(2 * np.pi * 3000 * TIME))
    assert HZ["tones"][tone["tones"].argmax()] == 3000
    click = views(NOISE + 2 * (TIME == 2))
    assert (click["impacts"] - plain["impacts"]).min() > 15
    assert np.abs(click["steady"] - plain["steady"]).max() < 0.3
    swelling = views(NOISE * (1 + 0.5 * np.sin(2 * np.pi * 7 * TIME)))
    by_rate = (swelling["rhythm"] - plain["rhythm"]).reshape(7, -1).mean(axis=0)
    assert (
        RECIPE.rhythm_edges_hz[by_rate.argmax()] < 7 < RECIPE.rhythm_edges_hz[by_rate.argmax() + 1]
    )


def test_one_exact_rate_stands_out_where_its_half_octave_hardly_moves():
    plain, pulsing = views(NOISE), views(NOISE * (1 + 0.1 * np.sin(2 * np.pi * 107 * TIME)))
    by_rate = {name: (pulsing[name] - plain[name]).reshape(7, -1).mean(axis=0) for name in RATES}
    assert RECIPE.rhythm_edges_hz[by_rate["pulses"].argmax()] == pytest.approx(90.5, abs=0.1)
    assert by_rate["pulses"].max() > 2 * by_rate["rhythm"].max() > 0


def test_a_resonance_is_no_cliff():
    resonance = 30 * (np.abs(HZ["fine"] - 6000) < 60)
    assert find_cliff(views(NOISE)["fine"] + resonance, HZ["fine"]) is None


def test_the_cliff_is_found_where_there_is_one():
    assert find_cliff(views(NOISE)["fine"], HZ["fine"]) is None
    narrow = resample(resample(NOISE, RATE, 8000), 8000, RATE)
    assert find_cliff(views(narrow)["fine"], HZ["fine"]) == pytest.approx(3900, abs=150)


@pytest.mark.parametrize("rate", [1000, 2000, 8000, 11_025, 25_600, 44_100, 192_000])
@pytest.mark.parametrize("gain", [0, 1])
def test_half_a_second_at_any_rate_gives_finite_views(rate, gain):
    found = views(gain * np.resize(NOISE, rate // 2), rate)
    for name, hz in view_frequencies(rate, RECIPE).items():
        assert found[name].shape == hz.shape
        assert np.isfinite(found[name]).all()
