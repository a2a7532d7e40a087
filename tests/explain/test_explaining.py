import json
import re

import numpy as np
import pytest

import asd_core
from asd_core.audio.sound import resample
from asd_core.audio.sources import Source
from asd_core.explain.fault_frequencies import Bearing, Mechanics


def test_nothing_stands_out_in_a_normal_clip(rig, steady_model):
    why = steady_model.explain(rig.source(rig.steady(100)))
    assert (why.verdict, why.regions) == ("normal", ())
    assert why.summary.startswith("Nothing stands out")
    assert "below the alarm threshold" in why.confidence


def test_a_new_tone_is_named_to_the_hertz(rig, steady_model):
    why = steady_model.explain(rig.source(rig.steady(100) + rig.tone(3210)))
    assert why.summary.startswith("There is a new tone at 3,210 Hz, 2")
    region = why.regions[0]
    assert region.low_hz < 3210 < region.high_hz < region.low_hz + 200
    assert (region.start_s, region.end_s) == (0, 4)


@pytest.mark.parametrize(
    ("hz", "amplitude", "words"),
    [
        (600, 0.1, "The tone at 600 Hz is 20 dB louder than in any healthy recording."),
        (600, 0.013, "The tone at 600 Hz is 2."),
        (625, 0.01, "A tone has moved from 600 Hz to 625 Hz."),
        (600, 0, "The usual tone at 600 Hz is missing"),
    ],
)
def test_a_change_in_the_machines_own_tone(rig, hz, amplitude, words):
    model = rig.train(rig.steady, fixed_installation=True)
    why = model.explain(rig.source(rig.noise(100) + rig.tone(hz, amplitude)))
    assert words in " ".join([why.summary, *why.further])


@pytest.mark.parametrize(
    ("low", "high", "gain", "words"),
    [
        (3000, 4400, 10 ** (9 / 20), "There is more hiss between"),
        (80, 250, 10 ** (15 / 20), "There is more rumble between"),
        (1500, 2200, 10 ** (-12 / 20), "dB quieter than in any healthy recording"),
    ],
)
def test_a_band_is_found_with_its_edges_and_size(rig, steady_model, low, high, gain, words):
    samples = rig.steady(100) + (gain - 1) * rig.noise(100, low, high)
    why = steady_model.explain(rig.source(samples))
    change = why.changes[0]
    assert words in why.summary
    assert (change.low_hz, change.high_hz) == pytest.approx((low, high), rel=0.05, abs=25)
    assert change.gap.usual == pytest.approx(20 * np.log10(gain), abs=1.2)


@pytest.mark.parametrize(("start_s", "end_s"), [(1, 3), (0, 1.5), (1.2, 4), (0.5, 3.5), (0, 4)])
@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda rig: rig.tone(1500, 0.02), "There is a new tone at 1,500 Hz"),
        (lambda rig: 5 * rig.noise(7, 3000, 5000), "There is more hiss between"),
        (lambda rig: -0.95 * rig.noise(100, 3000, 5000), "dB quieter"),
        (lambda rig: np.sin(2 * np.pi * 11 * rig.times) * rig.noise(100, 3e3, 5e3), "pulses 11"),
    ],
)
def test_a_change_is_given_its_own_start_and_end(rig, steady_model, change, words, start_s, end_s):
    during = (rig.times >= start_s) & (rig.times < end_s)
    why = steady_model.explain(rig.source(rig.steady(100) + during * change(rig)))
    first, said = why.regions[0], " ".join([why.summary, *why.further])
    assert (first.start_s, first.end_s) == pytest.approx((start_s, end_s), abs=0.25)
    assert words in said
    is_told = f"from {first.start_s:.1f} s to {first.end_s:.1f} s" in said
    assert is_told == (end_s - start_s < 4)
    assert not (is_told and "throughout" in why.summary)


def test_a_tone_that_pauses_has_a_region_on_either_side(rig, steady_model):
    sounding = (rig.times < 1.5) | (rig.times > 2.8)
    why = steady_model.explain(rig.source(rig.steady(100) + sounding * rig.tone(1500, 0.02)))
    ends = [time for region in why.regions[:2] for time in (region.start_s, region.end_s)]
    assert ends == pytest.approx([0, 1.5, 2.8, 4], abs=0.15)


def test_beyond_any_healthy_recording_is_true_of_each_of_them(rig, steady_model):
    samples = rig.steady(100) + 2 * rig.noise(100, 3000, 4400)
    change = steady_model.explain(rig.source(samples)).changes[0]
    profile = steady_model.profile
    hz = profile.frequencies["steady"]
    inside = (hz > change.low_hz) & (hz < change.high_hz)
    own = profile.describe(samples.astype(np.float32))["steady"][inside].mean()
    margins = own - profile.views["steady"][:, inside].mean(axis=1)
    assert change.gap.beyond == pytest.approx(margins.min(), abs=0.01)


