import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from asd_core.audio import decode
from asd_core.audio.patch import cover
from asd_core.audio.sound import Audio
from asd_core.audio.sources import Source
from asd_core.audio.windows import Intake, WindowReader, inspect

RATE = 8000


def noise(seconds, seed=0):
    samples = np.random.default_rng(seed).standard_normal(round(seconds * RATE))
    return (0.05 * samples).astype(np.float32)


def source(samples):
    return Source("a.wav", Audio(np.asarray(samples), RATE).encoded())


@given(st.floats(0.5, 9), st.integers(500, 40_000))
def test_windows_cover_the_recording_whatever_the_blocks(seconds, block):
    samples = noise(seconds)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(decode, "BLOCK_VALUES", block)
        windows = list(WindowReader(source(samples), Intake(RATE, 2.0)))
    end = 0
    for window in windows:
        start = round(window.start_s * RATE)
        assert start <= end
        end = start + min(2 * RATE, len(samples))
        expected = samples[start:end]
        np.testing.assert_allclose(window.mono, expected - expected.mean(), atol=1e-6)
    assert len(samples) - end <= 0.12 * RATE


@pytest.mark.parametrize(
    ("rows", "live"),
    [
        ([1, -1], (0,)),
        ([1, 1], (0,)),
        ([0, 1], (1,)),
        (["hiss", 1], (1,)),
        ([1, "other"], (0, 1)),
    ],
)
def test_dead_and_copied_channels_are_passed_over_and_nothing_cancels(rows, live):
    named = {"hiss": noise(1, seed=1) / 1000, "other": noise(1, seed=2)}
    quality = inspect(source([named[r] if r in named else r * noise(1) for r in rows]))
    assert (quality.live_channels, quality.channel) == (live, live[0])
    assert quality.level_dbfs == pytest.approx(20 * np.log10(0.05), abs=0.2)


def test_clipping_is_named_at_any_level_but_loud_floats_and_tones_are_not():
    assert "clipped" in inspect(source(noise(1).clip(-0.1, 0.1) / 3)).problems[0]
    assert inspect(source(100 * noise(1))).problems == []
    assert inspect(source(np.sin(np.arange(RATE) * np.pi / 4))).problems == []


def test_a_dropout_is_named_and_covered():
    samples = noise(2)
    samples[8000:9600] = 0
    reader = WindowReader(source(samples))
    (window,) = reader
    assert reader.quality.dropouts == [(1.0, 1.2)]
    assert window.heard_s == pytest.approx(1.8)
    assert window.mono[8000:9600].std() == pytest.approx(0.05, rel=0.1)


def test_covering_a_gap_in_a_tone_restores_the_tone():
    tone = np.sin(np.arange(2 * RATE) * 0.3217, dtype=np.float32)[None]
    unwanted = np.zeros(2 * RATE, bool)
    unwanted[3000:4500] = True
    np.testing.assert_allclose(cover(tone + 9 * unwanted, unwanted, RATE), tone, atol=0.12)


@given(st.lists(st.tuples(st.floats(0.6, 3), st.floats(0, 2)), max_size=5))
def test_nothing_of_an_excluded_stretch_is_left(stretches):
    exclude = [(start, start + length) for start, length in stretches]
    samples = noise(3)
    for start, end in exclude:
        samples[round(start * RATE) : round(end * RATE)] *= 100
    (window,) = WindowReader(source(samples), exclude=exclude)
    assert np.abs(window.mono).max() < 0.35
    assert len(window.mono) == 3 * RATE
