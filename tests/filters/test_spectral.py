import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from asd_core.features.spectra import power_spectrogram
from asd_core.filters.base import FilterData
from asd_core.filters.blocks import in_blocks
from asd_core.filters.measures import rms, si_sdr
from asd_core.filters.spectral import Spectral, SpectralSettings
from asd_core.part import Setup
from asd_core.progress import silent

RATE = 16_000
TIMES = np.arange(3 * RATE) / RATE
MACHINE = sum(np.sin(2 * np.pi * hz * TIMES) for hz in (200, 400, 900)).astype(np.float32)


def noisy(level, seed):
    return MACHINE + np.float32(level * np.random.default_rng(seed).standard_normal(len(TIMES)))


HEALTHY = [noisy(level, seed)[None] for seed, level in enumerate((0.1, 0.1, 0.5, 1, 1.2))]


def fitted(healthy=HEALTHY, **given):
    made = Spectral(SpectralSettings(), Setup(RATE, 3))
    made.fit(FilterData(healthy, **given), silent)
    return made


def gain_db(spectral, clip):
    return si_sdr(spectral.apply(clip[None]), MACHINE) - si_sdr(clip, MACHINE)


def test_si_sdr_ignores_scale_and_knows_its_ratio():
    error = 0.1 * rms(MACHINE) * np.sqrt(2) * np.sin(2 * np.pi * 3000 * TIMES)
    assert si_sdr(7 * (MACHINE + error), MACHINE) == pytest.approx(20, abs=0.01)


def test_noise_that_healthy_clips_had_is_taken_out():
    assert gain_db(fitted(), noisy(1, 9)) > 10


def test_noise_in_every_clip_needs_recordings_of_one_sound_alone():
    always = [noisy(1, seed)[None] for seed in range(4)]
    assert abs(gain_db(fitted(always), noisy(1, 9))) < 0.5
    assert gain_db(fitted(always, clean=[MACHINE]), noisy(1, 9)) > 10
    assert gain_db(fitted(always, noise=[noisy(1, 8) - MACHINE]), noisy(1, 9)) > 8


@pytest.mark.parametrize(
    "fault",
    [
        0.4 * np.sin(2 * np.pi * 3100 * TIMES),
        12 * (TIMES % 1 < 0.5) * np.random.default_rng(1).standard_normal(len(TIMES)),
    ],
    ids=["a tone under the noise's level", "bursts over it"],
)
def test_sound_that_healthy_clips_lack_gets_through(fault):
    spectral, clip = fitted(), noisy(0.5, 9)
    added = spectral.apply((clip + fault)[None]) - spectral.apply(clip[None])
    assert added @ fault / (fault @ fault) > 0.85


def test_finer_spectra_make_the_same_filter_as_the_sound():
    power = np.stack([power_spectrogram(c[0], size=4096, hop=2048).mean(axis=1) for c in HEALTHY])
    made = Spectral(SpectralSettings(), Setup(RATE, 3))
    made.fit_to_spectra(np.fft.rfftfreq(4096, 1 / RATE)[1:1793], power[:, 1:1793])
    assert gain_db(made, noisy(1, 9)) == pytest.approx(gain_db(fitted(), noisy(1, 9)), abs=1)


@given(length=st.integers(1, 5000), level=st.sampled_from([0, 1e-8, 1, 1e4]))
def test_any_length_and_level_comes_out_no_louder(length, level):
    clip = level * noisy(1, 9)[None, :length]
    out = fitted().apply(clip)
    assert out.shape == (length,)
    assert out.dtype == np.float32
    assert rms(out) <= 1.05 * rms(clip) + 1e-9


@given(st.lists(st.integers(0, 900), min_size=1, max_size=8).filter(sum))
def test_blocks_give_what_one_pass_would_however_the_sound_arrives(sizes):
    sound = np.random.default_rng(0).standard_normal((1, sum(sizes)))

    def smooth(samples):
        return np.convolve(samples[0], np.ones(9))[4:-4]

    pieces = np.split(sound, np.cumsum(sizes)[:-1], axis=1)
    joined = np.concatenate(list(in_blocks(smooth, pieces, rate=10)))
    np.testing.assert_allclose(joined, smooth(sound), atol=1e-6)
