"""Finds how fast a machine runs, against the speeds at which it was heard healthy.

A change of speed slides every tone and pulse along a logarithmic axis, so the shift at which a
window's lines best match the healthy ones is the change. Healthy windows of one speed are
averaged first, which leaves the machine's lines and fades the background's.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import scipy.fft

from asd_core.arrays import Array, Arrays
from asd_core.features.orders import ENVELOPE_HZ, STEP, TONES_HZ, less_local_mean, on_log_axis

MOST_STEPS = 120
"""About 60% faster, or 40% slower."""
_SAME_SPEED_STEPS = 1
_STATED_RPM_STEPS = 8
"""A stated speed may be a nominal one, 3% off."""
_LEAST_EVIDENCE = 0.45
"""A shift's correlation plus its lead over no shift. Background tones alone rarely reach it."""
_LEAST_FROM_PULSES = 0.1
_LEAST_AGREEMENT = 0.35
_PLAINLY_ALIKE = 0.7
_MOST_SPEEDS = 24
_SIZE = scipy.fft.next_fast_len(len(ENVELOPE_HZ) + len(TONES_HZ) + 2 * MOST_STEPS, real=True)


@dataclass(frozen=True)
class SpeedMatch:
    speed: float
    """The log of its ratio to the usual healthy speed."""
    offset: float
    """The same against the nearest healthy speed, and 0 if it runs at one of them."""
    shifts: Array
    """For each healthy speed, the steps at which the window's lines match it best."""
    is_clear: bool
    """False where the sound shows no speed, so that it is taken to be a healthy one."""


@dataclass(frozen=True)
class HeardSpeeds:
    patterns: Array
    """(speeds, values): the mean lines of the windows at each speed."""
    speeds: Array
    """Each as the log of its ratio to the usual one."""
    member_of: Array
    """For each window, which of them it ran at."""
    usual_rpm: Array
    """One value: NaN where no healthy recording's speed was stated."""
    is_tonal: Array
    """One value: the healthy windows agree on their lines, so those are not the background's."""

    @cached_property
    def _spectra(self) -> Array:
        return scipy.fft.rfft(self.patterns).conj()

    def match(self, pattern: Array, rpm: float = np.nan, among: Array | None = None) -> SpeedMatch:
        """`among` lists the healthy speeds that count as heard; by default all do."""
        scores, pulses = _correlations(pattern, self._spectra)
        heard = self.speeds if among is None else self.speeds[among]
        stated = float(np.log(rpm / self.usual_rpm))
        if np.isfinite(stated):
            expected = np.clip((stated - self.speeds) / STEP, -MOST_STEPS, MOST_STEPS)
            lags = np.arange(-MOST_STEPS, MOST_STEPS + 1)
            scores[np.abs(lags - expected[:, None]) > _STATED_RPM_STEPS] = 0
        best, steps, is_clear = _best_shift(scores, pulses, bool(self.is_tonal))
        speed = float(self.speeds[best] + steps * STEP)
        if np.isfinite(stated) and not (
            is_clear and abs(speed - stated) < _STATED_RPM_STEPS * STEP
        ):
            speed, is_clear = stated, True
        offset = float(min(speed - heard, key=abs))
        shifts = scores.argmax(axis=1) - MOST_STEPS
        return SpeedMatch(
            speed, offset * (abs(offset) > STEP * _SAME_SPEED_STEPS), shifts, is_clear
        )


def line_pattern(views: Arrays, spacing_hz: float) -> Array:
    """A window's tones and envelope lines, side by side. `spacing_hz` is that of its fine view.

    Views that are matched many times may keep the result as their "lines".
    """
    if "lines" in views:
        return views["lines"]
    # The root keeps one loud tone, which would match any other, from deciding alone.
    lines = np.sqrt(np.maximum(np.append(0, views["tones"]), 0))
    tones = less_local_mean(on_log_axis(lines, spacing_hz, TONES_HZ), 51)
    pulses = less_local_mean(views["envelope"], 101) if "envelope" in views else 0 * ENVELOPE_HZ
    # Low down, many steps share one bin, and would count it many times.
    tones *= np.sqrt(np.minimum(1, TONES_HZ * STEP / spacing_hz))
    pulses = pulses * np.sqrt(np.minimum(1, ENVELOPE_HZ / 100))
    pattern = np.zeros(_SIZE, np.float32)
    pattern[: len(tones)] = _unit(tones)
    pattern[len(tones) + MOST_STEPS :][: len(pulses)] = _unit(pulses)
    return _unit(pattern)


