"""Tells a recording's channels apart: the machine, a tachometer, or an unused input."""

import numpy as np

from asd_core.arrays import Array

_SILENT_POWER = 1e-18
_DEAD_DB = 35
_FAINT_DB = 20
"""This far under the loudest channel, one adds only its own noise."""
_AS_LOUD_DB = 10
_MOST_BETWEEN_LEVELS = 0.15
"""The share of a tachometer's samples that lie midway. A sine has 26%, and sound has more."""
_WIDEST_SWING = 2.0**33
_MOST_JITTER = 0.1
_FRAME = 512


def tacho_hz(samples: Array, rate: int) -> float | None:
    """The pulses a second, if mono samples switch evenly between two levels."""
    thinned = samples[:: max(1, len(samples) // 4099) | 1]
    low, high = float(thinned.min()), float(thinned.max())
    middle, swing = (low + high) / 2, high - low
    if not 0 < swing < _WIDEST_SWING:
        return None
    if not np.mean(np.abs(thinned - middle) <= 0.2 * swing) < _MOST_BETWEEN_LEVELS:
        return None
    settled = np.flatnonzero(np.abs(samples - middle) > 0.2 * swing)
    is_high = samples[settled] > middle
    periods = np.diff(settled[1:][is_high[1:] & ~is_high[:-1]])
    if len(periods) < 3 or np.median(np.abs(np.diff(periods))) > _MOST_JITTER * periods.mean():
        return None
    return float(rate / periods.mean())


def live_channels(samples: Array) -> tuple[int, ...]:
    """The channels of (channels, n) that carry a sound of their own."""
    with np.errstate(invalid="ignore", over="ignore"):
        power = np.nan_to_num(samples.var(axis=1), nan=0, posinf=0)
    found = np.flatnonzero((power > _SILENT_POWER) & (samples.max(axis=1) > samples.min(axis=1)))
    if len(found) > 1:
        found = np.array([row for row in found if not tacho_hz(samples[row], 1)] or found)
        found = found[power[found] > power[found].max() * 10 ** (-_DEAD_DB / 10)]
    if len(found) < 2:
        return tuple(found.tolist())
    thinned = samples[found, :: max(1, samples.shape[1] // 8192)]
    with np.errstate(invalid="ignore", divide="ignore"):
        copies = np.triu(np.abs(np.corrcoef(thinned)) > 0.99999, k=1).any(axis=0)
    return tuple(found[~copies].tolist())


def machine_channels(samples: Array) -> tuple[int, ...]:
    """The live channels that hold the machine, with the one to listen to first."""
    live = live_channels(samples)
    if len(live) < 2:
        return live
    rows = [row for row in live if not _is_hiss_or_hum(samples[row])] or list(live)
    levels = 10 * np.log10(samples[rows].var(axis=1))
    under = dict(zip(rows, levels.max() - levels, strict=True))
    return tuple(
        sorted((r for r in rows if under[r] < _FAINT_DB), key=lambda r: under[r] > _AS_LOUD_DB)
    )


def why_passed_over(samples: Array, row: int) -> str:
    """What a channel that `machine_channels` left out, or put later, holds."""
    if not np.ptp(samples[row]):
        return "is silent"
    if tacho_hz(samples[row], 1):
        return "is a tachometer, which gives the speed"
    if _is_hiss_or_hum(samples[row]):
        return "holds only hiss or hum"
    is_faint = samples[row].var() * 10 ** (_AS_LOUD_DB / 10) < samples.var(axis=1).max()
    return "is much fainter" if is_faint else "is a copy"


def _is_hiss_or_hum(samples: Array) -> bool:
    """An open input gives even, white noise, or the mains and nothing above it."""
    frames = samples[: min(len(samples) // _FRAME, 400) * _FRAME].reshape(-1, _FRAME)
    power = np.abs(np.fft.rfft((frames - frames.mean()) * np.hanning(_FRAME))) ** 2 + 1e-30
    spectrum = power.mean(axis=0)
    above_hum = spectrum[_FRAME // 32 : _FRAME * 7 // 16]
    course = power[:, _FRAME // 32 :].sum(axis=1)
    is_even = above_hum.std() < 0.3 * above_hum.mean() and course.std() < 0.15 * course.mean()
    low = spectrum[: _FRAME // 32]
    return bool(is_even and (low.mean() < 2 * above_hum.mean() or low[:4].sum() > 0.99 * low.sum()))