def test_knocks_are_each_given_a_region(rig, steady_model):
    starts = [0.4, 1.7, 2.2, 3.3]
    why = steady_model.explain(rig.source(rig.steady(100) + rig.strikes(starts, 7, 2000, 5000)))
    assert why.verdict == "anomalous"
    assert why.summary.startswith("There are new knocks between")
    assert sorted(region.start_s for region in why.regions) == pytest.approx(starts, abs=0.04)
    assert (why.regions[0].low_hz, why.regions[0].high_hz) == pytest.approx((2000, 5000), abs=250)


def test_weaker_clicks_are_paired_with_the_healthy_clips_own(rig, clicking_model):
    starts = [0.2, 1.2, 2.2, 3.2]
    samples = rig.noise(100) + rig.strikes(starts, 7) - 0.7 * rig.strikes(starts, 7, 4000, 7000)
    why = clicking_model.explain(rig.source(samples))
    assert why.summary.startswith("The clicks are")
    assert "dB weaker between 4 and" in why.summary and "any healthy recording" in why.summary
    assert why.changes[0].gap.usual == pytest.approx(-10.5, abs=1.5)
    for region in why.regions[:3]:
        assert region.start_s % 1 == pytest.approx(0.2, abs=0.05)
        assert region.healthy_start_s % 1 == pytest.approx(0.5, abs=0.05)


def test_a_new_rhythm_is_given_its_rate(rig, steady_model):
    swell = np.exp(np.sin(2 * np.pi * 7 * rig.times)) / 1.51
    why = steady_model.explain(rig.source(rig.steady(100) + (swell - 1) * rig.noise(100, 2e3, 4e3)))
    assert re.search(r"new rhythm: the sound between 2(\.1)? and 4 kHz pulses 7 times", why.summary)


@pytest.mark.parametrize("rate_hz", [11, 87])
def test_faint_regular_pulsing_is_flagged_and_given_its_rate(rig, steady_model, rate_hz):
    swell = 0.4 * np.sin(2 * np.pi * rate_hz * rig.times)
    why = steady_model.explain(rig.source(rig.steady(100) + swell * rig.noise(100, 3e3, 4e3)))
    assert why.verdict == "anomalous"
    assert f"between 3 and 4 kHz pulses {rate_hz} times a second" in why.summary


def test_a_change_in_every_stroke_is_not_called_a_new_rhythm(rig, clicking_model):
    louder = rig.clicking(100) + 3 * rig.strikes([0.5, 1.5, 2.5, 3.5], 1100, 1000, 2500)
    why = clicking_model.explain(rig.source(louder))
    assert (why.changes[0].kind, why.changes[0].louder) == ("clicks", True)


def test_a_mere_change_of_level_is_told_as_that(rig, steady_model):
    louder = rig.source(2 * rig.steady(100))
    why = steady_model.explain(louder)
    assert (why.verdict, why.regions) == ("check", ())
    assert why.summary.startswith("6 dB louder")
    fixed = rig.train(rig.steady, fixed_installation=True).explain(louder)
    assert fixed.summary.startswith("The whole sound is 6 dB louder than in any healthy recording")


def test_a_fault_under_a_changed_gain_is_described_without_the_gain(rig, steady_model):
    why = steady_model.explain(rig.source(3 * (rig.steady(100) + rig.tone(3210, 0.004))))
    assert (why.verdict, why.changes[0].kind) == ("anomalous", "tone")
    assert "set-up also seems changed (10 dB louder" in " ".join(why.notes)


def test_a_slam_gets_a_region_and_can_be_excluded(rig, steady_model):
    clip = rig.source(rig.steady(100) + rig.strikes([2.0], 7))
    why = steady_model.explain(clip)
    assert (why.verdict, why.cause) == ("check", "event")
    (region,) = why.regions
    assert region.start_s < 2.01 < region.end_s < 2.6
    assert steady_model.explain(clip, exclude=[(1.9, 2.2)]).verdict == "normal"


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda rig: rig.noise(100) / 100, "The machine seems not to be running"),
        (lambda rig: np.clip(rig.steady(100), -0.004, 0.004), "The recording is clipped"),
    ],
)
def test_a_stopped_machine_or_a_damaged_recording_leads(rig, steady_model, change, words):
    assert words in steady_model.explain(rig.source(change(rig))).summary


def test_missing_bandwidth_is_not_described_as_a_change(rig, steady_model):
    narrow = resample(rig.steady(100) + rig.tone(2000), 16_000, 8000)
    why = steady_model.explain(rig.source(narrow, rate=8000))
    assert [change.kind for change in why.changes] == ["tone"]
    assert why.spectra["steady"].hz[-1] < 4000


