from dataclasses import replace
from datetime import datetime, timedelta

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import asd_core
from asd_core.audio.sound import Audio
from asd_core.audio.sources import Source
from asd_core.cli.main import main
from asd_core.monitor import history
from asd_core.synthetic.machines import machine_sound


def fan(seed, fault="", severity=0.9, name="", rate=16_000):
    """Taken at another `rate`, it is a fan at another speed."""
    sound = machine_sound("fan", seed=seed, duration_s=2, fault=fault, severity=severity)
    return Source(name or f"{seed}.wav", Audio(sound, rate).encoded())


HEALTHY = [fan(seed) for seed in range(12)]


@pytest.fixture(scope="module")
def model():
    return asd_core.train(HEALTHY, faults={"worn bearing": fan(20, "bearing")})


@pytest.fixture(scope="module")
def assessed(model):
    clips = [fan(30), fan(31), fan(32, "bearing"), fan(33, "rub"), Source("empty.wav", b"")]
    return [model.assess(clip) for clip in clips]


def test_following_sorts_by_time_and_makes_one_case_of_one_fault(model):
    clips = [
        fan(40 + day, "bearing" * (day > 3), name=f"2025-01-0{day}.wav") for day in range(1, 8)
    ]
    table = model.follow([fan(50, "bearing", name="undated.wav"), *clips[::-1]])
    assert table.file.tolist() == [*(clip.name for clip in clips), "undated.wav"]
    assert table.state.tolist()[:5] == ["ok", "ok", "ok", "watch", "alert"]
    assert table.case.tolist() == [pd.NA] * 3 + [1] * 5
    assert table.next_step[3].startswith("Record again now")
    assert table[:7][list(model.score(clips))].equals(model.score(clips))


@settings(max_examples=40, deadline=None)
@given(st.data())
def test_a_state_never_depends_on_later_clips(model, assessed, data):
    steps = st.tuples(st.integers(0, len(assessed) - 1), st.sampled_from([1, 10, 1440, 10080]))
    found, time = {}, datetime(2025, 1, 1)
    for index, minutes in data.draw(st.lists(steps, min_size=2, max_size=25)):
        time += timedelta(minutes=minutes)
        found[f"{time:%Y-%m-%d_%H%M%S}.wav"] = assessed[index]
    clips = [replace(HEALTHY[0], name=name) for name in found]
    cut = data.draw(st.integers(1, len(clips) - 1))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(history, "assess_all", lambda _, each, **__: [found[c.name] for c in each])
        whole, earlier = model.follow(data.draw(st.permutations(clips))), model.follow(clips[:cut])
    pd.testing.assert_frame_equal(whole[:cut], earlier)


def test_a_known_fault_is_named_at_another_speed_and_a_new_kind_stays_unnamed(model, tmp_path):
    model.save(tmp_path / "fan.asd")
    clips = [fan(60, "bearing"), fan(61, "bearing", rate=16_800), fan(62, "rub"), fan(63)]
    table = asd_core.load_model(tmp_path / "fan.asd").score(clips)
    assert table.sounds_like.tolist() == ["worn bearing", "worn bearing", "", ""]
    assert table.verdict.tolist() == ["anomalous"] * 3 + ["normal"]
    assert table.score.equals(asd_core.train(HEALTHY).score(clips).score)
    why = model.explain(clips[0])
    assert (why.known_fault.name, why.known_fault.sound.duration_s) == ("20.wav", 2)


def test_a_known_fault_turns_only_its_own_likes_from_check_to_alarm(model):
    clips = [fan(60, "bearing"), fan(62, "rub")]
    doubtful = replace(model)
    vars(doubtful).update(threshold=1e6)
    assert doubtful.score(clips).verdict.tolist() == ["anomalous", "check"]


def test_faults_that_cannot_be_learned_are_named(tmp_path, capsys):
    with pytest.raises(asd_core.AsdError, match="a name"):
        asd_core.train(HEALTHY, faults={" ": fan(20, "bearing")})
    for clip in (*HEALTHY, fan(70, name="ok"), fan(20, "bearing", name="a=b")):
        (tmp_path / clip.name).write_bytes(clip.origin)
    faults = ["--faults", f"nothing={tmp_path / 'ok'}", "--faults", str(tmp_path / "a=b")]
    with pytest.raises(SystemExit):
        main(
            ["train", *map(str, tmp_path.glob("*.wav")), "--out", str(tmp_path / "m.asd"), *faults]
        )
    assert "nothing sound too like healthy" in capsys.readouterr().err
    assert {f.name for f in asd_core.load_model(tmp_path / "m.asd").faults} == {"a known fault"}
