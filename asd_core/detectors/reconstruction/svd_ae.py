"""SVD AE (Igoshin et al., section 2.2.1): the baseline autoencoder on SVD feature-grams."""

from dataclasses import dataclass

from asd_core.detectors.reconstruction.front_ends import SvdReconstructor, SvdSettings
from asd_core.detectors.reconstruction.schedule import epochs_setting, learning_rate_setting


@dataclass(frozen=True)
class SvdAeSettings(SvdSettings):
    epochs: int = epochs_setting(9)
    learning_rate: float = learning_rate_setting(0.007)


class SvdAe(SvdReconstructor[SvdAeSettings]):
    name = "svd-ae"
    summary = "Describes the sound by its main spectral shapes, and flags unusual mixes of them."
    Settings = SvdAeSettings
    step_seconds = (0.002, 1e-5)
