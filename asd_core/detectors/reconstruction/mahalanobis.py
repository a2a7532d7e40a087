"""The DCASE baseline's selective Mahalanobis mode (Harada et al., arXiv 2303.00455)."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from asd_core.arrays import Array, spread_evenly
from asd_core.detectors.base import TrainingData
from asd_core.detectors.reconstruction.front_ends import MelReconstructor, MelSettings
from asd_core.progress import Progress
from asd_core.settings import setting

_MOST_CONDITIONS = 8
_MOST_WINDOWS_OF_A_CONDITION = 200


@dataclass(frozen=True)
class MahalanobisSettings(MelSettings):
    by_frame: bool = setting(
        False,
        "As the baseline: covariances are of single frames, and the operating condition is picked "
        "once for the window. Otherwise both go by runs of five frames.",
        paper=True,
    )


class Mahalanobis(MelReconstructor[MahalanobisSettings]):
    name = "mahalanobis"
    summary = "The autoencoder, forgiving errors of the kind that it also makes on healthy sound."
    Settings = MahalanobisSettings

    def _after_network(self, data: TrainingData, progress: Progress) -> None:
        commonest = dict(Counter(data.domains).most_common(_MOST_CONDITIONS))
        domains = np.array([domain if domain in commonest else "" for domain in data.domains])
        conditions, whiteners = np.unique(domains), []
        for done, condition in enumerate(conditions):
            progress(done / len(conditions), "Measuring the errors on healthy sound")
            members = np.flatnonzero(domains == condition)
            if not self.settings.by_frame:
                members = members[spread_evenly(len(members), _MOST_WINDOWS_OF_A_CONDITION)]
            residuals = (self.residuals(data.healthy[index]) for index in members.tolist())
            whiteners.append(whitener(map(self._vectors, residuals)))
        self._state["whiteners"] = np.stack(whiteners)

    def _weighed(self, residuals: Array) -> Array:
        """Whitened for the operating condition that leaves each run, or the window, smallest."""
        whitened = self._vectors(residuals) @ self._state["whiteners"]
        distances = np.square(whitened).sum(axis=2)
        nearest = (distances.sum(axis=1) if self.settings.by_frame else distances).argmin(axis=0)
        return whitened[nearest, np.arange(whitened.shape[1])].reshape(residuals.shape)

    def _vectors(self, residuals: Array) -> Array:
        """A row for each frame of each run, or for each run."""
        _, frames, values = residuals.shape
        return residuals.reshape(-1, values if self.settings.by_frame else frames * values)


def whitener(residuals: Iterable[Array]) -> Array:
    """The covariance to the power −½, from batches of residuals.

    Being symmetric, it keeps each error at its own time and frequency. The covariance is shrunk
    towards a multiple of the identity by values / (values + runs), so that a few clips are enough.
    """
    products, total, count = np.zeros(()), np.zeros(()), 0
    for rows in residuals:
        products, total, count = products + rows.T @ rows, total + rows.sum(0), count + len(rows)
    variances, axes = np.linalg.eigh(products / count - np.outer(total, total) / count**2)
    shrinkage = len(variances) / (len(variances) + count)
    variances = (1 - shrinkage) * np.maximum(variances, 0) + shrinkage * variances.mean()
    return ((axes / np.sqrt(np.maximum(variances, 1e-9))) @ axes.T).astype(np.float32)
