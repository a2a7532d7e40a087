"""A whole detector in another package: one Gaussian for each mel band's mean level."""

from dataclasses import dataclass

import numpy as np

from asd_core.arrays import Array, Arrays
from asd_core.detectors.base import BandEvidence, Detector, Evidence, TrainingData
from asd_core.features.spectra import mel_filters, mel_points, power_spectrogram, to_db
from asd_core.progress import Progress
from asd_core.settings import setting


@dataclass(frozen=True)
class MelGaussianSettings:
    bands: int = setting(32, "How many mel bands to compare.", low=4, high=128)


class MelGaussian(Detector[MelGaussianSettings]):
    name = "mel-gaussian"
    summary = "Compares each band's mean level with its usual spread."
    Settings = MelGaussianSettings

    @property
    def _top_hz(self) -> float:
        return 0.4 * self.setup.rate

    def describe(self, window: Array) -> Arrays:
        power = power_spectrogram(window, size=1024, hop=512).mean(axis=1)
        bands = self.settings.bands
        filters = mel_filters(self.setup.rate, size=1024, bands=bands, high_hz=self._top_hz)
        return {"levels": to_db(filters @ power)}

    def fit(self, data: TrainingData, progress: Progress) -> None:
        levels = np.stack([features["levels"] for features in data.healthy])
        self._mean, self._spread = levels.mean(axis=0), levels.std(axis=0) + 0.5

    def embed(self, features: Arrays) -> Array:
        return (features["levels"] - self._mean) / self._spread

    def score(self, features: Arrays) -> float:
        return float(np.log(np.mean(self.embed(features) ** 2) + 1e-6))

    def evidence(self, features: Arrays) -> Evidence:
        corners = mel_points(self.settings.bands, high_hz=self._top_hz)
        edges = (corners[:-1] + corners[1:]) / 2
        return Evidence((BandEvidence("steady", edges, np.abs(self.embed(features)) - 1),))

    def state(self) -> Arrays:
        return {"mean": self._mean, "spread": self._spread}

    def restore(self, state: Arrays) -> None:
        self._mean, self._spread = state["mean"], state["spread"]
