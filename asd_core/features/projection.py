"""Many-dimensional vectors as points on a plane. For looking at only: nothing is scored here."""

import warnings
from importlib import import_module
from typing import Any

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

    Call it only in a worker process. The first call after installing compiles for most of a
    minute, and two fits at once can abort the process.
    """
    from sklearn.neighbors import NearestNeighbors

    count = min(_NEIGHBOURS, len(components) // 2)
    # Exact neighbours take less time than umap's own search takes to compile.
    distances, nearest = NearestNeighbors(n_neighbors=count - 1).fit(components).kneighbors()
    own = np.arange(len(components))
    graph = np.column_stack([own, nearest]), np.pad(distances, [(0, 0), (1, 0)]).astype(np.float32)
    start = components[:, :2] + np.random.default_rng(0).normal(0, 1e-6, (len(components), 2))
    with warnings.catch_warnings():
        # It warns of optional packages, and that a seed means one thread.
        warnings.simplefilter("ignore")
        mapper = _import_umap().UMAP(count, init=start, random_state=0, precomputed_knn=graph)
        return mapper.fit_transform(components)


def _import_umap() -> Any:
    """Without compiling pynndescent, its search for neighbours, which is slow and goes unused."""
    from numba import config

    disabled, config.DISABLE_JIT = config.DISABLE_JIT, True
    try:
        import_module("pynndescent")
    finally:
        config.DISABLE_JIT = disabled
    return import_module("umap")
