"""What holds of any score and verdict, on synthetic sound."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import asd_core
from asd_core.audio.sound import Audio
from asd_core.synthetic.machines import machine_sound
from benchmarks.changes import CHANGES
from benchmarks.planted import band_noise, knocks, tone
from benchmarks.sets import in_memory

RATE, SECONDS = 16_000, 3
SEVERITY = ("normal", "check", "anomalous")
seeds = st.integers(100, 10_000)
kinds = st.sampled_from([tone, band_noise, knocks])
few = settings(max_examples=15)


def sound(seed):
    return machine_sound("fan", seed=seed, rate=RATE, duration_s=SECONDS)


@pytest.fixture(scope="module")
def model():
    return asd_core.train([in_memory(f"{seed}.wav", sound(seed), RATE) for seed in range(12)])


def judged(model, *pieces):
    found = model.assess(in_memory("a.wav", np.concatenate(pieces), RATE))
    return found.score, SEVERITY.index(found.verdict)


def fault(kind, seed):
    return kind(Audio(sound(seed), RATE), 7000, np.random.default_rng(seed)).planted


@few
@given(kinds, seeds)
def test_a_stronger_fault_never_lowers_the_score_or_softens_the_verdict(model, kind, seed):
    planted = fault(kind, seed)
    scores, verdicts = zip(*(judged(model, planted(s)) for s in (0.5, 0.7, 0.9, 1)), strict=True)
    # A fault too faint to hear may mask a little of the chance difference that any clip has.
    assert np.diff(np.maximum(scores, model.check_threshold)).min() > -0.1
    assert np.diff(verdicts).min() >= 0
    assert verdicts[-1] == 2


@few
@given(kinds, seeds, st.floats(0, 1), st.sampled_from(["slam", "clipping"]))
def test_a_slam_or_clipping_elsewhere_never_helps(model, kind, seed, strength, spoiler):
    faulty, other = fault(kind, seed)(strength), sound(seed + 1)
    if spoiler == "slam":
        spoiled = CHANGES["one slam"](Audio(other, RATE), np.random.default_rng(seed)).samples
    else:
        spoiled = (20 * other).clip(-20 * other.std(), 20 * other.std())
    plain, with_it = judged(model, other, faulty), judged(model, spoiled, faulty)
    assert with_it[0] >= plain[0]
    assert with_it[1] >= plain[1]
    assert with_it[0] >= judged(model, spoiled, other)[0]


@few
@given(kinds, seeds, st.floats(0, 1), st.floats(0.0001, 0.2))
def test_the_rate_never_moves_a_score(model, kind, seed, strength, rate):
    slam = CHANGES["one slam"](Audio(sound(seed), RATE), np.random.default_rng(seed)).samples
    pieces = slam, fault(kind, seed)(strength)
    assert judged(model.with_false_alarm_rate(rate), *pieces)[0] == judged(model, *pieces)[0]


def test_a_broad_new_hiss_is_not_taken_for_a_moved_microphone():
    def pump(seed, **fault):
        return in_memory("a.wav", machine_sound("pump", seed=seed, duration_s=2, **fault), RATE)

    model = asd_core.train([pump(seed) for seed in range(10)])
    table = model.score([pump(seed, fault="cavitation") for seed in range(15, 20)])
    assert set(table.verdict) == {"anomalous"}
