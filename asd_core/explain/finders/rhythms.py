"""Finds a band that pulses in a way that healthy ones do not, or has stopped doing so."""

import numpy as np

from asd_core.arrays import Array
from asd_core.explain.change import Change
from asd_core.explain.comparison import Comparison
from asd_core.explain.signals import envelope_spectrum
from asd_core.explain.suspects import strongest_run
from asd_core.features.orders import ENVELOPE_HZ, STEP, less_local_mean, widened
from asd_core.features.views import IMPACT_BANDS_A_RHYTHM_BAND

_STANDING_OUT_DB = 3.0
_MOST_HARMONICS, _FUNDAMENTAL_SHARE = 5, 0.9
_STRONGER_BEAT_DB = 6
_NEW_PULSE_DB = 6.0
_LEAST_DIP_DB = 1.0
_LINE_OVER_NOISE = 5.0
"""In amplitude. Noise passes this many times its median in one value in thirty million."""
_LEAST_CYCLES = 4
_LINE_HALF_WIDTH = 3
_OVER_OTHER_LINES = 1.5
_OWN_CYCLE_DB = 6.0


def pulse_rate(
    comparison: Comparison, low_hz: float, high_hz: float, rates: tuple[float, float] = (0, np.inf)
) -> float | None:
    """The rate of the band's clearest regular pulsing, if it has one."""
    spectrum = envelope_spectrum(comparison.audio, low_hz, high_hz)
    slowest = max(rates[0], _LEAST_CYCLES / comparison.audio.duration_s)
    searched = spectrum.between(slowest, min(rates[1], high_hz - low_hz))
    if not len(searched.hz):
        return None
    peak = int(np.argmax(searched.values))
    hz, depth = float(searched.hz[peak]), searched.values[peak]
    reach = max(hz / 2, 8 / comparison.audio.duration_s)
    noise = _LINE_OVER_NOISE * np.median(spectrum.between(hz - reach, hz + reach).values)
    if depth < noise:
        return None
    # Sharp pulses have harmonics as strong as their own rate.
    for divisor in (4, 3, 2):
        lower = spectrum.between(0.99 * hz / divisor, 1.01 * hz / divisor).values
        if hz / divisor >= slowest and len(lower) and lower.max() > max(noise, 0.4 * depth):
            return hz / divisor
    return hz


def find_new_pulsing(comparison: Comparison, low_hz: float, high_hz: float) -> Change | None:
    """A regular swelling at one rate, where the healthy windows have less of it."""
    change, groups = _change(comparison, low_hz, high_hz)
    standing_out = change - np.median(change, axis=1, keepdims=True)
    for place in np.argsort(-np.minimum(change, standing_out), axis=None)[:3]:
        group, rate = divmod(int(place), change.shape[1])
        if min(change[group, rate], standing_out[group, rate]) < _STANDING_OUT_DB:
            break
        if _is_own_cycle(comparison, rate):
            continue
        found = _pulsing(comparison, groups.start + group, rate)
        if found and found.low_hz < high_hz and found.high_hz > low_hz:
            return found
    return None


def find_new_pulse(
    comparison: Comparison, low_hz: float, high_hz: float, *, smooth: bool = False
) -> Change | None:
    """One exact rate that stands out more than in any healthy window; if `smooth`, no knocks."""
    change, groups = _change(comparison, low_hz, high_hz)
    cells = slice(groups.start * change.shape[1], groups.stop * change.shape[1])
    excess = comparison.views["pulses"][cells] - comparison.healthy("pulses", cells).max(axis=0)
    if excess.max() < _NEW_PULSE_DB:
        return None
    cell = cells.start + int(excess.argmax())
    group, rate = divmod(cell, change.shape[1])
    level = comparison.above_median[_impact_bands(slice(group, group + 1))].mean(axis=0)
    size = 4 * len(level)
    hz, lines = np.fft.rfftfreq(size, comparison.step_s), np.fft.rfft(level - level.mean(), size)
    slowest, fastest = comparison.profile.recipe.rhythm_edges_hz[rate : rate + 2]
    rate_hz = float(hz[np.argmax(np.abs(lines) * ((hz > 0.95 * slowest) & (hz < 1.05 * fastest)))])
    # Strokes have many harmonics, and the one that stands out most need not be the first.
    parts = rate_hz / np.arange(1, _MOST_HARMONICS + 1)
    strengths = np.interp(parts, hz, np.abs(lines))
    rate_hz = float(parts[strengths >= _FUNDAMENTAL_SHARE * strengths[0]][-1])
    bands = _pulsing_bands(comparison, group, rate_hz)
    course = comparison.above_median[bands].mean(axis=0)
    if not rate_hz or (smooth and not _is_one_swell(course, rate_hz * comparison.step_s)):
        return None
    gap = comparison.gap("pulses", slice(cell, cell + 1))
    edges = comparison.edges("impacts", bands)
    return Change("rhythm", *edges, gap, rate_hz=rate_hz, course=course)


