"""Tells what kind of change lies in each frequency range that a detector points to."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from asd_core.explain.change import Change
from asd_core.explain.comparison import Comparison
from asd_core.explain.finders.impacts import find_hidden_sounds, find_impacts
from asd_core.explain.finders.rhythms import (
    find_changed_rhythm,
    find_new_pulse,
    find_new_pulsing,
    find_pulsing_dips,
    find_stronger_beat,
    pulse_rate,
)
from asd_core.explain.finders.timing import timed
from asd_core.explain.finders.tones import find_own_tone, find_tone
from asd_core.explain.suspects import Suspect, strongest_run

_MOST_SUSPECTS = 6
_MOST_CHANGES = 3
_LEAST_SHARE_OF_FIRST = 0.15
_LEAST_BAND_DB = 0.5
_DEEP_PULSING_DB = 10.0
_DROWNING_DB = 20.0
_CLEAR_BAND_DB = 2.0
_AROUND_A_TONE_HZ = 200

Finder = Callable[[Comparison, float, float], Change | None]


def find_changes(comparison: Comparison, suspects: Sequence[Suspect]) -> list[Change]:
    """The strongest first. Suspects that turn out to be one change pool their shares."""
    level = _find_level(comparison)
    changes: list[Change] = []
    for suspect in suspects[:_MOST_SUSPECTS]:
        change = replace(_identify(comparison, suspect), share=suspect.share)
        if level and change.kind in ("band", "pattern"):
            change = replace(level, share=suspect.share)
        change = timed(comparison, change)
        for place, known in enumerate(changes):
            if _same(known, change):
                changes[place] = _joined(comparison, known, change)
                break
        else:
            changes.append(change)
    changes.sort(key=lambda change: -change.share)
    kept = [
        c for c in changes[:_MOST_CHANGES] if c.share >= _LEAST_SHARE_OF_FIRST * changes[0].share
    ]
    return [_with_rate(comparison, change) for change in kept]


def _same(known: Change, other: Change) -> bool:
    if _is_vague(known) or _is_vague(other):
        return known.overlap(other) > 0
    if _pulses_in(known, other) or _pulses_in(other, known):
        return True
    if known.louder != other.louder:
        return False
    if known.is_stretch or other.is_stretch:
        return known.overlap(other) > 0
    if known.moments and other.moments:
        return any(moment.overlaps(other.moments[0]) for moment in known.moments)
    touching = -0.25 if known.kind == "band" else 0
    return known.kind == other.kind and known.overlap(other) > touching


def _is_vague(change: Change) -> bool:
    return change.kind == "pattern" or change.rates_hz is not None


def _pulses_in(rhythm: Change, peaks: Change) -> bool:
    """A band that swells and fades has higher peaks for that reason alone."""
    is_pulsing = rhythm.kind == "rhythm" and rhythm.gap.usual > _DEEP_PULSING_DB
    return is_pulsing and peaks.kind in ("clicks", "knocks") and rhythm.overlap(peaks) > 0.5


def _joined(comparison: Comparison, known: Change, other: Change) -> Change:
    share = known.share + other.share
    if known.is_stretch or other.is_stretch:
        known = known if known.is_stretch or other.share < known.share / 4 else other
    elif known.kind == other.kind == "band":
        low_hz, high_hz = min(known.low_hz, other.low_hz), max(known.high_hz, other.high_hz)
        known = _band_change(comparison, comparison.inside("steady", low_hz, high_hz))
    elif _is_vague(known):
        known = known if _is_vague(other) or other.share < known.share / 4 else other
    elif not _is_vague(other) and _pulses_in(other, known):
        known = other
    return replace(known, share=share)


def _identify(comparison: Comparison, suspect: Suspect) -> Change:
    for finder in _FINDERS.get(suspect.view, _FINDERS["fine"]):
        if change := finder(comparison, suspect.low_hz, suspect.high_hz):
            return change
    return Change("pattern", suspect.low_hz, suspect.high_hz)


def _find_band(comparison: Comparison, low_hz: float, high_hz: float) -> Change | None:
    """A steady rise or fall, with its edges taken from the steady spectrum."""
    change = comparison.difference("steady")
    searched = comparison.inside("steady", low_hz, high_hz)
    sign = np.sign(change[searched].sum())
    first, last = (searched.start + end for end in strongest_run(sign * change[searched]))
    found = _band_change(comparison, slice(first, last))
    return found if abs(found.gap.usual) >= _LEAST_BAND_DB else None


def _band_change(comparison: Comparison, values: slice) -> Change:
    gap, edges = comparison.gap("steady", values), comparison.edges("steady", values)
    course = comparison.steady_course(comparison.inside("impacts", *edges), gap)
    return Change("band", *edges, gap, course=course)


def _find_clear_band(comparison: Comparison, low_hz: float, high_hz: float) -> Change | None:
    """One large enough to account for a change in any view."""
    change = _find_band(comparison, low_hz, high_hz)
    if change is None or abs(change.gap.usual) < _CLEAR_BAND_DB:
        return None
    power = comparison.gap("fine", comparison.inside("fine", change.low_hz, change.high_hz))
    return change if 0 < power.usual / change.gap.usual < 2 else None


def _find_cover(comparison: Comparison, low_hz: float, high_hz: float) -> Change | None:
    """A band around a tone that changed as much as the tone did, and so accounts for it."""
    tone = find_own_tone(comparison, low_hz, high_hz)
    margin = max(_AROUND_A_TONE_HZ, 0.1 * high_hz)
    band = _find_clear_band(comparison, low_hz - margin, high_hz + margin)
    if band is None or band.high_hz - band.low_hz < margin:
        return None
    return band if tone is None or band.gap.usual / tone.gap.usual > 0.7 else None


def _find_knocks_on_tone(comparison: Comparison, low_hz: float, high_hz: float) -> Change | None:
    """Knocks raise a tone's mean level, but not its level most of the time."""
    tone = find_own_tone(comparison, low_hz, high_hz)
    if tone is None or tone.course is None or not tone.louder:
        return None
    is_steady = np.median(tone.course) > tone.gap.usual / 3
    return None if is_steady else find_impacts(comparison, low_hz, high_hz, sign=1)


