"""Sittings, states and speeds, and verdicts on sound from another day or at another speed."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import asd_core
from asd_core.audio.decode import read_audio
from asd_core.audio.sound import resample
from asd_core.audio.sources import one_source
from asd_core.model.records import Heard
from asd_core.synthetic.machines import machine_sound
from benchmarks.changes import CHANGES, changed
from benchmarks.rounds import cuts, named_plainly
from benchmarks.sets import in_memory


def alarms(model, sources):
    return (model.score(sources).verdict == "anomalous").mean()


@pytest.fixture(scope="module")
def car(data):
    healthy, faulty = (named_plainly(data / "cars/car_1" / each) for each in ("healthy", "faulty"))
    return healthy, [cuts(each) for each in healthy], [cuts(each)[1] for each in faulty]


@pytest.mark.parametrize("given", ["one in cuts", "three whole", "three in named groups"])
def test_a_car_is_judged_rightly_at_another_sitting(given, car):
    whole, pieces, faulty = car
    three = [cut for each in pieces[:3] for cut in each]
    groups = pd.DataFrame({"file": [c.name for c in three], "group": np.repeat(list("abc"), 6)})
    if given == "three in named groups":
        model = asd_core.train(three, metadata=groups)
        assert model.heard == Heard(3, 0)
    else:
        model = asd_core.train(pieces[0] if given == "one in cuts" else whole[:3])
    assert (alarms(model, pieces[3]), alarms(model, faulty)) == (0, 1)
    assert model.provisional or given != "one in cuts"
    assert not model.still_learning
    assert "valve" not in model.trust


def test_a_bearing_at_an_unheard_speed_is_no_alarm_but_its_fault_is(data):
    healthy, faulty = (named_plainly(data / "bearing_speeds" / n) for n in ("healthy", "faulty"))
    model = asd_core.train([each for each in healthy if "_1200_" in each.name])
    table = model.score([each for each in healthy if "_1400_" in each.name])
    assert set(table.verdict) == {"check"}
    assert list(table.speed) == pytest.approx([1400 / 1200] * 5, rel=0.01)
    assert "runs 17% faster than any healthy recording" in table.problem[0]
    assert alarms(model, [each for each in faulty if "_1400_" in each.name]) == 1


def fan(seed, speed=1, name="fan.wav", tacho=False):
    sound = machine_sound("fan", seed=seed, duration_s=4, rate=16_000)
    sound = resample(sound, 16_000 * speed, 16_000)[:48_000]
    pulses = 0.8 * (np.arange(48_000) * 25 * speed / 16_000 % 1 < 0.1)
    return in_memory(name, np.stack([sound / 30, pulses]) if tacho else sound, 16_000)


@pytest.mark.parametrize("told_by", ["sound", "name", "table", "tacho"])
def test_the_speed_comes_from_the_sound_a_name_a_table_or_a_tacho(told_by):
    def clip(seed, speed):
        stated = f"_{1500 * speed:.0f}rpm" * (told_by == "name")
        return fan(seed, speed, f"fan{seed}{stated}.wav", told_by == "tacho")

    healthy, new = [clip(seed, 1) for seed in range(6)], clip(9, 1.2)
    table = pd.DataFrame({"file": [c.name for c in [*healthy, new]], "rpm": [1500] * 6 + [1800]})
    metadata = table if told_by == "table" else None
    model = asd_core.train(healthy, metadata=metadata)
    row = model.score(new, metadata=metadata).iloc[0]
    assert (row.verdict, row.speed) == ("check", pytest.approx(1.2, rel=0.01))
    assert row.rpm == pytest.approx(np.nan if told_by == "sound" else 1800, rel=0.002, nan_ok=True)
    assert ("Channel 2 is a tachometer" in str(model.how_it_listens)) == (told_by == "tacho")


@pytest.mark.parametrize("kind", ["6 dB down", "MP3", "trimmed"])
def test_copies_count_once(kind, valve):
    originals = [one_source(path) for path in valve[0][:10]]
    change = {
        "6 dB down": lambda audio, rng: replace(audio, samples=audio.samples / 2),
        "MP3": CHANGES["MP3 128k"],
        "trimmed": lambda audio, rng: replace(audio, samples=audio.samples[11_000:]),
    }[kind]
    copies = [changed(replace(s, name=f"copy {n}"), change) for n, s in enumerate(originals)]
    model = asd_core.train(originals + copies)
    assert model.heard.sittings <= 10
    assert alarms(model, valve[0][24:50]) <= 2 / 26


@pytest.mark.parametrize(
    ("name", "heard"),
    [
        ("2026-03-01 09.0{}.00.wav", Heard(1, 1)),
        ("2026-03-01 1{}.00.00.wav", Heard(5, 1)),
        ("2026-03-1{} 09.00.00.wav", Heard(5, 5)),
    ],
)
def test_times_tell_sittings_and_days(name, heard):
    assert asd_core.train([fan(seed, name=name.format(seed)) for seed in range(5)]).heard == heard


def test_any_detector_allows_for_another_day_when_it_has_heard_one_sitting(car):
    model = asd_core.train(car[1][0], "timbre-gmm")
    rise, own = model.held_out.prior[0], model.calibration.scores
    assert rise > own.mean()
    assert model.threshold > own.max()


def test_a_compressors_states_are_found_and_none_is_set_aside(data):
    idling, loaded, off = (
        named_plainly(data / "compressor" / n) for n in ("idling", "loaded", "off")
    )
    model = asd_core.train([*idling[81:120:2], *loaded[::2], *off[::2]])
    assert not any(clip.left_out for clip in model.clips[20:])
    assert [
        len({clip.state for clip in part} - {""}) for part in (model.clips[20:30], model.clips)
    ] == [
        1,
        3,
    ]
    assert "3 operating states" in model.trust
    assert set(model.score(off[1::2]).cause) == {"stopped"}
    assert alarms(model, loaded[1::2]) <= 0.1


def test_a_model_that_hears_no_planted_fault_says_that_it_is_still_learning():
    model = asd_core.train([fan(seed) for seed in range(5)])
    assert model.faintest_heard_db < 0
    assert f"test hiss {-model.faintest_heard_db:.0f} dB under" in model.trust
    deaf = replace(model, held_out=replace(model.held_out, prior=np.array([1e4, 1])))
    assert deaf.still_learning
    assert "still learning" in deaf.trust
    assert "still learning" in deaf.assess(fan(9)).problem


@pytest.mark.parametrize("unused", ["faint hiss", "loud hiss", "hum"])
def test_the_channel_with_the_machine_is_chosen_and_named(unused, valve):
    def stereo(path):
        sound = read_audio(one_source(path)).samples[0]
        other = np.random.default_rng(len(sound)).standard_normal(len(sound)) * sound.std()
        hum = 5 * sound.std() * np.sin(np.arange(len(sound)) * 2 * np.pi * 50 / 16_000)
        other = {"faint hiss": other / 30, "loud hiss": other, "hum": hum + other / 100}[unused]
        return in_memory(path.name, np.stack([other, sound]), 16_000)

    clips = [stereo(path) for path in valve[0][:4]]
    model = asd_core.train(clips)
    assert model.intake.channels == (1,)
    assert "Channel 1 holds only hiss or hum." in model.how_it_listens


def test_the_user_can_choose_a_channel_however_faint():
    sounds = (read_audio(fan(seed)).samples[0] for seed in range(5))
    clips = [in_memory("a.wav", np.stack([s / 1000, s[::-1]]), 16_000) for s in sounds]
    model = asd_core.train(clips[:4], channel=1)
    assert (model.intake.channels, model.assess(clips[4]).quality.channel) == ((0,), 0)
    with pytest.raises(asd_core.AsdError, match=r"no channel 3: .* channels 1 to 2"):
        asd_core.train(clips, channel=3)
