import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from asd_core import AsdError
from asd_core.audio.sound import Audio
from asd_core.explain.fault_frequencies import Bearing, Mechanics, fault_frequencies, match
from asd_core.explain.sentences import band, decibels, seconds
from asd_core.explain.signals import envelope_spectrum, mean_spectrum
from asd_core.explain.suspects import strongest_run


def by_name(mechanics):
    return {each.short: each.hz for each in fault_frequencies(mechanics)}


def test_a_6205_bearing_has_its_published_multiples():
    found = by_name(Mechanics(60, Bearing(9, 0.3126, 1.537), teeth=23, blades=7))
    expected = {"BPFI": 5.4152, "BPFO": 3.5848, "FTF": 0.3983, "BSF": 4.7135 / 2}
    assert found == pytest.approx(expected | {"Shaft": 1, "Mesh": 23, "Blades": 7}, abs=2e-4)


@given(st.floats(1, 1e4), st.integers(3, 40), st.floats(0.01, 0.9), st.floats(0, 90))
def test_the_races_rates_add_up_to_the_elements_passing(rpm, count, size, angle):
    found = by_name(Mechanics(rpm, Bearing(count, size, 1, angle)))
    assert found["BPFO"] + found["BPFI"] == pytest.approx(count * rpm / 60)
    assert 0 < found["BPFO"] <= found["BPFI"] * (1 + 1e-9)


def test_a_match_names_the_lowest_multiple_and_nothing_far_off():
    fan = Mechanics(1500, blades=7)
    assert match(350.5, fan) == "2 × the blade-pass frequency of 175.0 Hz"
    assert match(175, fan).startswith("the blade-pass frequency of 175.0 Hz and 7 × the shaft")
    assert match(360, fan) == match(25 * 40, fan) == ""


@pytest.mark.parametrize(
    "make",
    [
        lambda: Mechanics(0),
        lambda: Mechanics(float("nan")),
        lambda: Mechanics(1500, teeth=-1),
        lambda: Bearing(2, 8, 39),
        lambda: Bearing(9, 39, 8),
        lambda: Bearing(9, 8, 39, 120),
    ],
)
def test_impossible_geometry_is_refused(make):
    with pytest.raises(AsdError):
        make()


def test_the_envelope_spectrum_gives_a_modulations_rate_and_depth(rig):
    samples = (1 + 0.4 * np.sin(2 * np.pi * 87 * rig.times)) * rig.tone(3000) + rig.tone(200, 0.5)
    spectrum = envelope_spectrum(Audio(samples, rig.rate), 2500, 3500)
    assert spectrum.hz[np.argmax(spectrum.values)] == pytest.approx(87, abs=0.1)
    assert spectrum.values.max() == pytest.approx(0.4, abs=0.01)


@given(st.floats(100, 7000), st.sampled_from([0.5, 2, 30]))
def test_a_sine_reads_its_rms_level_in_the_spectrum(rig, hz, resolution_hz):
    spectrum = mean_spectrum(Audio(rig.tone(hz, 0.1 * 2**0.5), rig.rate), resolution_hz)
    assert spectrum.hz[np.argmax(spectrum.values)] == pytest.approx(hz, abs=resolution_hz / 4)
    assert spectrum.values.max() == pytest.approx(-20, abs=0.1)


@given(st.integers(0, 30), st.integers(1, 20), st.integers(0, 30))
def test_the_strongest_run_is_the_raised_one(before, length, after):
    values = np.concatenate([np.zeros(before), np.ones(length), np.zeros(after)])
    assert strongest_run(values) == (before, before + length)


def test_numbers_read_as_an_engineer_writes_them():
    assert [band(3090, 4410), band(118, 252), band(730, 1210), band(6250, 7000)] == [
        "3.1–4.4 kHz",
        "120–250 Hz",
        "730 Hz–1.2 kHz",
        "6.25–7 kHz",
    ]
    assert [seconds(t) for t in (1.24, 119.97, 3725)] == ["1.2 s", "2:00.0", "1:02:05.0"]
    assert [decibels(db) for db in (-7.4, 1.52, 2.0)] == ["7 dB", "1.5 dB", "2 dB"]
