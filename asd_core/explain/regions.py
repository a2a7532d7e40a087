"""Turns changes into the boxes that are drawn and played."""

from collections.abc import Sequence

import numpy as np

from asd_core.explain.change import Change, Moment
from asd_core.explain.comparison import Comparison
from asd_core.explain.explanation import Neighbour, Region
from asd_core.explain.sentences import label
from asd_core.features.views import impact_power

MOST_MOMENTS = 6
_MOST_WEAKER_MOMENTS = 3
_MOST_LESSER_MOMENTS = 2


def regions_of(
    changes: Sequence[Change], comparison: Comparison, nearest: Neighbour
) -> list[Region]:
    """A box for a change that lasts throughout, and one for each clear moment of a brief one."""
    whole = Moment(comparison.start_s, comparison.start_s + comparison.audio.duration_s)
    regions = []
    for place, change in enumerate(changes):
        most = MOST_MOMENTS if change.louder else _MOST_WEAKER_MOMENTS
        moments = change.moments[: _MOST_LESSER_MOMENTS if place else most] or (whole,)
        starts = _healthy_clicks(change, moments, comparison, nearest)
        regions += [
            Region(m.start_s, m.end_s, change.low_hz, change.high_hz, label(change), change.kind, s)
            for m, s in zip(moments, starts, strict=True)
        ]
    return regions


def _healthy_clicks(
    change: Change, moments: Sequence[Moment], comparison: Comparison, nearest: Neighbour
) -> list[float | None]:
    """A click is compared with a click, and the healthy recording has its own at other moments."""
    if change.kind != "clicks" or not change.moments or nearest.sound is None:
        return [None] * len(moments)
    bands = comparison.inside("impacts", change.low_hz, change.high_hz)
    profile = comparison.profile
    power, step_s = impact_power(nearest.sound.samples, profile.rate, profile.recipe)
    healthy, own = np.log(power[bands] + 1e-30).mean(axis=0), comparison.plane[bands].mean(axis=0)
    least = np.median(healthy) + 0.45 * (healthy.max() - np.median(healthy))
    starts: list[float | None] = []
    unused = healthy.copy()
    for moment in moments:
        first = int((moment.start_s - comparison.start_s) / step_s)
        length = max(1, round((moment.end_s - moment.start_s) / step_s))
        lead = int(np.argmax(own[min(first, len(own) - 1) :][:length]))
        unused = unused if unused.max() >= least else healthy.copy()
        start = max(0, min(int(np.argmax(unused)) - lead, len(healthy) - length))
        unused[start : start + length] = -np.inf
        starts.append(nearest.start_s + start * step_s)
    return starts
