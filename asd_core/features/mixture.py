"""Gaussian mixtures as plain arrays, which stay sound when the points are few."""

import warnings
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from asd_core import extras
from asd_core.arrays import Array

_MOST_COMPONENTS = 4
_POINTS_A_COMPONENT = 25
_PRIOR_POINTS = 2
"""Covariances are drawn towards the data's variances as if by this many further points."""


@dataclass(frozen=True)
class Mixture:
    weights: Array
    means: Array
    """(components, dimensions)"""
    covariances: Array

    @cached_property
    def _roots(self) -> Array:
        return np.linalg.cholesky(self.covariances)

    @cached_property
    def _log_peaks(self) -> Array:
        volumes = np.log(np.diagonal(self._roots, axis1=1, axis2=2) * np.sqrt(2 * np.pi))
        return np.log(self.weights) - volumes.sum(axis=1)

    def log_density(self, points: Array) -> Array:
        """(n,) of (n, dimensions)."""
        offsets = (points - self.means[:, None]).swapaxes(1, 2)
        squares = np.square(np.linalg.solve(self._roots, offsets)).sum(axis=1)
        return np.logaddexp.reduce(self._log_peaks[:, None] - squares / 2, axis=0)

    def log_distance(self, points: Array) -> Array:
        """Ranks points as −`log_density` does. For one component, log(1 + Mahalanobis²)."""
        below_peak = np.logaddexp.reduce(self._log_peaks) - self.log_density(points)
        return np.log1p(2 * np.maximum(below_peak, 0))

    def sample(self, count: int, rng: np.random.Generator) -> Array:
        components = rng.choice(len(self.weights), count, p=self.weights)
        noise = rng.standard_normal((count, self.means.shape[1]))
        return self.means[components] + np.einsum("nij,nj->ni", self._roots[components], noise)


def fit_mixture(points: Array, *, least_spread: Array, seed: int) -> Mixture:
    """To two or more (n, dimensions) points. `least_spread` is added to each dimension's."""
    shares = _memberships(points / np.hypot(points.std(axis=0), least_spread), seed)
    shares = shares[:, shares.sum(axis=0) >= 1]
    counts = shares.sum(axis=0)
    means = shares.T @ points / counts[:, None]
    offsets = points - means[:, None]
    scatter = np.einsum("nc,cni,cnj->cij", shares, offsets, offsets)
    variances = np.diag(scatter.sum(axis=0)) / (len(points) - len(counts))
    shrunk = (scatter + _PRIOR_POINTS * np.diag(variances)) / (
        counts[:, None, None] - 1 + _PRIOR_POINTS
    )
    return Mixture(counts / counts.sum(), means, shrunk + np.diag(least_spread**2))


def _memberships(points: Array, seed: int) -> Array:
    """(n, components), with as many components as the Bayesian information criterion allows."""
    most = min(_MOST_COMPONENTS, len(points) // _POINTS_A_COMPONENT)
    if most < 2:
        return np.ones((len(points), 1))
    extras.require("timbre")
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.mixture import GaussianMixture

    with warnings.catch_warnings():
        # A rough split is enough, and one that has not settled loses on the criterion.
        warnings.simplefilter("ignore", ConvergenceWarning)
        fits = [
            GaussianMixture(count, reg_covar=0.01, random_state=seed).fit(points)
            for count in range(1, most + 1)
        ]
    return min(fits, key=lambda fit: fit.bic(points)).predict_proba(points)