def find_stronger_beat(comparison: Comparison, low_hz: float, high_hz: float) -> Change | None:
    """One of the machine's own rates that is far stronger, as when an engine fires unevenly."""
    if "envelope" not in comparison.views:
        return None
    own, profile = comparison.views["envelope"], comparison.profile
    steps = round(profile.speed(comparison.views).offset / STEP)
    places = np.clip(np.arange(len(own)) - steps, 0, len(own) - 1)
    healthy = widened(comparison.healthy("envelope", slice(None)))[:, places]
    is_line = (own == widened(own[None])[0]) & (less_local_mean(own, 101) > _STANDING_OUT_DB)
    is_own = less_local_mean(np.median(healthy, axis=0), 101) > _STRONGER_BEAT_DB / 2
    excess = np.where(is_line & is_own, own - healthy.max(axis=0), 0)
    if excess.max() < _STRONGER_BEAT_DB:
        return None
    # Its harmonics rise with it.
    place = int(np.argmax(excess > excess.max() / 2))
    gap = comparison.gap_of(float(own[place]), healthy[:, place])
    return Change("rhythm", low_hz, high_hz, gap, rate_hz=float(ENVELOPE_HZ[place]), is_own=True)


def find_pulsing_dips(comparison: Comparison, low_hz: float, high_hz: float) -> Change | None:
    """A band that keeps its power, but whose quiet moments have sunk because it now pulses.

    It may be too narrow to stand out in the rhythm view's wide bands.
    """
    steady, power = (
        comparison.gap(view, comparison.inside(view, low_hz, high_hz)).usual
        for view in ("steady", "fine")
    )
    if steady > -_LEAST_DIP_DB or power < steady / 2:
        return None
    rate_hz, recipe = pulse_rate(comparison, low_hz, high_hz), comparison.profile.recipe
    rate = int(np.searchsorted(recipe.rhythm_edges_hz, rate_hz or 0)) - 1
    if not 0 <= rate < recipe.rhythm_half_octaves:
        return None
    change, groups = _change(comparison, low_hz, high_hz)
    group = groups.start + int(np.argmax(change[:, rate]))
    found = _at_rate(comparison, (low_hz, high_hz), rate_hz, group, rate)
    return found if found.louder else None


def find_changed_rhythm(comparison: Comparison, low_hz: float, high_hz: float) -> Change:
    """The range of rates at which the band's swelling and fading has changed most."""
    change, groups = _change(comparison, low_hz, high_hz)
    by_rate = change.mean(axis=0)
    runs = [strongest_run(sign * by_rate) for sign in (1, -1)]
    first, last = max(runs, key=lambda r: abs(by_rate[r[0] : r[1]].sum()) / np.sqrt(r[1] - r[0]))
    count = change.shape[1]
    cells = np.arange(groups.start, groups.stop)[:, None] * count + np.arange(first, last)
    healthy = comparison.healthy("rhythm", slice(None))[:, cells.ravel()].mean(axis=1)
    gap = comparison.gap_of(comparison.views["rhythm"][cells.ravel()].mean(), healthy)
    rates = comparison.profile.recipe.rhythm_edges_hz[[first, last]]
    bands = _impact_bands(groups)
    return Change(
        "rhythm",
        *comparison.edges("impacts", bands),
        gap,
        rates_hz=(float(rates[0]), float(rates[1])),
        course=comparison.above_median[bands].mean(axis=0),
    )


