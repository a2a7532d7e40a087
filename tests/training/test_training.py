from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import asd_core
from asd_core.audio.decode import read_audio
from asd_core.audio.sound import Audio
from asd_core.audio.sources import Source
from asd_core.features import band_matching
from asd_core.synthetic.machines import machine_sound
from benchmarks.harmless import stopped
from benchmarks.sets import in_memory


def fans(count, *, seconds=2, unit=0, rate=16_000, name="{unit}-{seed}.wav"):
    return [
        in_memory(
            name.format(unit=unit, seed=seed),
            machine_sound("fan", unit=unit, seed=seed, duration_s=seconds, rate=rate),
            rate,
        )
        for seed in range(count)
    ]


def left_out(model):
    return {clip.name: clip.left_out for clip in model.clips if clip.left_out}


def test_too_few_clips_are_refused_with_the_minimum_and_the_causes():
    with pytest.raises(asd_core.AsdError, match=r"(?s)at least 3 .*2 could be.*b.wav: .*empty"):
        asd_core.train([*fans(2), Source("b.wav", b"")])


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"detector": "band"}, "no detector 'band'. Choose from bands"),
        ({"filter": "wiener"}, "no filter 'wiener'"),
        ({"preset": "slow"}, "no preset"),
        ({"settings": {"k": 3}}, "no setting 'k'"),
        ({"detector": "timbre-gmm", "settings": {"k": "many"}}, "whole number"),
        ({"false_alarm_rate": 5}, "For 5%, give 0.05"),
        ({"filter": "correlation"}, "needs machine-only"),
        ({"exclude": {"x.wav": [(0, 1)]}}, "x.wav"),
    ],
)
def test_a_wrong_argument_names_the_remedy(options, cause):
    with pytest.raises(asd_core.AsdError, match=cause):
        asd_core.train(fans(3), **options)


def test_a_sound_counts_once_in_any_container_and_is_never_its_own_neighbour(gear):
    clips = gear[0][::8]
    copy = Source("copy.wav", read_audio(clips[0]).encoded())
    model, plain = asd_core.train([*clips, copy, clips[1]]), asd_core.train(clips)
    assert "same sound" in left_out(model)["copy.wav"]
    assert model.threshold == plain.threshold
    table = model.score([copy, gear[1][0]])
    assert list(table.trained_on) == [True, False]
    assert table.score[0] > model.calibration.scores.min() - 1


def test_a_stopped_and_a_faulty_clip_are_set_aside_and_can_be_put_back(gear):
    bad = [stopped(gear[0][0], seed=0), replace(gear[2][0], name="just another.flac")]
    model = asd_core.train([*gear[0][:40], *bad])
    assert {clip.name for clip in model.clips if clip.set_aside} >= {each.name for each in bad}
    assert set(model.score(gear[2]).verdict) == {"anomalous"}
    kept = asd_core.train([*gear[0][:40], *bad], keep=bad[1]).clips[-1]
    assert (kept.left_out, kept.odd) == ("", True)


def test_several_stopped_clips_are_a_state_and_several_faulty_ones_are_pointed_to(gear):
    resting = [stopped(gear[0][0], seed) for seed in range(3)]
    faulty = [replace(source, name=f"more {n}.flac") for n, source in enumerate(gear[2][:3])]
    model = asd_core.train([*gear[0][::3], *resting, *faulty])
    assert [(clip.state, clip.left_out) for clip in model.clips[-6:-3]] == [("stopped", "")] * 3
    assert model.assess(stopped(gear[0][0], 9)).cause == "stopped"
    assert all(clip.odd or clip.set_aside for clip in model.clips[-3:])


def test_clips_that_the_table_leaves_out_are_warned_of():
    table = pd.DataFrame({"file": ["0-0.wav", "0-1.wav"], "Result": ["OK", "NG"]})
    model = asd_core.train(fans(5), metadata=table)
    assert left_out(model).keys() == {"0-1.wav"}
    assert "no row for 3" in model.recipe.warnings[-1]


def test_a_second_operating_condition_with_three_clips_is_kept():
    other = fans(4, unit=1)
    model = asd_core.train([*fans(20), *other[:3]])
    assert left_out(model) == {}
    assert model.assess(other[3]).verdict != "anomalous"


def test_a_folder_of_faults_among_the_healthy_is_not_learned(data):
    model = asd_core.train(data / "mimii" / "pump" / "id_02", filter="none")
    assert ["faulty" in clip.left_out for clip in model.clips] == [True] * 5 + [False] * 10


def test_one_long_recording_trains_a_provisional_model():
    model = asd_core.train(fans(1, seconds=61))
    assert model.provisional
    assert model.trust.startswith("It has heard one sitting, at one speed.")
    assert "record on another day" in model.trust


def test_a_long_recording_that_starts_before_the_machine_does_teaches_no_silence():
    samples = read_audio(fans(1, seconds=80)[0]).samples
    room = read_audio(stopped(fans(1, seconds=20)[0], seed=0)).samples
    model = asd_core.train(in_memory("shift.wav", np.hstack([room, samples]), 16_000))
    assert "20 s were left out" in model.recipe.warnings[-1]
    assert model.assess(stopped(fans(1, seconds=10)[0], seed=1)).cause == "stopped"


def test_different_recorders_are_warned_of():
    mixed = asd_core.train([*fans(3), *fans(6, rate=48_000)[3:]])
    assert "different recorders" in mixed.recipe.warnings[0]


def test_one_stray_file_costs_the_model_no_bandwidth_or_length():
    narrow, short = fans(1, rate=8000, name="narrow.wav"), fans(1, seconds=0.7, name="short.wav")
    model = asd_core.train([*fans(6, rate=48_000), *narrow, *short])
    assert (model.intake.rate, model.intake.window_s) == (48_000, 2)
    assert left_out(model).keys() == {"narrow.wav", "short.wav"}


def test_the_channels_used_are_stored():
    clips = [
        Source(c.name, Audio(read_audio(c).samples * [[0], [1]], 16_000).encoded()) for c in fans(3)
    ]
    assert asd_core.train(clips).intake.channels == (1,)


def test_a_rare_condition_survives_when_references_are_thinned(monkeypatch):
    monkeypatch.setattr(band_matching, "MOST_REFERENCES", 12)
    model = asd_core.train(
        [*fans(19, seconds=1), *fans(2, seconds=1, unit=1), *fans(40, seconds=1)[19:]],
        keep=fans(2, seconds=1, unit=1),
    )
    assert len(model.profile.clip) == 12
    assert {19, 20} & set(model.profile.clip)


def test_progress_rises_to_the_end_and_can_cancel():
    shares = []
    asd_core.train(fans(4), progress=lambda share, message: shares.append(share))
    assert np.diff(shares).min() > -1e-9
    assert shares[-1] == pytest.approx(1)
    with pytest.raises(ZeroDivisionError):
        asd_core.train(fans(4), progress=lambda share, message: 1 / 0)
