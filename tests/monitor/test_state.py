from datetime import datetime, timedelta

import numpy as np
import pytest

from asd_core.features.departure import BANDS, RATES, Departure
from asd_core.monitor.condition import condition_of
from asd_core.monitor.readings import Reading, Thresholds
from asd_core.monitor.track import Track

LIMITS = Thresholds(0.05, check=4, alarm=7, strong=14)
START = datetime(2025, 1, 1)
MINUTE, TEN_MINUTES, DAY, WEEK = (timedelta(minutes=n) for n in (1, 10, 1440, 10080))
SIGNS = {
    ".": ("normal", 0),
    "-": ("normal", 3.5),
    "c": ("check", 5),
    "a": ("anomalous", 8),
    "A": ("anomalous", 20),
    "s": ("check", 20, "set-up"),
    "e": ("check", 20, "event"),
    "0": ("check", 20, "stopped"),
    "x": ("unusable", None),
}


def sound(db, band=10):
    values = np.zeros(3 * BANDS + RATES)
    values[band : band + 2] = db
    return Departure.of(values, 7000)


def followed(marks, every, sounds=None, track=None):
    """The track, and a letter for the state after each clip."""
    track, letters = track or Track(), ""
    for index, mark in enumerate(marks):
        time = every and (track.pace.last or START) + every
        heard = sounds[index] if sounds else sound(5 * (mark in "aA"))
        track.add(Reading(time, *SIGNS[mark], departure=heard), LIMITS)
        letters += {"ok": ".", "alert": "A", "urgent": "U"}.get(track.state, track.state[0])
    return track, letters


@pytest.mark.parametrize(
    ("every", "marks", "states"),
    [
        (WEEK, "..A..", "..ww."),
        (WEEK, "..aa", "..wA"),
        (WEEK, "..cccccccc", "....wwwwww"),
        (DAY, "..aaa", "..wwA"),
        (None, "..aaa", "..wwA"),
        (TEN_MINUTES, "........A....", "............."),
        (TEN_MINUTES, "........aaaaaa", ".........wwwwA"),
        (MINUTE, "............aaaaaaa", "..............wwwwA"),
        (WEEK, "..AAA0..........", "..wAAsAAAAAAww.."),
        (WEEK, "..eeexxx", "........"),
        (WEEK, "..ssssssss", "....wwwwww"),
    ],
)
def test_evidence_builds_at_any_pace(every, marks, states):
    assert followed(marks, every)[1] == states


def test_a_strong_alarm_on_a_route_asks_for_another_recording_which_settles_it():
    track, _ = followed("...A", WEEK)
    assert condition_of(track, track.pace.last).next_step.startswith("Record again now")
    assert followed("A", MINUTE, track=track)[1] == "A"
    assert followed("..", MINUTE, track=followed("...A", WEEK)[0])[1] == "w."


def test_a_small_step_counts_only_on_a_machine_that_has_been_steady_for_days():
    assert followed("." * 400 + "-" * 8, TEN_MINUTES)[1].endswith("...wwwwwA")
    assert followed("....-" * 80 + "c" * 8, TEN_MINUTES)[1].endswith("wA")
    assert set(followed("." * 100 + "-" * 50, TEN_MINUTES)[1]) == {"."}
    assert set(followed("....-" * 80 + "-" * 50, TEN_MINUTES)[1]) == {"."}


@pytest.mark.parametrize("every", [MINUTE, TEN_MINUTES])
def test_the_promised_false_alarms_make_no_alert_in_a_month(every):
    count = timedelta(days=30) // every
    marks = np.random.default_rng(0).choice(list(".-caA"), count, p=[0.66, 0.14, 0.15, 0.04, 0.01])
    assert set(followed(marks, every, [None] * count)[1]) == {".", "w"}


def test_urgent_is_very_large_or_large_and_growing_fast():
    def last_state(sizes, every=DAY):
        return followed("A" * len(sizes), every, list(map(sound, sizes)))[1][-1]

    assert last_state([12] * 9) == last_state([1, 2, 3, 5, 7, 9]) == "A"
    assert last_state([6, 6, 6, 40, 6]) == last_state(np.linspace(3, 15, 40)) == "A"
    assert last_state([22] * 3) == last_state([3, 3, 3, 7, 11, 11]) == "U"


def test_alike_alarms_are_one_case_and_another_sound_is_another():
    track = Track()
    bands = [10, 10, 10, 30, 10, 30, 30, 30]
    readings = (Reading(None, "anomalous", 9, departure=sound(8, band)) for band in bands)
    told = [(track.add(reading, LIMITS), track.spell.case) for reading in readings]
    assert told == [(1, 1), (1, 1), (1, 1), (2, 1), (1, 1), (2, 1), (2, 2), (2, 2)]


def test_a_case_is_not_pushed_out_of_mind_by_stray_alarms():
    track = Track()
    bands = [0, 0, 0, *range(3, 70, 2), 0]
    numbers = [
        track.add(Reading(None, "anomalous", 9, "", False, sound(9, b)), LIMITS) for b in bands
    ]
    assert numbers[-1] == 1 < len(track.cases.in_mind) < track.cases.count


def test_a_machine_is_overdue_by_its_own_routine():
    def is_overdue(marks, every, silence):
        track, _ = followed(marks, every)
        return condition_of(track, track.pace.last + silence).overdue

    assert is_overdue("." * 50, TEN_MINUTES, DAY)
    assert not is_overdue("." * 50, WEEK, WEEK + DAY)
    assert not is_overdue("." * 50, MINUTE, WEEK)
    assert is_overdue("....xxx", WEEK, MINUTE)


def test_undated_clips_neither_end_an_alert_by_being_trained_on_nor_end_the_routine():
    track, _ = followed("....AAA", DAY)
    late = track.pace.last + 2 * WEEK
    for _ in range(20):
        track.add(Reading(None, "normal", 0, trained_on=True, arrived=late), LIMITS)
    assert (track.state, condition_of(track, late).overdue) == ("alert", True)
    track.add(Reading(None, "normal", 0, arrived=late), LIMITS)
    assert [condition_of(track, now).overdue for now in (late, late + WEEK)] == [False, True]
