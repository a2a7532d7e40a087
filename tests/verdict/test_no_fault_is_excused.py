"""Real faults beside things that are no fault: neither may be taken for the other."""

import numpy as np
import pytest
import scipy.signal

import asd_core
from asd_core.audio.decode import read_audio
from asd_core.audio.sound import Audio, filtered
from asd_core.audio.sources import Source, one_source
from benchmarks.changes import CHANGES, changed
from benchmarks.rounds import cuts, named_plainly
from benchmarks.sets import in_memory

RATE = 16_000
TIMES = np.arange(10 * RATE) / RATE


def samples(path):
    return read_audio(one_source(path)).samples[0]


def scored(model, sounds, rate=None):
    return model.score([in_memory("a.wav", each, rate or model.intake.rate) for each in sounds])


def with_thuds(sound, *seconds, size=1):
    thud = size * np.random.default_rng(0).standard_normal(4000) * np.exp(-np.arange(4000) / 600)
    sound = sound.copy()
    for at in seconds:
        sound[int(at * RATE) :][:4000] += thud
    return sound.clip(-1, 1)


@pytest.fixture(scope="module")
def source_domain(valve):
    return [[path for path in paths if "source" in path.name] for paths in valve]


@pytest.fixture(scope="module")
def model(source_domain):
    return asd_core.train(source_domain[0][:24])


@pytest.fixture(scope="module")
def healthy(source_domain):
    return [samples(path) for path in source_domain[0][24:30]]


@pytest.fixture(scope="module")
def faults(model, source_domain):
    return model.score(source_domain[1])


def test_a_misfire_is_an_alarm_though_the_car_always_clips_a_little(data):
    car = data / "cars" / "car_3"
    model = asd_core.train(cuts(named_plainly(car / "healthy")[0]))
    table = model.score([cut for each in named_plainly(car / "faulty") for cut in cuts(each)[:3]])
    assert set(table.verdict) == {"anomalous"}
    assert "microphone" not in "".join(table.problem)
    why = model.explain(cuts(named_plainly(car / "faulty")[0])[0])
    assert why.summary.startswith("The machine runs unevenly: its beat of 4 a second")


def test_a_bearing_that_drives_the_recorder_into_its_limit_is_an_alarm(data):
    clips = named_plainly(data / "run_to_failure")
    table = asd_core.train(clips[:144:3]).score(clips[-7:])
    assert list(table.verdict[:5]) == ["anomalous"] * 5
    assert list(table.cause[5:]) == ["stopped"] * 2


def test_clipping_covers_only_what_it_explains(model, healthy, faults):
    fault = samples(faults.file[faults.score.idxmax()])
    bump = with_thuds(healthy[0], 5, size=3)
    alarms = [with_thuds(healthy[0], 1, 4, 8, size=3), np.concatenate([bump, fault])]
    assert set(scored(model, [*alarms, with_thuds(fault, 5, size=3)]).verdict) == {"anomalous"}
    too_hot = scored(model, [(6 * each / abs(each).max()).clip(-1, 1) for each in healthy])
    assert set(too_hot.verdict) == {"check"}
    assert all("less gain" in problem for problem in too_hot.problem)


def test_a_knock_each_minute_is_a_fault(model, healthy):
    minute = np.concatenate([with_thuds(healthy[0], 5), *healthy[1:]])
    once, often = (model.assess(in_memory("a.wav", np.tile(minute, n), RATE)) for n in (1, 5))
    assert (once.verdict, once.cause) == ("check", "event")
    assert (often.verdict, often.cause) == ("anomalous", "")
    assert "comes 5 times" in often.problem


@pytest.mark.parametrize("level", [0.5, 1, 4])
def test_wholly_different_sound_is_an_alarm_unless_it_is_quiet(level, gear, gear_model):
    noise = np.random.default_rng(0).standard_normal(88_200) * samples(gear[1][0]).std()
    assert scored(gear_model, [noise * level]).verdict[0] == "anomalous"


