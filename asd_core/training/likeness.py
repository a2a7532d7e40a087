"""Sorts windows into those that sound alike."""

from collections.abc import Iterator

import numpy as np

from asd_core.arrays import Array

_ROWS_AT_ONCE = 512


def clusters(rows: Array, owners: Array, within: float) -> Array:
    """A label for each row. Rows share one if they have one owner, or are chained by gaps of
    `within` or less."""
    labels = owners.copy()
    for part, squares in _square_gaps(rows):
        for row, is_near in zip(range(len(rows))[part], squares <= within**2, strict=True):
            if (joined := labels[is_near & (labels != labels[row])]).size:
                labels[np.isin(labels, joined)] = labels[row]
    return labels


def _square_gaps(rows: Array) -> Iterator[tuple[slice, Array]]:
    rows = (rows - rows.mean(axis=0)) / np.float32(rows.shape[1] ** 0.5)
    norms = np.square(rows).sum(axis=1)
    for first in range(0, len(rows), _ROWS_AT_ONCE):
        part = slice(first, first + _ROWS_AT_ONCE)
        yield part, norms[part, None] + norms - 2 * rows[part] @ rows.T