def _change(comparison: Comparison, low_hz: float, high_hz: float) -> tuple[Array, slice]:
    """(rhythm bands, rates) in dB, and which rhythm bands those are."""
    bands = comparison.inside("impacts", low_hz, high_hz)
    width = IMPACT_BANDS_A_RHYTHM_BAND
    groups = slice(bands.start // width, (bands.stop - 1) // width + 1)
    rates = comparison.profile.recipe.rhythm_half_octaves
    return comparison.difference("rhythm").reshape(-1, rates)[groups], groups


def _impact_bands(groups: slice) -> slice:
    width = IMPACT_BANDS_A_RHYTHM_BAND
    return slice(groups.start * width, groups.stop * width)


def _pulsing(comparison: Comparison, group: int, rate: int) -> Change | None:
    recipe = comparison.profile.recipe
    bands = _impact_bands(slice(group, group + 1))
    slowest, fastest = recipe.rhythm_edges_hz[rate : rate + 2]
    edges = comparison.edges("impacts", bands)
    rate_hz = pulse_rate(comparison, *edges, (0.95 * slowest, 1.05 * fastest))
    if rate_hz is None:
        return None
    bands = _pulsing_bands(comparison, group, rate_hz)
    course = comparison.above_median[bands].mean(axis=0)
    if not _is_one_swell(course, rate_hz * comparison.step_s):
        return None
    return _at_rate(comparison, comparison.edges("impacts", bands), rate_hz, group, rate)


def _pulsing_bands(comparison: Comparison, group: int, rate_hz: float) -> slice:
    """The impact bands that pulse at a rate, around the one of a rhythm band that does most."""
    bands = _impact_bands(slice(group, group + 1))
    times = np.arange(comparison.plane.shape[1]) * comparison.step_s
    depths = np.abs(comparison.above_median @ np.exp(2j * np.pi * rate_hz * times))
    deepest = bands.start + int(np.argmax(depths[bands]))
    shallow = np.flatnonzero(depths < depths[deepest] / 2)
    return slice(
        int(shallow[shallow < deepest].max(initial=-1)) + 1,
        int(shallow[shallow > deepest].min(initial=len(depths))),
    )


def _is_one_swell(level: Array, cycles_a_frame: float) -> bool:
    """Knocks and a machine's strokes repeat too, but with a comb of harmonics."""
    size = 4 * len(level)
    lines = np.abs(np.fft.rfft((level - level.mean()) * np.hanning(len(level)), size))
    own = np.abs(np.arange(len(lines)) - cycles_a_frame * size) <= 4 * _LINE_HALF_WIDTH
    slow = np.arange(len(lines)) < min(4 * _LEAST_CYCLES, cycles_a_frame * size / 3)
    return bool(lines[own].max(initial=0) > _OVER_OTHER_LINES * lines[~own & ~slow].max(initial=0))


def _is_own_cycle(comparison: Comparison, rate: int) -> bool:
    """Whether healthy sound pulses at this rate already, in any band."""
    usual = comparison.usual("rhythm").reshape(-1, comparison.profile.recipe.rhythm_half_octaves)
    around = usual[:, max(0, rate - 2) : rate + 3]
    return bool(np.max(usual[:, rate] - np.median(around, axis=1)) > _OWN_CYCLE_DB)


def _at_rate(
    comparison: Comparison, edges: tuple[float, float], rate_hz: float | None, group: int, rate: int
) -> Change:
    cell = group * comparison.profile.recipe.rhythm_half_octaves + rate
    gap = comparison.gap("rhythm", slice(cell, cell + 1))
    course = comparison.above_median[comparison.inside("impacts", *edges)].mean(axis=0)
    return Change("rhythm", *edges, gap, rate_hz=rate_hz, course=course)
