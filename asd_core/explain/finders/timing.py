"""Finds when a tone, a band or a rhythm that is there for only part of a window starts and ends.

One step up and down is fitted to the change's level over time. The step is believed only if the
rest of the window is much like the healthy sound; otherwise the change lasts throughout.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.ndimage import median_filter

from asd_core.arrays import Array, runs
from asd_core.explain.change import LONGEST_BURST_S, Change, Gap, Moment
from asd_core.explain.comparison import Comparison
from asd_core.explain.finders.tones import around_tones, peak_hz
from asd_core.explain.suspects import smoothed, widened
from asd_core.features.spectra import power_spectrogram, to_db
from asd_core.features.views import mel_power, prominence

_SHORTEST_S = 0.25
"""Of a stretch, and of the rest of the window."""
_CLICK_S = 0.2
_LEAST_BAND_STEP_DB = 3.0
_LEAST_PAUSE_DB = 6.0
"""A smaller one is more likely a passing noise than a change that stops and starts again."""
_LEAST_TONE_STEP_DB = 5.0
_TONE_OVER_SCATTER = 6
"""In median deviations: a short stretch's spectrum is ragged."""
_MOST_LEFT_IN_REST = 0.5
"""What the rest of the window may keep of a change, as a share of its step."""
_MOST_LIKE_IT_ELSEWHERE = 0.1
_NEIGHBOUR_BINS = 12


@dataclass(frozen=True)
class _Step:
    inside: Array
    """By frame."""
    size: float
    frame_s: float

    def moments(self, comparison: Comparison) -> tuple[Moment, ...]:
        """The longest first. The frames lie evenly about the middle of the window."""
        count, duration_s = len(self.inside), comparison.audio.duration_s
        edges = duration_s / 2 + (np.arange(count + 1) - count / 2) * self.frame_s
        edges[[0, -1]] = 0, duration_s
        times = (comparison.start_s + edges).tolist()
        found = sorted(runs(self.inside), key=lambda run: run[0] - run[1])
        return tuple(Moment(times[first], times[last]) for first, last in found)


def timed(comparison: Comparison, change: Change) -> Change:
    """The change, measured anew in its own stretch if it has one."""
    if change.kind == "rhythm" and change.rate_hz:
        found = _pulsing_stretch(comparison, change)
    else:
        found = _tone_stretch(comparison, change)
    # A band that comes and goes can pass for a tone or a rhythm, in either direction.
    is_directed = change.kind not in ("tone", "rhythm", "pattern")
    for sign in (1 if change.louder else -1,) if is_directed else (1, -1):
        found = found or _band_stretch(comparison, change, sign)
    return found if found and _holds(found, change) else change


def _holds(stretch: Change, change: Change) -> bool:
    """Whether it is the change that was found, and no mere shift of the background."""
    if abs(stretch.gap.usual) < abs(change.gap.usual) / 2 or stretch.overlap(change) <= 0:
        return False
    longest = stretch.moments[0]
    length_s = longest.end_s - longest.start_s
    if change.rate_hz and length_s * change.rate_hz < 2:
        return False
    if not change.moments:
        return True
    if stretch.kind == "band" and length_s < LONGEST_BURST_S:
        return False
    held = [any(map(moment.overlaps, stretch.moments)) for moment in change.moments]
    return held[0] and sum(held) > len(held) / 2


def _fit_step(values: Array, frame_s: float, weights: Array | None = None) -> _Step | None:
    """By least squares: raised between two times, or everywhere but between them."""
    count, least = len(values), max(1, round(_SHORTEST_S / frame_s))
    weights = np.ones(count) if weights is None else weights
    centred = weights * (values - np.average(values, weights=weights))
    sums, mass, lengths = (
        (totals := np.concatenate([[0], np.cumsum(each)])) - totals[:, None]
        for each in (centred, weights, np.ones(count))
    )
    possible = (lengths >= least) & (lengths <= count - least)
    if not possible.any():
        return None
    spread = np.where(possible, mass * (weights.sum() - mass), np.inf)
    first, last = divmod(int(np.argmax(sums**2 / spread)), count + 1)
    # A sliver at either end of the window belongs to what lies beside it.
    frames = np.arange(count)
    between = (frames >= first * (first >= least)) & ((frames < last) | (count - last < least))
    inside = between if sums[first, last] > 0 else ~between
    if inside.all() or not inside.any():
        return None
    size = abs(sums[first, last]) * weights.sum() / spread[first, last]
    return _Step(inside, float(size), frame_s)


