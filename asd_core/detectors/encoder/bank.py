"""The memory bank: each frequency row is matched to its own nearest healthy reference."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from asd_core.arrays import Array, spread_evenly

_MOST_REFERENCES = 1000
_LEAST_SPACING = 1e-4
_SPACING_RANGE = 2
"""A spacing counts as at most this factor from the usual: a lone reference would else forgive
anything near it, and a copy nothing."""


@dataclass(frozen=True)
class Bank:
    references: Array
    """(rows, references, width)"""
    spacing: Array
    """(rows, references): the mean distance to the nearest other references."""

    @classmethod
    def of(cls, pooled: Sequence[Array], neighbours: int, vouched: Sequence[int] = ()) -> "Bank":
        kept = np.union1d(spread_evenly(len(pooled), _MOST_REFERENCES), vouched).astype(int)
        references = np.stack([pooled[index] for index in kept], axis=1)
        nearest = (np.sort(_between(row), axis=1)[:, 1 : neighbours + 1] for row in references)
        spacing = np.stack([each.mean(axis=1) for each in nearest])
        usual = np.maximum(np.median(spacing, axis=1, keepdims=True), _LEAST_SPACING)
        spacing = spacing.clip(usual / _SPACING_RANGE, usual * _SPACING_RANGE)
        spacing = np.where(np.isin(kept, vouched), np.minimum(spacing, usual), spacing)
        return cls(references, spacing.astype(np.float32))

    def match(self, pooled: Array) -> tuple[Array, Array]:
        """For the lowest `len(pooled)` rows: the distance to the nearest reference, counted in
        that reference's spacing, and the (rows, width) reference."""
        rows = np.arange(len(pooled))
        distances = np.linalg.norm(self.references[: len(rows)] - pooled[:, None], axis=2)
        ratios = distances / self.spacing[: len(rows)]
        return ratios.min(axis=1), self.references[rows, ratios.argmin(axis=1)]


def _between(vectors: Array) -> Array:
    centred = vectors - vectors.mean(axis=0, dtype=np.float64)
    squares = np.square(centred).sum(axis=1)
    return np.sqrt(np.maximum(squares[:, None] + squares - 2 * centred @ centred.T, 0))
