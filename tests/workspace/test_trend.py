from asd_core.figures.score_axis import ScoreAxis
from asd_core.figures.trend import timeline_figure
from asd_core.model.records import Assessment, WindowScore
from asd_core.workspace.trend import Event, find_events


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