@pytest.mark.parametrize(("db", "mildest"), [(8, "check"), (20, "anomalous"), (60, "check")])
def test_lost_highs_are_never_normal(db, mildest, model, healthy):
    def lose(hz):
        return np.where(hz > 4000, 10 ** (-db / 20), 1)

    table = scored(model, filtered(np.stack(healthy), RATE, lose))
    assert set(table.verdict) <= {mildest, "anomalous"}


def test_a_hiss_or_a_tone_of_a_few_seconds_is_a_fault(model, healthy):
    noise = np.random.default_rng(0).standard_normal((1, len(TIMES)))
    hiss = filtered(noise, RATE, lambda hz: (hz > 2000) & (hz < 3000))[0] * (abs(TIMES - 4) < 3)
    whine = 2**0.5 * np.sin(2 * np.pi * 1500 * TIMES) * (abs(TIMES - 3.5) < 1.5)
    sounds = [each + each.std() * added for each in healthy for added in (12 * hiss, whine)]
    assert set(scored(model, sounds).verdict) == {"anomalous"}


def test_a_fixed_arrays_faults_get_no_set_up_excuse(data):
    fan = data / "mimii" / "fan" / "id_00"
    assert set(asd_core.train(fan / "normal").score(fan / "abnormal").cause) == {""}


@pytest.mark.parametrize("change", [lambda x: x * 3.16, lambda x: with_thuds(x, 4)])
def test_one_clip_marked_healthy_clears_and_does_not_blind_the_model(
    change, source_domain, healthy, faults
):
    odd = in_memory("odd.wav", change(healthy[0]), RATE)
    model = asd_core.train([*source_domain[0][:24], odd], keep=odd)
    assert model.assess(odd).verdict == "normal"
    recalls = [(t.verdict == "anomalous").mean() for t in (faults, model.score(source_domain[1]))]
    assert recalls[0] > 0.7
    assert recalls[1] >= recalls[0] - 0.05


def test_sound_that_was_hardly_heard_is_not_normal(model, healthy):
    dead = scored(model, [np.pad(healthy[0], (0, 290 * RATE))]).iloc[0]
    assert dead.verdict == "check"
    assert "Only 10 s of 300 s" in dead.problem
    wide = Audio(healthy[0], RATE).resampled(48_000).samples
    whine = wide.std() * np.sin(2 * np.pi * 15_000 * np.arange(len(wide)) / 48_000)
    table = scored(model, [wide, wide + whine], 48_000)
    assert list(table.verdict) == ["normal", "check"]
    assert "A tone at 15.0 kHz" in table.problem[1]


def test_a_smooth_response_and_a_settling_offset_are_no_faults_and_hide_none(gear, gear_model):
    offset = 0.2 * np.exp(-np.arange(88_200) / 22_050)
    for sources, alarms in ((gear[1][:12], range(2)), (gear[2], [len(gear[2])])):
        sounds = [samples(source) for source in sources]
        brighter = scored(gear_model, scipy.signal.lfilter([1, -0.25], 1, sounds))
        assert (brighter.verdict == "anomalous").sum() in alarms
        settling, plain = (scored(gear_model, np.add(sounds, each)) for each in (offset, 0))
        assert list(settling.verdict == "anomalous") == list(plain.verdict == "anomalous")
        assert (settling.score - plain.score).max() < 0.5


@pytest.mark.parametrize("subtype", ["PCM_U8", "IMA_ADPCM"])
def test_a_coarse_encoding_is_named_and_hides_no_fault(subtype, gear, gear_model):
    clips = [*gear[1][6:11], *gear[2][:3]]
    table = gear_model.score(
        [Source("a.wav", read_audio(each).encoded(subtype=subtype)) for each in clips]
    )
    assert list(table.verdict) == ["check"] * 5 + ["anomalous"] * 3
    assert "encoding adds noise" in table.problem[0]


def test_a_good_mp3_excuses_no_fault(model, faults):
    caught = faults.file[faults.verdict == "anomalous"][:12]
    table = model.score([changed(one_source(path), CHANGES["MP3 128k"]) for path in caught])
    assert not any("encoding" in problem for problem in table.problem)
    assert (table.verdict == "anomalous").sum() >= 10
