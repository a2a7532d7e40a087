"""Finds changes that come and go: the machine's own clicks, new knocks, or one brief sound."""

from dataclasses import astuple

import numpy as np

from asd_core.arrays import Array, runs
from asd_core.explain.change import Change, Gap, Kind, Moment
from asd_core.explain.comparison import Comparison
from asd_core.explain.suspects import smoothed, widened

_CLICK_CREST_DB = 12.0
"""Peaks of steady noise stand about 7 dB above its median."""
_LEAST_CHANGE_DB = 1.5
_SMOOTHING_S = 0.012
_BURST_SMOOTHING_S = 0.08
_JOINING_S = 0.06
_MARGIN_S = 0.02
_MOST_TIME = 0.4
_LEAST_OUTSIDE_BANDS = 4


def find_impacts(
    comparison: Comparison, low_hz: float, high_hz: float, sign: int | None = None
) -> Change | None:
    """Peaks that have changed by clearly more than the steady sound under them."""
    peaks, steady = comparison.difference("impacts"), comparison.steady_change
    searched = comparison.inside("impacts", low_hz, high_hz)
    sign = np.sign(peaks[searched].sum()) if sign is None else sign
    # The impacts view's short frames let a steady change leak into the next band.
    padded = np.pad(np.maximum(sign * steady, 0), 1)
    under = np.maximum(padded[1:-1], np.maximum(padded[:-2], padded[2:]) / 2)
    own_part = sign * peaks - under
    bands = widened(own_part, searched)
    if own_part[bands].mean() < max(_LEAST_CHANGE_DB, 0.6 * under[bands].mean()):
        return None
    gap = comparison.gap("impacts", bands)
    level = smoothed(comparison.above_median[bands].mean(axis=0), _frames(comparison, _SMOOTHING_S))
    has_clicks = comparison.usual_crest[bands].mean() > _CLICK_CREST_DB
    course = _from_usual_peaks(comparison, bands)
    edges = comparison.edges("impacts", bands)
    if gap.usual < 0:
        if not has_clicks or gap.usual > -_LEAST_CHANGE_DB:
            return None
        gone = level.max() < _CLICK_CREST_DB / 2
        moments = () if gone else _moments(comparison, level, level > 0.7 * level.max())
        return Change("clicks", *edges, gap, moments, absent=bool(gone), course=course)
    loud = course > min(0.3 * course.max(), course.max() - _LEAST_CHANGE_DB)
    moments = _moments(comparison, level, loud)
    unchanged = peaks < gap.usual / 3
    kind: Kind = "knocks" if len(moments) != 1 else "burst"
    if not moments or (has_clicks and _with_own_clicks(comparison, loud, unchanged)):
        kind = "clicks"
    return Change(kind, *edges, gap, moments, course=course)


def find_hidden_sounds(comparison: Comparison, low_hz: float, high_hz: float) -> Change | None:
    """Brief sounds no louder than the machine's own peaks, told from those by their narrow band."""
    power = comparison.inside("fine", low_hz, high_hz)
    added = comparison.gap("fine", power)
    bands = comparison.inside("impacts", low_hz, high_hz)
    steady = comparison.gap("steady", comparison.inside("steady", low_hz, high_hz))
    if added.usual < max(0, 2 * steady.usual):
        return None
    level = comparison.above_median[bands].mean(axis=0)
    others = np.delete(comparison.above_median, bands, axis=0)
    if len(others) >= _LEAST_OUTSIDE_BANDS:
        elsewhere = np.median(others, axis=0)
        level = level - elsewhere * np.clip(
            level @ elsewhere / (elsewhere @ elsewhere + 1e-9), 0, 1
        )
    elif comparison.usual_crest[bands].mean() > _CLICK_CREST_DB:
        return None
    level = smoothed(level, _frames(comparison, _BURST_SMOOTHING_S))
    level -= np.median(level)
    if level.max() < max(2 * _LEAST_CHANGE_DB, 9 * np.median(np.abs(level))):
        return None
    moments = _moments(comparison, level, level > 0.6 * level.max())
    if not moments:
        return None
    kind: Kind = "knocks" if len(moments) > 1 else "burst"
    edges = comparison.edges("impacts", bands)
    return Change(kind, *edges, Gap(float(level.max())), moments, faint=True, course=level)


def describe_event(comparison: Comparison, moment: Moment) -> Change:
    first, last = (_frames(comparison, t - comparison.start_s) for t in astuple(moment))
    first = min(first, comparison.plane.shape[1] - 1)
    heard = comparison.inside("impacts", 0, comparison.top_hz)
    during = comparison.above_median[heard, first : last + 1].mean(axis=1)
    bands = widened(during, heard)
    gap, course = comparison.gap("impacts", bands), comparison.above_median[bands].mean(axis=0)
    faint = gap.beyond < _LEAST_CHANGE_DB
    if faint:
        gap = Gap(float(course[first : last + 1].max()))
    else:
        course = _from_usual_peaks(comparison, bands)
    edges = comparison.edges("impacts", bands)
    return Change("burst", *edges, gap, (moment,), faint=faint, share=1.0, course=course)


def _from_usual_peaks(comparison: Comparison, bands: slice) -> Array:
    return (comparison.plane[bands] - comparison.usual("impacts")[bands, None]).mean(axis=0)


def _frames(comparison: Comparison, seconds: float) -> int:
    return round(seconds / comparison.step_s)


def _with_own_clicks(comparison: Comparison, loud: Array, unchanged: Array) -> bool:
    """Whether the machine's clicks sound in the unchanged bands at the loud moments."""
    clicking = unchanged & (comparison.usual_crest > _CLICK_CREST_DB)
    if clicking.sum() < _LEAST_OUTSIDE_BANDS:
        return bool(unchanged.sum() < len(unchanged) / 2)
    reached = comparison.above_median[clicking][:, loud].mean(axis=1)
    return bool(np.median(reached / comparison.usual_crest[clicking]) > 0.45)


def _moments(comparison: Comparison, level: Array, marked: Array) -> tuple[Moment, ...]:
    """Each raised stretch of `level` that holds a marked frame; none if they fill the window."""
    raised = marked | (level > 0.4 * np.median(level[marked]))
    for first, last in runs(~raised):
        if first and last - first < _frames(comparison, _JOINING_S) and last < len(raised):
            raised[first:last] = True
    found = [(first, last) for first, last in runs(raised) if marked[first:last].any()]
    if sum(last - first for first, last in found) > _MOST_TIME * len(level):
        return ()
    found.sort(key=lambda run: -level[run[0] : run[1]].max())
    end_s = comparison.start_s + comparison.audio.duration_s
    return tuple(
        Moment(
            max(comparison.start_s, comparison.time_s(first) - _MARGIN_S),
            min(end_s, comparison.time_s(last) + _MARGIN_S),
        )
        for first, last in found
    )
