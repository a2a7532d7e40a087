"""The autoencoder of Bürli et al., "Correlation-based filtering" (DCASE 2025)."""

from dataclasses import dataclass

import numpy as np

from asd_core.detectors.base import TrainingData
from asd_core.detectors.reconstruction.examples import Examples
from asd_core.detectors.reconstruction.front_ends import MelReconstructor, MelSettings
from asd_core.detectors.reconstruction.schedule import batch_setting, epochs_setting
from asd_core.settings import setting


@dataclass(frozen=True)
class FilteredAeSettings(MelSettings):
    epochs: int = epochs_setting(10)
    batch: int = batch_setting(64, paper=64)
    smote: bool = setting(True, "Make up examples of the rarer operating conditions (SMOTE).")
    mixup: float = setting(
        0.2, "How strongly examples are blended in pairs (mixup's alpha); 0 is off.", low=0, high=8
    )
    smote_neighbours: int = 5


class FilteredAe(MelReconstructor[FilteredAeSettings]):
    name = "filtered-ae"
    summary = "Takes the background noise out with a trained filter, then uses an autoencoder."
    Settings = FilteredAeSettings
    default_filter = "correlation"

    def _examples(self, data: TrainingData) -> Examples:
        examples = super()._examples(data)
        if self.settings.smote:
            rng = np.random.default_rng([self.setup.seed, 1])
            examples.oversample(data.domains, self.settings.smote_neighbours, rng)
        examples.mixup_alpha = self.settings.mixup
        return examples
