"""The DCASE baseline's selective Mahalanobis mode (Harada et al., arXiv 2303.00455)."""

from collections import Counter
from collections.abc import Iterable

import numpy as np

from asd_core.arrays import Array, spread_evenly
from asd_core.detectors.base import TrainingData
from asd_core.detectors.reconstruction.front_ends import MelReconstructor, MelSettings
from asd_core.progress import Progress

_MOST_CONDITIONS = 8
_MOST_WINDOWS_OF_A_CONDITION = 200


class Mahalanobis(MelReconstructor[MelSettings]):
    name = "mahalanobis"
    summary = "The autoencoder, forgiving errors of the kind that it also makes on healthy sound."
    Settings = MelSettings

    def _after_network(self, data: TrainingData, progress: Progress) -> None:
        commonest = dict(Counter(data.domains).most_common(_MOST_CONDITIONS))
        domains = np.array([domain if domain in commonest else "" for domain in data.domains])
        conditions, whiteners = np.unique(domains), []
        for done, condition in enumerate(conditions):
            progress(done / len(conditions), "Measuring the errors on healthy sound")
            members = np.flatnonzero(domains == condition)
            some = members[spread_evenly(len(members), _MOST_WINDOWS_OF_A_CONDITION)].tolist()
            whiteners.append(whitener(self.residuals(data.healthy[index]) for index in some))
        self._state["whiteners"] = np.stack(whiteners)

    def _weighed(self, residuals: Array) -> Array:
        """Each run is whitened for the operating condition that leaves it smallest."""
        whitened = residuals.reshape(len(residuals), -1) @ self._state["whiteners"]
        nearest = np.square(whitened).sum(axis=2).argmin(axis=0)
        return whitened[nearest, np.arange(len(residuals))].reshape(residuals.shape)


def whitener(residuals: Iterable[Array]) -> Array:
    """The covariance to the power −½, from batches of residuals.

    Being symmetric, it keeps each error at its own time and frequency. The covariance is shrunk
    towards a multiple of the identity by values / (values + runs), so that a few clips are enough.
    """
    products, total, count = np.zeros(()), np.zeros(()), 0
    for batch in residuals:
        rows = batch.reshape(len(batch), -1)
        products, total, count = products + rows.T @ rows, total + rows.sum(0), count + len(rows)
    variances, axes = np.linalg.eigh(products / count - np.outer(total, total) / count**2)
    shrinkage = len(variances) / (len(variances) + count)
    variances = (1 - shrinkage) * np.maximum(variances, 0) + shrinkage * variances.mean()
    return ((axes / np.sqrt(np.maximum(variances, 1e-9))) @ axes.T).astype(np.float32)
