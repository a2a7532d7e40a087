"""What holds for every detector and filter, on synthetic sound. TabPFN is tested apart."""

from functools import cache

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import asd_core
from asd_core.api import model_from_bytes
from asd_core.audio.sound import Audio
from asd_core.audio.sources import Source
from asd_core.detectors.registry import detector_class, detector_names
from asd_core.model.file import model_bytes
from asd_core.settings import declared_settings
from asd_core.synthetic.machines import machine_sound
from asd_core.synthetic.room import at_microphones, hall_noise

RATE = 16_000
KINDS = [
    *((name, "none") for name in detector_names() if not detector_class(name).needs.weights),
    *(("bands", name) for name in ("spatial", "spectral", "correlation")),
]
pytestmark = pytest.mark.parametrize("kind", KINDS, ids="+".join)


def sound(seed, kind, seconds=1):
    """On the 16-bit grid, so that every lossless format holds it exactly."""
    options = {"seed": seed, "rate": RATE, "duration_s": seconds}
    machine, hall = machine_sound("pump", **options), hall_noise(**options)
    hall *= 0.3 * machine.std() / hall.std()
    heard = sum(
        at_microphones(each, RATE, microphones=4, place=place)
        for each, place in ((machine, 0), (hall, seed + 1))
    )
    return np.round(heard[: 4 if "spatial" in kind else 1] * 2**17) / 2**15


def clip(samples, rate=RATE, *format):
    return Source("clip", Audio(samples.astype(np.float32), rate).encoded(*format))


def with_hiss(samples):
    return samples + 2 * samples.std() * np.random.default_rng(0).standard_normal(samples.shape)


@cache
def trained(kind):
    detector, filter = kind
    is_neural = "most_steps" in declared_settings(detector_class(detector).Settings)
    return asd_core.train(
        [clip(sound(seed, kind)) for seed in range(30)],
        detector,
        filter,
        clean=[clip(machine_sound("pump", seed=seed, duration_s=1)) for seed in range(50, 54)]
        * (filter == "correlation"),
        faults=[clip(with_hiss(sound(seed, kind))) for seed in range(60, 64)],
        settings={"most_steps": 30} if is_neural else {},
        filter_settings={"steps": 8} if filter == "correlation" else {},
    )


@cache
def usual(kind):
    """The new healthy sound that is most typical."""
    sounds = [sound(seed, kind) for seed in range(40, 45)]
    return sounds[trained(kind).score([clip(each) for each in sounds]).score.argmin()]


def test_one_sound_has_one_score_in_any_lossless_format(kind):
    formats = [("WAV", "PCM_16"), ("WAV", "FLOAT"), ("WAVEX", "PCM_24"), ("RF64", "PCM_32")]
    formats += [("AIFF", "PCM_16"), ("FLAC", "PCM_24")]
    table = trained(kind).score([clip(usual(kind), RATE, *each) for each in formats])
    assert table.score.nunique() == 1


def test_one_sound_has_one_verdict_at_any_higher_rate(kind):
    rates = (RATE, 25_600, 44_100, 48_000, 51_200, 96_000, 192_000)
    for samples, verdict in ((usual(kind), "normal"), (with_hiss(usual(kind)), "anomalous")):
        audio = Audio(samples.astype(np.float32), RATE)
        table = trained(kind).score([clip(audio.resampled(rate).samples, rate) for rate in rates])
        assert set(table.verdict) == {verdict}


def test_what_is_not_the_machine_is_never_a_fault(kind):
    samples = usual(kind)
    gaps = samples.copy()
    gaps[:, 6000:6400] = 0
    changed = {
        "8 kHz": clip(Audio(samples.astype(np.float32), RATE).resampled(8000).samples, 8000),
        "12 dB quieter": clip(samples / 4),
        "offset": clip(samples + 0.01),
        "drop-out": clip(gaps),
        "clipped": clip(samples.clip(-samples.std(), samples.std())),
        "opposite stereo": clip(np.stack([samples[0], -samples[0]])),
        "dead channel": clip(np.stack([0 * samples[0], samples[0]])),
        "shorter": clip(samples[:, : RATE * 3 // 4]),
    }
    found = dict(zip(changed, trained(kind).score(changed.values()).itertuples(), strict=True))
    assert [name for name, row in found.items() if row.verdict == "anomalous"] == []
    assert "bandwidth" in found["8 kHz"].problem
    assert found["offset"].verdict == "normal"
    if not kind[0].startswith("timbre"):
        size, words = found["12 dB quieter"].problem.split(maxsplit=1)
        assert words.startswith("dB quieter, otherwise as usual")
        assert float(size) == pytest.approx(12, abs=1)


def test_silence_and_nan_are_unusable(kind):
    samples = usual(kind)
    bad = [0 * samples, 0 * samples + 0.2, np.nan * samples, samples[:, :1600]]
    assert set(trained(kind).score([clip(each) for each in bad]).verdict) == {"unusable"}


@settings(max_examples=3)
@given(seeds=st.lists(st.integers(100, 120), min_size=2, max_size=5))
def test_a_score_is_the_same_alone_in_any_batch_and_after_loading(kind, seeds):
    model = trained(kind)
    clips = [clip(sound(seed, kind, seconds=0.75 + seed % 3)) for seed in seeds]
    alone = [model.score(each).score[0] for each in clips]
    loaded = model_from_bytes(model_bytes(model), "saved")
    np.testing.assert_allclose(model.score(clips).score, alone, atol=1e-4)
    np.testing.assert_allclose(loaded.score(clips[::-1]).score, alone[::-1], atol=1e-4)


def test_a_loaded_model_explains_without_the_healthy_sound(kind):
    loaded = model_from_bytes(model_bytes(trained(kind)), "saved")
    why = loaded.explain(clip(with_hiss(usual(kind))))
    assert why.regions
    assert "nothing stands out" not in why.summary.lower()
    assert "nothing stands out" in loaded.explain(clip(usual(kind))).summary.lower()
