import numpy as np
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st

import asd_core
from asd_core.audio.decode import read_audio
from asd_core.audio.sources import find_sources
from asd_core.filters.auto import choose_filter
from asd_core.filters.base import FilterData
from asd_core.filters.measures import rms, si_sdr
from asd_core.filters.spatial import Spatial, SpatialSettings
from asd_core.part import Setup
from asd_core.progress import silent
from asd_core.synthetic.room import at_microphones

RATE = 16_000


def white(seed, seconds=2):
    return np.random.default_rng(seed).standard_normal(seconds * RATE).astype(np.float32)


def arriving(sound, delays, gains=1.0):
    return np.stack([np.roll(sound, delay) for delay in delays]) * np.float32(gains).reshape(-1, 1)


def fitted(windows, **settings):
    made = Spatial(SpatialSettings(**settings), Setup(RATE, 2))
    made.fit(FilterData(windows), silent)
    return made


@pytest.fixture(scope="module")
def array():
    """A machine that stays put, and a noise that comes from one of two places in each clip."""
    places = ([0, -5, 9, -12], [0, 11, -7, 3])
    machines = [arriving(white(seed), [0, 2, 4, 6]) for seed in range(7)]
    clips = [m + 2 * arriving(white(50 + i), places[i % 2]) for i, m in enumerate(machines)]
    return fitted(clips[:6]), clips[6], machines[6]


def test_the_beam_turns_noise_down_and_keeps_the_machine_as_microphone_0_hears_it(array):
    spatial, clip, machine = array
    assert si_sdr(spatial.apply(clip), machine[0]) - si_sdr(clip[0], machine[0]) > 10
    assert rms(spatial.apply(machine) - machine[0]) < 0.15 * rms(machine[0])


def test_a_new_sound_from_the_machine_passes_the_beam(array):
    spatial, clip, _ = array
    fault = arriving(np.sin(2 * np.pi * 3000 * np.arange(2 * RATE) / RATE), [0, 2, 4, 6])
    added = spatial.apply(clip + fault) - spatial.apply(clip)
    assert rms(added - fault[0]) < 0.1 * rms(fault[0])


@given(length=st.integers(1, 12_000))
def test_any_length_is_filtered_as_if_silence_followed(array, length):
    spatial, clip, _ = array
    longer = spatial.apply(np.pad(clip[:, :length], [(0, 0), (0, 5000)]))
    np.testing.assert_allclose(spatial.apply(clip[:, :length]), longer[:length], atol=1e-4)


def test_a_far_microphone_is_recognised_and_cancels_the_noise_in_the_near_one():
    machines = [arriving(white(seed), [0, 30], [1, 0.1]) for seed in range(6)]
    levels = (0.2, 2, 2, 3, 1, 2)
    clips = [
        m + k * arriving(white(50 + i), [0, -9])
        for i, (m, k) in enumerate(zip(machines, levels, strict=True))
    ]
    spatial = fitted(clips[:5])
    assert spatial.notes["microphones"] == "near-far"
    assert (
        si_sdr(spatial.apply(clips[5]), machines[5][0]) - si_sdr(clips[5][0], machines[5][0]) > 12
    )


def test_a_far_microphone_does_not_cancel_the_machine_in_a_quiet_room():
    clips = [arriving(white(seed), [0, 30], [1, 0.1]) for seed in range(4)]
    assert rms(fitted(clips[:3]).apply(clips[3])) > 0.8 * rms(clips[3][0])


def test_the_wrong_number_of_microphones_is_named(array):
    with pytest.raises(asd_core.AsdError, match="two or more microphones"):
        fitted([white(0)[None]] * 3)
    with pytest.raises(asd_core.AsdError, match="needs 4 microphones"):
        array[0].apply(array[1][:2])


@pytest.mark.parametrize("microphones", [2, 4])
@pytest.mark.parametrize(("moves", "expected"), [(0, "spatial"), (1, "none")])
def test_auto_wants_microphones_that_stay_in_place(microphones, moves, expected):
    clips = [
        at_microphones(white(seed), RATE, microphones=microphones, place=moves * seed)
        for seed in range(5)
    ]
    assert choose_filter(clips, RATE)[0] == expected


@pytest.mark.parametrize("gains", [[1], [1, 1], [1, -0.5]])
def test_auto_finds_nothing_to_aim_in_one_signal(gains):
    clips = [arriving(white(seed), [0] * len(gains), gains) for seed in range(5)]
    assert choose_filter(clips, RATE)[0] == "none"


def test_auto_tells_a_real_fixed_array_from_one_turned_between_clips(data):
    files = sorted((data / "mimii/pump/id_02/normal").iterdir())[:4]
    clips = [soundfile.read(file, dtype="float32")[0].T for file in files]
    assert choose_filter(clips, RATE)[0] == "spatial"
    name, reason = choose_filter([np.roll(c, i, axis=0) for i, c in enumerate(clips)], RATE)
    assert name == "none"
    assert "moved" in reason


def test_by_default_a_fault_that_only_the_unfiltered_sound_shows_is_flagged(data, write):
    sounds = [
        read_audio(s).resampled(RATE).samples[0] for s in find_sources(data / "gear/normal")[::6]
    ]
    *training, healthy = (at_microphones(sound, RATE, microphones=2, place=0) for sound in sounds)
    model = asd_core.train([write(f"{i}.wav", clip) for i, clip in enumerate(training)])
    spatial = model.branches[-1].filter
    assert spatial.name == "spatial"
    # Noise from where the beam is deaf: what two microphones pass of it cancels exactly.
    taps = spatial.state()["taps"]
    hiss = white(0) * (np.arange(2 * RATE) % 4000 > 2000) * np.hanning(2 * RATE)
    fault = np.zeros_like(healthy)
    fault[:2] = np.convolve(hiss, taps[1], "same"), -np.convolve(hiss, taps[0], "same")
    faulty = healthy + fault * (rms(healthy[0]) / rms(fault[0]))
    assert rms(spatial.apply(faulty) - spatial.apply(healthy)) < 0.02 * rms(healthy[0])
    verdicts = model.score([write("healthy.wav", healthy), write("faulty.wav", faulty)])["verdict"]
    assert verdicts[0] != "anomalous"
    assert verdicts[1] == "anomalous"
