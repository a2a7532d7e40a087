"""Finds a tone that is new, lost, moved or changed in level."""

import numpy as np

from asd_core.arrays import Array
from asd_core.explain.change import Change
from asd_core.explain.comparison import Comparison
from asd_core.explain.signals import envelope
from asd_core.features.own_tones import tone_levels
from asd_core.features.spectra import to_db
from asd_core.features.views import prominence

_SKIRT_BINS = 2
_AUDIBLE_DB = 4.0
_NEAREST_IN_BAND = 3
_INTERMITTENT_DB = 4.0
_FARTHEST_MOVE = 0.06
_LEAST_OWN_TONE_DB = 1.0


def find_tone(comparison: Comparison, low_hz: float, high_hz: float) -> Change | None:
    """A tone, if narrow peaks hold more of the band's difference than its broad shape does."""
    band = comparison.inside("fine", low_hz, high_hz)
    band = slice(max(0, band.start - _SKIRT_BINS), band.stop + _SKIRT_BINS)
    own = comparison.views["fine"]
    distances = np.sum(np.square(comparison.healthy("fine", band) - own[band]), axis=1)
    count = min(_NEAREST_IN_BAND, len(comparison.similar))
    nearest = comparison.others[np.argsort(distances)[:count]]
    usual = np.median(comparison.profile.views["fine"][nearest], axis=0)
    narrow, own_peaks, usual_peaks = (
        prominence(each, bins=comparison.profile.recipe.tone_bins)
        for each in (own - usual, own, usual)
    )
    is_peak = np.where(narrow > 0, own_peaks, usual_peaks) > _AUDIBLE_DB
    tonal = np.where(is_peak & (np.abs(narrow) > 0.75 * _AUDIBLE_DB), narrow, 0)
    broad = own - usual - narrow
    if np.sum(np.square(tonal[band])) <= np.sum(np.square(broad[band])):
        return None
    changed = band.start + int(np.argmax(np.abs(tonal[band])))
    louder = tonal[changed] > 0
    peak = _summit(own if louder else usual, changed)
    around = slice(max(0, peak - 1), peak + 2)
    gap = comparison.gap_of(own[around].max(), comparison.healthy("fine", around).max(axis=1))
    absent = (usual_peaks if louder else own_peaks)[around].max() < 0.75 * _AUDIBLE_DB
    hz = comparison.hz["fine"]
    tone_hz, moved_from_hz = peak_hz(own if louder else usual, peak, hz), None
    reach = max(3, round(_FARTHEST_MOVE * peak))
    near = slice(max(0, peak - reach), peak + reach + 1)
    other = near.start + int(np.argmin(tonal[near] * np.sign(tonal[changed])))
    if 0.5 < -tonal[other] / tonal[changed] < 2:
        spectrum = usual if louder else own
        other_hz = peak_hz(spectrum, _summit(spectrum, other), hz)
        tone_hz, moved_from_hz = (tone_hz, other_hz) if louder else (other_hz, tone_hz)
    elif (gap.usual > 0) != louder:
        return None
    low_hz, high_hz = around_tones((tone_hz, moved_from_hz or tone_hz), hz)
    course = _level_over_time(comparison, tone_hz) + gap.usual
    if louder and np.median(course) < gap.usual - _INTERMITTENT_DB and np.sum(tonal[band] > 0) > 8:
        return None  # A brief noise has a ragged spectrum, with many peaks.
    return Change(
        "tone", low_hz, high_hz, gap, (), tone_hz, moved_from_hz, absent=bool(absent), course=course
    )


def find_own_tone(comparison: Comparison, low_hz: float, high_hz: float) -> Change | None:
    """The change in one of the machine's steady tones, which counts though it is small."""
    places, weights = comparison.profile.own_tones
    hz = comparison.hz["fine"]
    inside = (hz[places] >= low_hz) & (hz[places] <= high_hz)
    if not inside.any():
        return None
    own = tone_levels(comparison.views["fine"][None], places)[0]
    healthy = tone_levels(comparison.profile.views["fine"], places)[comparison.others]
    tone = int(np.argmax(inside * weights * np.abs(own - healthy).min(axis=0)))
    gap = comparison.gap_of(own[tone], healthy[:, tone])
    if not inside[tone] or abs(gap.usual) < _LEAST_OWN_TONE_DB:
        return None
    usual = comparison.usual("fine")
    tone_hz = peak_hz(usual, _summit(usual, places[tone]), hz)
    course = _level_over_time(comparison, tone_hz) + gap.usual
    return Change("tone", *around_tones((tone_hz,), hz), gap, tone_hz=tone_hz, course=course)


def around_tones(tones_hz: tuple[float, ...], hz: Array) -> tuple[float, float]:
    margin = max(4 * float(hz[0]), 0.02 * tones_hz[0])
    return max(0, min(tones_hz) - margin), max(tones_hz) + margin


def _level_over_time(comparison: Comparison, hz: float) -> Array:
    """In dB from its mean power."""
    width = _SKIRT_BINS * float(comparison.hz["fine"][0])
    power = np.square(envelope(comparison.audio, max(0, hz - width), hz + width).samples)
    return to_db(power) - to_db(power.mean())


def _summit(spectrum: Array, near: int) -> int:
    first = max(0, near - _SKIRT_BINS)
    return first + int(np.argmax(spectrum[first : near + _SKIRT_BINS + 1]))


def peak_hz(spectrum: Array, peak: int, hz: Array) -> float:
    """Between bins: the power-weighted centre of the peak."""
    around = slice(max(0, peak - 1), peak + 2)
    return float(np.average(hz[around], weights=10 ** ((spectrum[around] - spectrum[peak]) / 10)))