def _find_loud_tone(comparison: Comparison, low_hz: float, high_hz: float) -> Change | None:
    """One that drowns whatever else its band does."""
    change = find_tone(comparison, low_hz, high_hz)
    return change if change and change.gap.usual > _DROWNING_DB else None


def _find_level(comparison: Comparison) -> Change | None:
    """The same rise or fall at every frequency, in the steady sound and the peaks alike."""
    top_hz = min(comparison.top_hz, comparison.profile.content_hz)
    steady, peaks = (comparison.inside(view, 0, top_hz) for view in ("steady", "impacts"))
    changes = comparison.difference("steady")[steady]
    shift = float(np.median(changes))
    spread = max(changes.std(), abs(comparison.gap("impacts", peaks).usual - shift))
    if abs(shift) < max(1, 2.5 * spread):
        return None
    gap = comparison.gap("steady", steady)
    return Change("level", 0, top_hz, gap, course=comparison.steady_course(peaks, gap))


def _with_rate(comparison: Comparison, change: Change) -> Change:
    if change.kind in ("tone", "burst", "rhythm", "level") or not change.louder:
        return change
    return replace(change, rate_hz=pulse_rate(comparison, change.low_hz, change.high_hz))


# For each view: the changes that would move it, the most specific description first.
_FINDERS: dict[str, Sequence[Finder]] = {
    "tones": (find_tone, find_impacts, _find_band),
    "own_tones": (
        _find_cover,
        _find_knocks_on_tone,
        find_tone,
        find_new_pulsing,
        find_own_tone,
        find_impacts,
        _find_band,
    ),
    "steady": (find_pulsing_dips, find_tone, find_new_pulsing, _find_band, find_impacts),
    "impacts": (find_new_pulsing, find_impacts, find_tone, _find_band),
    "fine": (
        find_tone,
        find_new_pulsing,
        _find_clear_band,
        find_impacts,
        find_hidden_sounds,
        _find_band,
    ),
    "rhythm": (
        _find_loud_tone,
        find_new_pulsing,
        partial(find_impacts, sign=1),
        find_hidden_sounds,
        _find_clear_band,
        find_impacts,
        find_tone,
        find_changed_rhythm,
    ),
    "envelope": (
        find_stronger_beat,
        partial(find_new_pulse, smooth=True),
        find_new_pulsing,
        partial(find_impacts, sign=1),
        find_new_pulse,
        find_impacts,
        find_changed_rhythm,
    ),
    "pulses": (
        partial(find_new_pulse, smooth=True),
        _find_loud_tone,
        partial(find_impacts, sign=1),
        find_new_pulse,
        find_changed_rhythm,
    ),
}
