import numpy as np
import pandas as pd
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st
from scipy.signal import find_peaks

from asd_core.audio.sound import resample
from asd_core.features import loudness
from asd_core.features.decay import mean_decay_s
from asd_core.features.roughness import peak_roughness, spectral_peaks
from asd_core.features.timbre import FEATURES, as_hz, timbre_frames, whole_timbre
from asd_core.features.timbre_words import timbre_words

RATE = 16_000
TIME = np.arange(3 * RATE) / RATE


def tone(hz):
    return np.sin(2 * np.pi * hz * TIME).astype(np.float32)


def noise(seed=0, size=TIME.size):
    return np.random.default_rng(seed).standard_normal(size).astype(np.float32)


def named(samples, rate=RATE):
    return dict(zip(FEATURES, timbre_frames(samples, rate).mean(axis=1), strict=True))


@pytest.fixture(scope="module")
def ours_and_theirs(data):
    theirs = pd.read_csv(data / "timbre_reference.csv")
    clips = (soundfile.read(data / name, dtype="float32")[0][:, 0] for name in theirs["file"])
    return pd.DataFrame([whole_timbre(clip, RATE) for clip in clips], columns=FEATURES), theirs


@pytest.mark.parametrize("feature", FEATURES[:5])
def test_ranks_and_scale_agree_with_timbral_models(ours_and_theirs, feature):
    ours, theirs = (table[feature] for table in ours_and_theirs)
    assert ours.corr(theirs, method="spearman") >= (0.85 if feature == "depth" else 0.95)
    assert (ours - theirs).abs().mean() < 2
    assert ours.std() == pytest.approx(theirs.std(), rel=0.15)


def test_a_kilohertz_tone_of_40_db_is_about_one_sone():
    hz = np.array([1000.0])
    pattern = loudness.specific_loudness(loudness.third_octave_filters(hz) * 10 ** (-60 / 10))
    assert pattern.sum() / 10 == pytest.approx(1, abs=0.1)
    assert loudness.BARK[pattern.argmax()] == pytest.approx(8.5, abs=0.6)


def test_a_full_scale_kilohertz_tone_is_minus_three_lufs_and_pauses_do_not_count():
    power = 0.5 * loudness.k_weighting(np.full(100, 997.0))
    assert loudness.integrated_lufs(power, hop_s=0.4) == pytest.approx(-3.01, abs=0.1)
    assert loudness.integrated_lufs(np.pad(power, 100), hop_s=0.4) == pytest.approx(-3.01, abs=0.1)


def test_roughness_of_one_pair_of_peaks_follows_the_formula_and_stays_in_its_frame():
    spectra, hz = np.zeros((3, 200), np.float32), 10.0 * np.arange(200)
    spectra[0, [100, 104]] = 4, 2
    spectra[1, 106] = spectra[2, 110] = 3
    x = 40 * 0.24 / (0.0207 * 1000 + 18.96)
    expected = 8**0.1 * (8 / 6) ** 3.11 / 2 * (np.exp(-3.51 * x) - np.exp(-5.75 * x))
    assert peak_roughness(spectra, hz) == pytest.approx([expected, 0, 0], rel=1e-4)


def test_decay_is_the_time_to_fall_40_db():
    strikes = noise() * 10 ** (-(((TIME - 0.4) % 1) / 0.2) * 40 / 20)
    assert mean_decay_s(strikes.astype(np.float32), RATE) == pytest.approx(0.2, abs=0.03)


def test_each_feature_moves_the_way_that_its_name_says():
    low, high = named(tone(80) + 0.01 * noise()), named(tone(5000) + 0.01 * noise())
    for feature in ("boominess", "depth"):
        assert low[feature] > high[feature] + 20
    for feature in ("brightness", "sharpness"):
        assert high[feature] > low[feature] + 20
    beating, apart = named(tone(1000) + tone(1070)), named(tone(1000) + tone(3000))
    assert beating["roughness"] > apart["roughness"] + 20
    assert named(tone(1000) * (1 + 0.5 * tone(20)))["shimmer"] > named(tone(1000))["shimmer"] + 20


def test_predominant_frequency_follows_a_change_of_pitch():
    stepped = np.where(TIME < 1.5, tone(440), tone(660)) + 0.1 * noise()
    hz = as_hz(timbre_frames(stepped, RATE)[-1])
    assert hz[:8] == pytest.approx(440, rel=0.01)
    assert hz[-8:] == pytest.approx(660, rel=0.01)


def test_ten_seconds_give_the_papers_77_frames_at_any_rate():
    for rate in (8000, 16_000, 44_100):
        assert timbre_frames(noise(size=10 * rate), rate).shape == (7, 77)


@pytest.mark.parametrize("rate", [22_050, 44_100, 96_000])
def test_the_sample_rate_hardly_matters(data, rate):
    clip = soundfile.read(data / "mimii/pump/id_00/normal/00000000.flac", dtype="float32")[0][:, 0]
    clip = resample(resample(clip, RATE, 12_000), 12_000, RATE)
    assert named(resample(clip, RATE, rate), rate) == pytest.approx(named(clip), abs=1)


@given(st.floats(-150, 150))
def test_the_level_does_not_matter(decibels):
    sound = noise(size=RATE // 2)
    assert named(sound * 10 ** (decibels / 20)) == pytest.approx(named(sound), abs=0.02)


@pytest.mark.filterwarnings("error")
@given(
    st.sampled_from([1000, 8000, 11_025, 25_600, 48_000, 192_000]),
    st.floats(0.5, 0.9),
    st.sampled_from(["silence", "constant", "one click", "half silent", "noise"]),
)
def test_any_sound_gives_finite_values(rate, seconds, kind):
    sound = noise(size=round(rate * seconds))
    place = np.arange(len(sound))
    sound = {
        "silence": 0 * sound,
        "constant": 0 * sound + 1,
        "one click": (place == 300).astype(np.float32),
        "half silent": sound * (place > 0.7 * len(sound)),
        "noise": sound,
    }[kind]
    assert np.isfinite(timbre_frames(sound, rate)).all()
    assert np.isfinite(whole_timbre(sound, rate)).all()


def test_words_name_a_large_difference_and_no_other():
    def hum(seed, hiss):
        return timbre_frames(tone(200) + hiss * noise(seed), RATE)

    healthy = [hum(seed, 0.2) for seed in range(5)]
    assert timbre_words(hum(9, 0.2), healthy) == []
    assert timbre_words(hum(9, 0.205), healthy) == []
    assert {"brighter", "sharper"} <= set(timbre_words(hum(9, 0.6), healthy))
    assert "duller" in timbre_words(hum(9, 0.05), healthy)


@pytest.mark.parametrize("smoothing", [1, 5, 60])
def test_spectral_peaks_are_scipys(smoothing):
    spectrum = np.abs(np.convolve(noise(size=9000), np.hanning(smoothing + 2), "same"))
    spectra, prominence = spectrum.reshape(30, -1), 0.5 * spectrum.std()
    joined = np.pad(spectra / prominence, [(0, 0), (0, 1)])
    expected, _ = find_peaks(joined.ravel(), height=1, prominence=1, wlen=41)
    found = np.ravel_multi_index(spectral_peaks(spectra, prominence), joined.shape)
    assert len(expected) > 30
    np.testing.assert_array_equal(found, expected)
