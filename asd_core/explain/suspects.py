"""Reads a detector's evidence as the frequency ranges and moments that made its score."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from asd_core.arrays import Array, runs
from asd_core.detectors.base import BandEvidence, FrameEvidence
from asd_core.explain.change import Moment

_RANGES_A_VIEW = 3
_LEAST_SHARE = 0.02
_SHORTEST_MOMENT_S = 0.1
_MOST_TIME_IN_MOMENTS = 0.4


@dataclass(frozen=True)
class Suspect:
    view: str
    low_hz: float
    high_hz: float
    share: float


def strongest_run(values: Array) -> tuple[int, int]:
    """The stretch with the greatest sum over the root of its length: a matched filter, which
    finds one tall value or many slightly raised ones without a threshold. The end is exclusive."""
    sums = np.concatenate([[0], np.cumsum(values)])
    lengths = np.arange(len(sums)) - np.arange(len(sums))[:, None]
    fit = np.where(lengths > 0, (sums - sums[:, None]) / np.sqrt(np.maximum(lengths, 1)), -np.inf)
    start, end = np.unravel_index(np.argmax(fit), fit.shape)
    return int(start), int(end)


def widened(change: Array, searched: slice) -> slice:
    """The core of a change, and its neighbours while they have changed over half as much."""
    first, last = (searched.start + end for end in strongest_run(change[searched]))
    least = change[first:last].mean() / 2
    while first > 0 and change[first - 1] > least > 0:
        first -= 1
    while last < len(change) and change[last] > least > 0:
        last += 1
    return slice(first, last)


def suspects(evidence: Sequence[tuple[BandEvidence, float]]) -> list[Suspect]:
    """From each view and the weight of its branch, the largest share first."""
    found = []
    for bands, weight in evidence:
        left = np.nan_to_num(bands.excess).astype(float)
        fits, ranges = [], []
        for _ in range(_RANGES_A_VIEW):
            start, end = strongest_run(left)
            if left[start:end].sum() <= 0:
                break
            fits.append(left[start:end].sum() ** 2 / (end - start))
            ranges.append((float(bands.edges_hz[start]), float(bands.edges_hz[end])))
            left[start:end] = -left[start:end].sum()
        for fit, (low, high) in zip(fits, ranges, strict=True):
            found.append(Suspect(bands.view, low, high, weight * bands.share * fit / sum(fits)))
    found.sort(key=lambda suspect: -suspect.share)
    return found[:1] + [suspect for suspect in found[1:] if suspect.share >= _LEAST_SHARE]


def frame_course(frames: FrameEvidence, low_hz: float = 0, high_hz: float = np.inf) -> Array:
    """Each frame's part in the score, from one band where the detector can tell."""
    if frames.plane is None or frames.edges_hz is None:
        return frames.excess
    inside = (frames.edges_hz[1:] > low_hz) & (frames.edges_hz[:-1] < high_hz)
    return frames.plane[inside].mean(axis=0) if inside.any() else frames.excess


def telling_moments(
    frames: FrameEvidence, start_s: float, low_hz: float = 0, high_hz: float = np.inf
) -> tuple[Moment, ...]:
    """The few moments that hold most of the score, or none if it is spread over the window."""
    if len(frames.times_s) < 3:
        return ()
    step = float(np.median(np.diff(frames.times_s)))
    course = np.maximum(frame_course(frames, low_hz, high_hz), 0)
    if frames.selected is not None and frames.selected.any():
        high = frames.selected.astype(bool)
    else:
        course = smoothed(course, round(_SHORTEST_MOMENT_S / step))
        high = course > course.max() / 3
        if high.mean() > _MOST_TIME_IN_MOMENTS or course[high].sum() <= course.sum() / 2:
            return ()
    times = start_s + frames.times_s
    return tuple(
        Moment(max(start_s, float(times[first]) - step / 2), float(times[last - 1]) + step / 2)
        for first, last in sorted(runs(high), key=lambda run: -course[run[0] : run[1]].sum())
    )


def smoothed(values: Array, width: int) -> Array:
    """A centred running mean."""
    half = min(width // 2, len(values) - 1)
    kernel = np.full(2 * half + 1, 1 / (2 * half + 1))
    return np.convolve(np.pad(values, half, mode="reflect"), kernel, mode="valid")
