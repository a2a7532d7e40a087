"""Many-dimensional vectors as points on a plane. For looking at only: nothing is scored here."""

import warnings

import numpy as np

from asd_core.arrays import Array

LEAST_FOR_UMAP = 10
_KEPT_DIMENSIONS = 50
_POWER_STEPS = 3
_NEIGHBOURS = 15


def principal_components(vectors: Array) -> Array:
    """(n, d) as (n, 2 to 50), by randomised SVD (Halko et al., 2011): sklearn loads too slowly."""
    centred = vectors - vectors.mean(axis=0)
    rng = np.random.default_rng(0)
    probe = rng.standard_normal((centred.shape[1], _KEPT_DIMENSIONS + 10), np.float32)
    for _ in range(_POWER_STEPS):
        span = np.linalg.qr(centred @ probe)[0]
        probe = centred.T @ span
    left, sizes, _ = np.linalg.svd(probe.T, full_matrices=False)
    points = (span @ left * sizes)[:, : min(_KEPT_DIMENSIONS, *vectors.shape)]
    # A fixed choice of sign keeps the map from flipping when a clip is added.
    points *= np.where(np.sum(points**3, axis=0) < 0, -1, 1)
    return np.pad(points, [(0, 0), (0, max(0, 2 - points.shape[1]))]).astype(np.float32)


def umap_points(components: Array) -> Array:
    """(n, 2), fitted to all the points at once: `transform` would hide outliers among the rest.

    Call it only in a worker process. It compiles for a minute or so, and two fits at once can
    abort the process.
    """
    with warnings.catch_warnings():
        # It warns of optional packages, and that a seed means one thread.
        warnings.simplefilter("ignore")
        from umap import UMAP

        neighbours = min(_NEIGHBOURS, len(components) // 2)
        start = components[:, :2] + np.random.default_rng(0).normal(0, 1e-6, (len(components), 2))
        return UMAP(neighbours, init=start, random_state=0).fit_transform(components)
