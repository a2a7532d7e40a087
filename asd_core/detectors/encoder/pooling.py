"""Pools an encoder's frames into one vector for each frequency row (arXiv 2603.04605)."""

import numpy as np

from asd_core.arrays import Array, Arrays

_MOST_STRETCHES = 32


def frame_weights(vectors: Array, emphasis: float) -> Array:
    """(rows, frames) weights (1 + d / max d) ** emphasis, which sum to one along a row.

    d is a frame's distance from its row's mean, so a click counts for more than its length.
    """
    distances = np.linalg.norm(vectors - vectors.mean(axis=1, keepdims=True), axis=2)
    weights = (1 + distances / (distances.max(axis=1, keepdims=True) + 1e-12)) ** emphasis
    return weights / weights.sum(axis=1, keepdims=True)


def pool(vectors: Array, times_s: Array, emphasis: float) -> Arrays:
    """`pooled` is (rows, width), of unit length. It is the sum of `parts`, one for each stretch
    of the window, which tell when a difference arose and are far smaller than the frames."""
    weights = frame_weights(vectors, emphasis)
    starts = np.linspace(0, len(times_s), min(len(times_s), _MOST_STRETCHES) + 1).astype(int)
    parts = np.add.reduceat(weights[..., None] * vectors, starts[:-1], axis=1)
    parts /= np.linalg.norm(parts.sum(axis=1), axis=1)[:, None, None] + 1e-12
    return {
        "pooled": parts.sum(axis=1),
        "parts": parts.astype(np.float16),
        "weights": np.add.reduceat(weights, starts[:-1], axis=1),
        "times_s": np.add.reduceat(times_s, starts[:-1]) / np.diff(starts),
    }
