"""Distances from windows to their nearest references, band by band."""

import numpy as np

from asd_core.arrays import Array, spread_evenly

_SAME_SOUND_DB = 0.02


class BandMatcher:
    """Holds (references, values) of one view, cut into bands of `width` values."""

    def __init__(self, references: Array, width: int) -> None:
        self.width, self.bands = width, references.shape[1] // width
        # Centred, so that float32 keeps small distances between levels near -100 dB.
        self._centre = references.mean(axis=0)
        self._cut_references = np.ascontiguousarray(self._cut(references).swapaxes(1, 2))
        self._norms = np.square(self._cut_references).sum(axis=1, keepdims=True)

    def _cut(self, rows: Array) -> Array:
        """To (bands, rows, width)."""
        centred = (rows - self._centre)[:, : self.bands * self.width]
        return centred.reshape(len(rows), self.bands, self.width).swapaxes(0, 1)

    def nearest(self, rows: Array, barred: Array) -> Array:
        """(rows, bands) root-mean-square dB to the nearest reference that is not barred.

        `barred` is (rows, references).
        """
        cut = self._cut(rows)
        squares = (-2 * cut) @ self._cut_references
        squares += self._norms
        if barred.any():
            squares += np.where(barred, np.float32(np.inf), np.float32(0))
        least = squares.min(axis=2) + np.square(cut).sum(axis=2)
        return np.sqrt(np.maximum(least, 0) / self.width).T


def highest_among_others(peaks: Array, groups: Array, rows: Array) -> Array:
    """(rows, values): the highest of the (references, values) outside each row's own group."""
    holder = groups[peaks.argmax(axis=0)]
    runner_up = np.where(groups[:, None] == holder, -np.inf, peaks).max(axis=0)
    return np.where(groups[rows, None] == holder, runner_up, peaks.max(axis=0))


def is_same_sound(references: Array, row: Array) -> Array:
    """True for references that are this very window, unless that would leave none."""
    same = np.abs(references - row).mean(axis=1) < _SAME_SOUND_DB
    return same & (not same.all())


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