def test_a_long_recording_is_explained_at_its_worst_or_where_asked(rig, steady_model):
    knocking = rig.steady(102) + rig.strikes([1, 2, 3], 7)
    clip = rig.source(np.concatenate([rig.steady(100), rig.steady(101), knocking, rig.steady(103)]))
    why = steady_model.explain(clip)
    assert sorted(r.start_s for r in why.regions) == pytest.approx([9, 10, 11], abs=0.04)
    early = steady_model.explain(clip, at_s=5)
    assert (early.verdict, early.start_s, early.regions) == ("anomalous", 4, ())
    assert "worst stretch starts at 8.0 s" in early.summary
    with pytest.raises(asd_core.AsdError, match=r"lasts 16\.0 s"):
        steady_model.explain(clip, at_s=17)


def test_a_training_clip_is_not_its_own_nearest(rig, steady_model):
    why = steady_model.explain(rig.source(rig.steady(3)))
    assert not why.nearest.name.startswith("healthy-3_")
    assert "trained on this clip" in why.notes[0]


def test_a_model_file_explains_alike_without_the_healthy_sound(rig, steady_model, tmp_path):
    clip = rig.source(rig.steady(100) + 3 * rig.noise(100, 3000, 6000))
    steady_model.save(tmp_path / "rig.asd")
    here, mailed = (
        steady_model.explain(clip),
        asd_core.load_model(tmp_path / "rig.asd").explain(clip),
    )
    assert (mailed.summary, mailed.regions) == (here.summary, here.regions)
    assert "sharper" in here.timbre and here.nearest.sound.duration_s == 4
    assert mailed.timbre is None and mailed.nearest.sound is None


def test_an_unreadable_file_is_explained_by_its_cause(steady_model):
    why = steady_model.explain(Source("empty.wav", b""))
    assert (why.verdict, why.score, why.regions) == ("unusable", None, ())
    assert "empty" in json.loads(json.dumps(why.as_dict()))["summary"]


def test_a_bearings_rate_is_matched_in_the_envelope(rig, steady_model):
    mechanics = Mechanics(1797, Bearing(9, 7.94, 39.04))
    pulsing = np.maximum(0, np.sin(2 * np.pi * 107.4 * rig.times)) * rig.noise(7, 3000, 4500)
    why = steady_model.explain(rig.source(rig.steady(100) + 5 * pulsing))
    assert "at the outer race's rate (BPFO)" in why.with_mechanics(mechanics).summary
    assert "matches" not in why.with_mechanics(Mechanics(1000)).summary


def test_a_timbre_detector_explains_from_its_features(rig):
    model = rig.train(rig.steady, detector="timbre-gmm")
    why = model.explain(rig.source(rig.steady(100) + 4 * rig.noise(100, 4000, 6000)))
    assert "sharper" in why.summary or "brighter" in why.summary
    assert why.features["sharpness"] > 3
    assert (why.regions[0].low_hz, why.regions[0].high_hz) == (None, None)


def test_an_autoencoder_explains_from_its_residuals(rig):
    model = rig.train(rig.steady, detector="autoencoder", settings={"most_steps": 4})
    why = model.explain(rig.source(rig.steady(100) + rig.strikes([1, 2, 3], 7, 2000, 4000) * 10))
    first = why.regions[0]
    assert 1700 < first.low_hz < first.high_hz < 4300
    worst_s = why.frames.times_s[np.argmax(why.frames.excess)]
    assert min(worst_s % 1, -worst_s % 1) < 0.15


def test_real_valve_faults_are_told_as_weaker_clicks(valve):
    healthy, faulty = valve
    model = asd_core.train(healthy[::2])
    explained = [model.explain(path) for path in faulty[:50:5]]
    flagged = [why for why in explained if why.verdict == "anomalous"]
    weaker = [
        why for why in flagged if why.changes[0].kind == "clicks" and not why.changes[0].louder
    ]
    assert len(weaker) >= 0.8 * len(flagged) >= 4
    assert all(why.regions[0].high_hz > 4000 for why in weaker)


@pytest.mark.parametrize(("end_s", "than"), [(1.5, "at other times"), (3.5, "in any healthy")])
def test_a_band_is_measured_in_its_own_stretch(rig, steady_model, end_s, than):
    louder = rig.steady(100) + 3 * (rig.times < end_s) * rig.noise(100, 3000, 5000)
    why = steady_model.explain(rig.source(louder))
    assert why.changes[0].gap.usual == pytest.approx(12, abs=1)
    assert f"dB louder than {than}" in " ".join([why.summary, *why.further])


def test_loud_knocks_are_not_described_from_a_turned_down_copy(rig, steady_model):
    why = steady_model.explain(rig.source(rig.steady(100) + 30 * rig.strikes([0.4, 1.7, 3.3], 7)))
    assert (why.changes[0].kind, why.notes) == ("knocks", ())
    assert np.abs(why.sound.samples).max() > 10


def test_strokes_at_another_pace_are_told_as_a_changed_rhythm(rig, clicking_model):
    why = clicking_model.explain(rig.source(rig.clicking(100, np.arange(0.1, 3.9, 0.2))))
    assert "rhythm" in why.summary and "pulses 5 times a second" in why.summary
