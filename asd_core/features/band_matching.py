"""Distances from windows to their nearest references, band by band."""

from collections.abc import Sequence

import numpy as np

from asd_core.arrays import Array, Arrays, spread_evenly

MOST_REFERENCES = 1000
_SAME_SOUND_DB = 0.02
_VALUES_IN_CACHE = 2**18


class BandMatcher:
    """Holds (references, values) of one view, cut into bands of `width` values."""

    def __init__(self, references: Array, width: int) -> None:
        self.width, self.bands = width, references.shape[1] // width
        # Centred, so that float32 keeps small distances between levels near -100 dB.
        self._centre = references.mean(axis=0)
        cut = self._cut(references).swapaxes(1, 2)
        # With a 1 after each row's values, one product gives |reference|² - 2 row · reference.
        norms = np.square(cut).sum(axis=1, keepdims=True)
        self._terms = np.ascontiguousarray(np.concatenate([-2 * cut, norms], axis=1))

    def _cut(self, rows: Array) -> Array:
        """To (bands, rows, width)."""
        centred = (rows - self._centre)[:, : self.bands * self.width]
        return centred.reshape(len(rows), self.bands, self.width).swapaxes(0, 1)

    def nearest(self, rows: Array, barred: Array) -> Array:
        """(rows, bands) root-mean-square dB to the nearest reference that is not barred.

        `barred` is (rows, references).
        """
        cut = self._cut(rows)
        with_ones = np.concatenate([cut, np.ones_like(cut[..., :1])], axis=2)
        least, (barred_rows, barred_references) = np.square(cut).sum(axis=2), np.nonzero(barred)
        step = max(1, _VALUES_IN_CACHE // barred.size)
        for bands in (slice(first, first + step) for first in range(0, self.bands, step)):
            squares = with_ones[bands] @ self._terms[bands]
            squares[:, barred_rows, barred_references] = np.inf
            least[bands] += squares.min(axis=2)
        return np.sqrt(np.maximum(least, 0) / self.width).T


def highest_among_others(peaks: Array, groups: Array, rows: Array) -> Array:
    """(rows, values): the highest of the (references, values) outside each row's own group."""
    holder = groups[peaks.argmax(axis=0)]
    runner_up = np.where(groups[:, None] == holder, -np.inf, peaks).max(axis=0)
    return np.where(groups[rows, None] == holder, runner_up, peaks.max(axis=0))


def is_same_sound(references: Array, rows: Array) -> Array:
    """(rows, references): true for one that is this very window, unless that would leave none."""
    same = np.abs(references - rows[:, None]).mean(axis=2) < _SAME_SOUND_DB
    return same & ~same.all(axis=1, keepdims=True)


def representative_windows(windows: Sequence[Arrays]) -> Array:
    """Which windows to keep, so that scoring does not slow down as the training set grows."""
    if len(windows) <= MOST_REFERENCES:
        return np.arange(len(windows))
    outlines = np.stack([np.append(each["steady"][::2], each["impacts"]) for each in windows])
    return representatives(outlines, MOST_REFERENCES)


def representatives(points: Array, most: int) -> Array:
    """Indices of `most` rows: an even share, and the rows farthest from those, for rare states."""
    if len(points) <= most:
        return np.arange(len(points))
    points = points - points.mean(axis=0)
    norms = np.square(points).sum(axis=1)
    chosen = spread_evenly(len(points), most * 3 // 4).tolist()
    gap = norms + (norms[chosen] - 2 * points @ points[chosen].T).min(axis=1)
    gap[chosen] = -np.inf
    while len(chosen) < most:
        chosen.append(farthest := int(gap.argmax()))
        gap = np.minimum(gap, norms + norms[farthest] - 2 * points @ points[farthest])
        gap[farthest] = -np.inf
    return np.sort(chosen)
