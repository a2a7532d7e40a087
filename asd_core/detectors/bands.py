"""The default detector: each frequency band is matched to its nearest healthy window."""

from dataclasses import dataclass

import numpy as np

from asd_core.arrays import Array, Arrays
from asd_core.detectors.base import BandEvidence, Detector, Evidence, TrainingData
from asd_core.features.views import ViewRecipe, compute_views, view_frequencies
from asd_core.progress import Progress


@dataclass(frozen=True)
class BandsSettings(ViewRecipe):
    bands: int = 32


class Bands(Detector[BandsSettings]):
    name = "bands"
    summary = "Compares steady sound, impacts and tones with the healthy clips, band by band."
    Settings = BandsSettings
    default_filter = "auto"
    keeps_unfiltered = True

    def describe(self, window: Array) -> Arrays:
        return compute_views(window, self.setup.rate, self.settings)

    def _starts(self, size: int) -> Array:
        return np.linspace(0, size, self.settings.bands + 1).astype(int)[:-1]

    def _distances(self, view: str, row: Array) -> Array:
        squares = np.add.reduceat((self._state[view] - row) ** 2, self._starts(len(row)), axis=1)
        return np.sqrt(squares[squares.sum(axis=1) > 0].min(axis=0))

    def fit(self, data: TrainingData, progress: Progress) -> None:
        self._state = {v: np.stack([f[v] for f in data.healthy]) for v in data.healthy[0]}
        for view in data.healthy[0]:
            own = np.stack([self._distances(view, row) for row in self._state[view]])
            scale = self._state[f"{view}_scale"] = np.median(own, axis=0) + 1e-3
            totals = np.log((own / scale).mean(axis=1))
            self._state[f"{view}_norm"] = np.array([totals.mean(), np.sqrt(totals.var() + 0.01)])

    def _ratios(self, features: Arrays) -> tuple[Arrays, Array]:
        ratios = {v: self._distances(v, f) / self._state[f"{v}_scale"] for v, f in features.items()}
        norms = np.stack([self._state[f"{v}_norm"] for v in ratios])
        return ratios, (np.log([r.mean() for r in ratios.values()]) - norms[:, 0]) / norms[:, 1]

    def score(self, features: Arrays) -> float:
        z = self._ratios(features)[1]
        return float(np.logaddexp.reduce(z) - np.log(len(z)))

    def evidence(self, features: Arrays) -> Evidence:
        ratios, z = self._ratios(features)
        shares = np.exp(z - np.logaddexp.reduce(z))
        hz = view_frequencies(self.setup.rate, self.settings)
        return Evidence(
            tuple(
                BandEvidence(v, np.append(hz[v][self._starts(len(hz[v]))], hz[v][-1]), r - 1, s)
                for (v, r), s in zip(ratios.items(), shares, strict=True)
            )
        )

    def embed(self, features: Arrays) -> Array:
        return np.concatenate([row / np.sqrt(len(row)) for row in features.values()])

    def state(self) -> Arrays:
        return self._state

    def restore(self, state: Arrays) -> None:
        self._state = state
