"""The two pictures of sound that the autoencoders learn: log-mels, and SVD feature-grams."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from asd_core.arrays import Array, Arrays, nest, unnest
from asd_core.detectors.base import TrainingData
from asd_core.detectors.reconstruction.base import ReconstructionSettings, Reconstructor
from asd_core.detectors.reconstruction.schedule import epochs_setting
from asd_core.features.frames import MelRecipe, log_mel
from asd_core.features.svd import Basis, SvdRecipe, fit_basis, log_amplitudes
from asd_core.part import Needs
from asd_core.progress import Progress


@dataclass(frozen=True)
class MelSettings(MelRecipe, ReconstructionSettings):
    """Of the autoencoders on log-mels."""

    epochs: int = epochs_setting(11)


@dataclass(frozen=True)
class SvdSettings(SvdRecipe, ReconstructionSettings):
    """Of the autoencoders on feature-grams."""


M = TypeVar("M", bound=MelSettings)
V = TypeVar("V", bound=SvdSettings)


class MelReconstructor(Reconstructor[M]):
    def describe(self, window: Array) -> Arrays:
        return {"log_mel": log_mel(window, self.setup.rate, self.settings)}

    def gram(self, features: Arrays) -> Array:
        return features["log_mel"]

    def edges_hz(self) -> Array:
        return self.settings.edges_hz(self.setup.rate)


class SvdReconstructor(Reconstructor[V]):
    needs = Needs(uses=("clean",))

    @property
    def basis(self) -> Basis:
        return Basis(**unnest("basis", self._state))

    def describe(self, window: Array) -> Arrays:
        # Half precision is good to 0.04 dB here, and keeps 1,000 clips within 320 MB.
        spectrogram = log_amplitudes(window, self.setup.rate, self.settings)
        return {"log_amplitudes": spectrogram.astype(np.float16)}

    def gram(self, features: Arrays) -> Array:
        return self.basis.project(features["log_amplitudes"])

    def edges_hz(self) -> Array:
        return self.settings.edges_hz(self.setup.rate)

    def in_bands(self, residuals: Array) -> Array:
        return np.tensordot(residuals, self.basis.shapes.T, axes=1)

    def _before_network(self, data: TrainingData, progress: Progress) -> None:
        windows = data.clean or data.healthy

        def spectrograms() -> Iterator[Array]:
            for done, features in enumerate(windows):
                progress(done / len(windows), "Finding the spectral shapes")
                yield features["log_amplitudes"]

        self._state |= nest("basis", fit_basis(spectrograms(), self.settings.components).arrays())
        self.notes["basis_from"] = "clean" if data.clean else "healthy"
        if data.clean:
            self.notes["remark"] = "The spectral shapes come from the machine-only recordings."
