from datetime import datetime

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from asd_core.audio.sound import Audio
from asd_core.audio.sources import Source
from asd_core.figures.score_axis import ScoreAxis
from asd_core.figures.trend import timeline_figure
from asd_core.model.records import Assessment, Cause, WindowScore
from asd_core.workspace import demo, review
from asd_core.workspace.importing import import_recordings
from asd_core.workspace.models import DRIFT_SHARE
from asd_core.workspace.review import Need
from asd_core.workspace.scoring import score_machine
from asd_core.workspace.trend import Event, find_drifts, find_events, machine_drifts


def drifts(pattern):
    return find_drifts(mark == "^" for mark in pattern)


def test_a_drift_is_a_sustained_rise():
    assert drifts("..^...^^...^^^^^......") == []
    assert drifts("..^..^^^^^^") == [(5, 10, True)]
    assert drifts("^^^.^^^^..^") == [(0, 10, True)]
    assert drifts(".^^^^^^^......^") == [(1, 7, False)]


@given(st.lists(st.integers(1, 9), max_size=60))
def test_single_alarms_are_never_a_drift(gaps):
    assert drifts("".join("^" + "." * gap for gap in gaps)) == []


def test_a_healthy_machine_seldom_drifts():
    raised = np.random.default_rng(0).random(200_000) < DRIFT_SHARE
    assert 5 < len(find_drifts(raised.tolist())) < 200_000 / 5000


def test_a_worsening_machine_comes_first_in_the_fleet(trained, wav):
    trained.machines.add("A new one")
    assert [status.need for status in review.fleet(trained)] == [Need.ANOMALOUS, Need.RECORDINGS]
    worn = [wav(70 + n, fault="bearing", severity=1) for n in range(6)]
    undated = import_recordings(trained, [Source("x.wav", sound) for sound in worn], 1)
    score_machine(trained, 1)
    assert machine_drifts(trained, 1) == []
    for day, clip_id in enumerate(undated.clip_ids, 2):
        trained.clips.annotate([clip_id], recorded=datetime(2025, 3, day))
    first = review.fleet(trained)[0]
    assert (first.need, first.drift.end) == (Need.DRIFTING, datetime(2025, 3, 7))


def test_a_stopped_machine_comes_before_an_alarm(trained):
    hiss = 1e-4 * np.random.default_rng(0).standard_normal(16_000, np.float32)
    import_recordings(trained, Source("2025-02-20.wav", Audio(hiss, 16_000).encoded()), 1)
    score_machine(trained, 1)
    assert review.fleet(trained)[0].need == Need.STOPPED
    review.decide(trained, trained.clips.get(20), "", Cause.STOPPED)
    assert review.fleet(trained)[0].need == Need.ANOMALOUS


def test_neighbouring_windows_make_one_event():
    scores = [0, 2, 3, 0, 0, 5]
    windows = tuple(WindowScore(10 * n, 10 * n + 10, score) for n, score in enumerate(scores))
    events = find_events(Assessment("anomalous", 5, 1, windows=windows))
    assert events == [Event(50, 60, 55, 5), Event(10, 30, 25, 3)]


def test_an_excused_event_is_no_alarm():
    windows = (WindowScore(0, 10, 9, "event"), WindowScore(10, 20, 2), WindowScore(20, 30, 0))
    found = Assessment("anomalous", 2, 1, windows=windows)
    assert find_events(found) == [Event(10, 20, 15, 2), Event(0, 10, 5, 9, "event")]
    assert found.worst_window.start_s == 10
    points = timeline_figure(found.timeline, 1, 0.5).data[:3]
    shapes = {trace.marker.symbol: trace.customdata for trace in points}
    assert shapes == {"circle": ([25, 0],), "diamond": ([5, 9],), "triangle-up": ([15, 2],)}


def test_a_gross_score_leaves_room_for_the_rest_and_the_ticks_stay_true():
    assert ScoreAxis(-1, 1, 8).position([-1, 1, 8]) == [-1, 1, 8]
    scale = ScoreAxis(-1, 1, 900)
    lowest, threshold, highest = scale.position([-1, 1, 900])
    assert (threshold - lowest) / (highest - lowest) > 0.1
    ticks = scale.layout("Score")
    assert len(ticks["tickvals"]) >= 4
    assert scale.position([float(text) for text in ticks["ticktext"]]) == ticks["tickvals"]


def test_the_demos_fan_drifts_and_no_users_machine_is_touched(workspace):
    own = workspace.machines.add("Synthetic fan")
    fan = demo.start_demo(workspace)
    demo.demo_task(workspace, lambda *_: None, machine_id=fan.id, number=0)
    status = review.status(workspace, workspace.machines.get(fan.id))
    assert (fan.synthetic, status.need, status.out_of_date) == (True, Need.DRIFTING, False)
    assert "gross" in review.queue(workspace.scores.table(fan.id))["name"].iloc[0]
    assert workspace.clips.count(own.id) == 0
