"""The timbre paper's system: TabPFN tells healthy timbres from pseudo-anomalies."""

from dataclasses import dataclass

import numpy as np

from asd_core.arrays import Array
from asd_core.detectors.timbre.pool import Pool, PseudoAnomalySettings
from asd_core.detectors.timbre.tabpfn_base import MOST_ROWS_A_CLASS, TabPfnDetector, TabPfnSettings
from asd_core.features.pseudo_anomalies import PseudoAnomalyGenerator

_LEAST_PSEUDO_ANOMALIES = 50


@dataclass(frozen=True)
class TabPfnPaSettings(TabPfnSettings, PseudoAnomalySettings):
    pass


class TabPfnPa(TabPfnDetector[TabPfnPaSettings]):
    name = "tabpfn-pa"
    summary = "Learns the edge of healthy timbre from similar machines, with a pretrained network."
    Settings = TabPfnPaSettings

    def outliers(self, healthy: Array, pool: Pool) -> tuple[Array, list[str]]:
        settings = self.settings
        generator = PseudoAnomalyGenerator(healthy, pool.values, i=settings.i, seed=self.setup.seed)
        count = int(np.clip(len(healthy), _LEAST_PSEUDO_ANOMALIES, MOST_ROWS_A_CLASS))
        return generator.draw(count, j=settings.j), generator.nearest