def speeds_of(windows: Sequence[Arrays], spacing_hz: float) -> HeardSpeeds:
    """From each window's views, and its "rpm" where that was stated."""
    patterns = np.stack([line_pattern(views, spacing_hz) for views in windows])
    return find_speeds(patterns, np.array([views.get("rpm", np.nan) for views in windows], float))


def find_speeds(patterns: Array, rpms: Array) -> HeardSpeeds:
    """Sorts windows by speed. `rpms` is NaN for those whose speed was not stated."""
    # Windows that are plainly alike are added up first, so that their lines are clearer.
    alike = (patterns @ patterns.T >= _PLAINLY_ALIKE) | np.eye(len(patterns), dtype=bool)
    leaders = (alike & ~(np.abs(np.log(rpms[:, None] / rpms)) > STEP)).argmax(axis=1)
    sums: list[Array] = []
    speeds: list[float] = []
    spectra = np.empty((0, _SIZE // 2 + 1), np.complex64)
    member_of, rpm_at_zero = np.zeros(len(patterns), int), np.nan
    for leader, size in Counter(leaders.tolist()).most_common():
        pattern, speed, place = patterns[leaders == leader].sum(axis=0), 0.0, None
        if sums:
            best, steps, _ = _best_shift(*_correlations(_unit(pattern), spectra), size > 2)
            speed = speeds[best] + steps * STEP
            stated = float(np.log(rpms[leader] / rpm_at_zero))
            speed = stated if abs(speed - stated) > _STATED_RPM_STEPS * STEP else speed
            gaps = np.abs(np.subtract(speeds, speed))
            if gaps.min() <= _SAME_SPEED_STEPS * STEP or len(sums) == _MOST_SPEEDS:
                place = int(gaps.argmin())
        if np.isnan(rpm_at_zero):
            rpm_at_zero = rpms[leader] / np.exp(speed)
        if place is None:
            place, spectra = len(sums), np.resize(spectra, (len(sums) + 1, _SIZE // 2 + 1))
            sums.append(0 * pattern)
            speeds.append(speed)
        sums[place] += pattern
        spectra[place] = scipy.fft.rfft(_unit(sums[place])).conj()
        member_of[leaders == leader] = place
    usual = np.quantile(np.take(speeds, member_of), 0.5, method="lower")
    others = np.stack(sums)[member_of] - patterns
    agreement = (others * patterns).sum(axis=1) / (np.linalg.norm(others, axis=1) + 1e-3)
    return HeardSpeeds(
        np.stack([_unit(each) for each in sums]),
        np.subtract(speeds, usual),
        member_of,
        np.array(rpm_at_zero * np.exp(usual)),
        np.array(np.median(agreement) >= _LEAST_AGREEMENT),
    )


def _correlations(pattern: Array, conjugate_spectra: Array) -> tuple[Array, Array]:
    """(speeds, shifts from -MOST_STEPS to MOST_STEPS), and the envelope's part in that."""
    both = np.stack([pattern, pattern])
    both[1, : len(TONES_HZ)] = 0
    circular = scipy.fft.irfft(scipy.fft.rfft(both)[:, None] * conjugate_spectra, _SIZE)
    whole, pulses = np.dstack([circular[..., -MOST_STEPS:], circular[..., : MOST_STEPS + 1]])
    return whole, pulses


def _best_shift(scores: Array, pulses: Array, trust_tones: bool) -> tuple[int, float, bool]:
    """A healthy speed, the steps from it, and whether the sound clearly shows that.

    `pulses` is the envelope's part in `scores`. Another machine's tones match at some shift too,
    so tones count alone only where the healthy ones are known to be this machine's.
    """
    unshifted = scores[:, MOST_STEPS]
    best, lag = np.unravel_index(scores.argmax(), scores.shape)
    peak = scores[best, lag]
    is_shown = 2 * peak - unshifted.max() >= _LEAST_EVIDENCE and 0 < lag < 2 * MOST_STEPS
    if not (is_shown and (trust_tones or pulses[best, lag] >= _LEAST_FROM_PULSES)):
        return int(unshifted.argmax()), 0.0, bool(2 * unshifted.max() >= _LEAST_EVIDENCE)
    before, after = scores[best, lag - 1], scores[best, lag + 1]
    between = (before - after) / min(2 * (before - 2 * peak + after), -1e-9)
    return int(best), float(lag - MOST_STEPS + between), True


def _unit(values: Array) -> Array:
    return values / (np.linalg.norm(values) + 1e-12)
