from datetime import date

import numpy as np
import pytest

import asd_core
from asd_core.synthetic.demo import demo_machines
from asd_core.synthetic.machines import FAULTS, KINDS, LEVEL_DBFS, machine_sound
from asd_core.synthetic.noises import NOISE_KINDS, noise_bank, noise_sound
from asd_core.synthetic.room import at_microphones


def level(samples):
    return 10 * np.log10(np.mean(np.square(samples), axis=-1))


def spectrum(samples):
    power = np.abs(np.fft.rfft(samples.reshape(-1, 256) * np.hanning(256))) ** 2
    return 10 * np.log10(power.mean(axis=0))


@pytest.mark.parametrize("kind", KINDS)
def test_clips_of_a_unit_differ_less_than_units_do(kind):
    def make(**options):
        return machine_sound(kind, duration_s=4, **options)

    assert np.array_equal(make(seed=1), make(seed=1))
    first, again, other = spectrum(make()), spectrum(make(seed=1)), spectrum(make(unit=1))
    assert 0 < np.std(first - again) < np.std(first - other) / 2


@pytest.mark.parametrize("rate", [1000, 16_000, 44_100])
@pytest.mark.parametrize("kind", KINDS)
def test_faults_add_to_the_same_clip_and_grow_with_severity(kind, rate):
    healthy = machine_sound(kind, rate=rate, duration_s=2)
    assert (healthy.dtype, healthy.shape) == (np.float32, (2 * rate,))
    assert level(healthy) == pytest.approx(LEVEL_DBFS, abs=4)
    for fault in FAULTS[kind]:
        subtle, gross = (
            machine_sound(kind, rate=rate, duration_s=2, fault=fault, severity=each) - healthy
            for each in (0.3, 1)
        )
        assert level(gross) - level(subtle) == pytest.approx(21, abs=0.1)


def test_unknown_names_are_refused():
    with pytest.raises(asd_core.AsdError, match="bearing"):
        machine_sound("fan", fault="leak")
    with pytest.raises(asd_core.AsdError, match="hum"):
        noise_sound("jazz")


@pytest.mark.parametrize("rate", [1000, 48_000])
def test_the_noise_bank_has_unit_level(rate):
    bank = np.stack(noise_bank(len(NOISE_KINDS), rate=rate, duration_s=0.5))
    assert level(bank) == pytest.approx(0, abs=0.01)


def test_only_stationary_noises_keep_their_level():
    def swing(kind):
        return level(noise_sound(kind, duration_s=4).reshape(16, -1)).std()

    assert max(map(swing, ["coloured", "ventilation", "hiss", "hum"])) < 1
    assert min(map(swing, ["gusts", "voices", "clatter", "air-bursts"])) > 2


def test_microphones_hear_one_source_at_different_moments():
    sound = noise_sound("hiss", duration_s=1)
    heard = at_microphones(sound, 16_000, microphones=4, place=0)
    lags = {np.correlate(row[:4100], sound[:4000]).argmax() for row in heard}
    assert len(lags) > 1
    assert level(heard) == pytest.approx(0, abs=3)


def test_the_demo_is_labelled_synthetic_and_does_not_clip():
    for machine in demo_machines(date(2025, 3, 1)):
        assert "Synthetic" in machine.name
        assert len({clip.name for clip in machine.clips}) == len(machine.clips)
        assert all(c.name.startswith("synthetic") for c in machine.clips)
        assert max(clip.time for clip in machine.clips).date() == date(2025, 2, 28)
        worst = max(machine.clips, key=lambda clip: clip.severity).audio().samples
        assert len(worst) == (4 if "pump" in machine.name else 1)
        assert np.abs(worst).max() < 1


def test_the_demo_fan_drifts_into_alarm():
    fan = demo_machines()[0]
    model = asd_core.train([clip.source() for clip in fan.having("healthy")])
    verdicts = list(model.score([clip.source() for clip in fan.having("new")]).verdict)
    assert verdicts[:8].count("anomalous") <= 1
    assert verdicts[-2:] == ["anomalous"] * 2