def _direction(comparison: Comparison, change: Change) -> int:
    if change.kind in ("pattern", "rhythm"):
        band = comparison.inside("fine", change.low_hz, change.high_hz)
        return 1 if comparison.gap("fine", band).usual > 0 else -1
    return 1 if change.louder or change.moved_from_hz else -1


def _tone_stretch(comparison: Comparison, change: Change) -> Change | None:
    recipe, hz, sign = (
        comparison.profile.recipe,
        comparison.hz["fine"],
        _direction(comparison, change),
    )
    size = recipe.fine_size(comparison.audio.rate)
    power = power_spectrogram(comparison.audio.samples, size=size, hop=size // 4)[1 : 1 + len(hz)]
    if change.tone_hz:
        peak = int(np.argmin(np.abs(hz - change.tone_hz)))
    else:
        band = comparison.inside("fine", change.low_hz, change.high_hz)
        narrow = prominence(comparison.difference("fine"), bins=recipe.tone_bins)
        peak = band.start + int(np.argmax(sign * narrow[band]))
        if sign * narrow[peak] < _LEAST_TONE_STEP_DB:
            return None
    # A click raises the tone's neighbours too, and its frames say nothing of the tone.
    beside = np.median(power[max(0, peak - _NEIGHBOUR_BINS) : peak + _NEIGHBOUR_BINS + 1], axis=0)
    own = power[max(0, peak - 1) : peak + 2].max(axis=0)
    usual_noise = max(np.median(beside), 0.03 * np.percentile(own, 95), 1e-30)
    weights = 1 / np.maximum(1, beside / usual_noise / 2) ** 2
    step = _fit_step(sign * np.sqrt(own), size // 4 / comparison.audio.rate, weights)
    if step is None:
        return None
    during, rest = (
        to_db(np.average(power[:, part], axis=1, weights=weights[part]))
        for part in (step.inside, ~step.inside)
    )
    rise = sign * (during - rest)
    if not _is_narrow(rise, peak, recipe.tone_bins):
        return None
    level = float(np.median(to_db(own[~step.inside])))
    healthy = comparison.healthy("fine", slice(max(0, peak - 1), peak + 2)).max(axis=1)
    left = sign * comparison.gap_of(level, healthy).usual
    if left > _MOST_LEFT_IN_REST * rise[peak]:
        return None
    gap = comparison.gap_of(during[peak], healthy)
    if sign * gap.usual < _LEAST_TONE_STEP_DB / 2:
        return None
    if change.tone_hz:
        return replace(change, gap=gap, moments=step.moments(comparison))
    tone_hz = peak_hz(during if sign > 0 else rest, peak, hz)
    without = comparison.usual("fine") if sign > 0 else during
    return Change(
        "tone",
        *around_tones((tone_hz,), hz),
        gap,
        step.moments(comparison),
        tone_hz,
        absent=bool(prominence(without, bins=recipe.tone_bins)[peak] < _LEAST_TONE_STEP_DB),
        share=change.share,
        course=to_db(own) - during[peak] + gap.usual,
    )


def _is_narrow(rise: Array, peak: int, bins: int) -> bool:
    """Against the higher of its two sides, since the edge of a band stands above one."""
    around = np.pad(rise, _NEIGHBOUR_BINS, mode="reflect")[peak : peak + 2 * _NEIGHBOUR_BINS + 1]
    side = max(np.median(around[:_NEIGHBOUR_BINS]), np.median(around[-_NEIGHBOUR_BINS:]))
    scatter = _TONE_OVER_SCATTER * np.median(np.abs(prominence(rise, bins=bins)))
    return bool(rise[peak] - side >= max(_LEAST_TONE_STEP_DB, scatter, 0.6 * rise[peak]))


def _band_stretch(comparison: Comparison, change: Change, sign: int) -> Change | None:
    recipe, rate = comparison.profile.recipe, comparison.audio.rate
    size = recipe.steady_size(rate)
    frame_s = size // 2 / rate
    levels = to_db(
        mel_power(
            comparison.audio.samples,
            rate,
            size=size,
            hop=size // 2,
            bands=recipe.steady_bands,
            top=recipe.top_hz(rate),
        )
    )
    bands = comparison.inside("steady", change.low_hz, change.high_hz)
    heard = comparison.inside("steady", 0, comparison.top_hz)
    # The first fit tells the band's edges, and the second is made between them.
    for _ in range(2):
        course = median_filter(levels[bands].mean(axis=0), 2 * round(_CLICK_S / frame_s) + 1)
        step = _fit_step(sign * course, frame_s)
        if step is None:
            return None
        during, rest = (
            _steady(comparison, levels[:, part]) for part in (step.inside, ~step.inside)
        )
        changed = sign * (during - rest)[heard]
        bands = widened(changed, slice(min(bands.start, len(changed) - 1), bands.stop))
    assert step
    rise = float(sign * (during - rest)[bands].mean())
    healthy = comparison.healthy("steady", bands).mean(axis=1)
    own, left = (comparison.gap_of(part[bands].mean(), healthy) for part in (during, rest))
    pauses = step.inside[0] and step.inside[-1]
    if rise < (_LEAST_PAUSE_DB if pauses else _LEAST_BAND_STEP_DB) or sign * own.beyond <= 0:
        return None
    if abs(left.usual) > _MOST_LEFT_IN_REST * min(rise, abs(own.usual)):
        return None
    # The machine's own strokes come again.
    raised = sign * course > np.median(sign * course[~step.inside]) + step.size / 2
    if np.mean(raised[~step.inside]) > _MOST_LIKE_IT_ELSEWHERE:
        return None
    # A short stretch may miss the machine's cycle, so healthy windows are no measure of it.
    is_short = bool(step.inside.mean() < 0.5)
    gap = Gap(sign * rise) if is_short else own
    return Change(
        "band",
        *comparison.edges("steady", bands),
        gap,
        step.moments(comparison),
        faint=is_short,
        share=change.share,
        course=course - np.median(course[step.inside]) + gap.usual,
    )


def _steady(comparison: Comparison, levels: Array) -> Array:
    """As the steady view, of some frames."""
    recipe, count = comparison.profile.recipe, levels.shape[1]
    first = int(recipe.steady_from * count)
    last = max(first + 1, int(recipe.steady_to * count))
    return np.sort(levels, axis=1)[:, first:last].mean(axis=1)


def _pulsing_stretch(comparison: Comparison, change: Change) -> Change | None:
    assert change.rate_hz
    bands = comparison.inside("impacts", change.low_hz, change.high_hz)
    level = comparison.above_median[bands].mean(axis=0)
    turning = np.exp(2j * np.pi * change.rate_hz * comparison.step_s * np.arange(len(level)))
    width = round(max(_SHORTEST_S, 1 / change.rate_hz) / comparison.step_s)
    depth = np.abs(smoothed((level - smoothed(level, width)) * turning, width))
    depth = median_filter(depth, width)
    thinning = max(1, width // 8)
    step = _fit_step(depth[::thinning], thinning * comparison.step_s)
    if step is None or depth[::thinning][~step.inside].mean() > _MOST_LEFT_IN_REST * step.size:
        return None
    return replace(change, moments=step.moments(comparison))
