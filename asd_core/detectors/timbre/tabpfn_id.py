"""The timbre paper's rival system: TabPFN tells this machine from the others."""

import numpy as np

from asd_core.arrays import Array
from asd_core.detectors.timbre.pool import Pool
from asd_core.detectors.timbre.tabpfn_base import TabPfnDetector, TabPfnSettings


class TabPfnId(TabPfnDetector[TabPfnSettings]):
    name = "tabpfn-id"
    summary = "Flags a clip whose timbre is more like another machine's, with a pretrained network."
    Settings = TabPfnSettings

    def outliers(self, healthy: Array, pool: Pool) -> tuple[Array, list[str]]:
        return self.space.standardised(np.vstack(list(pool.values.values()))), list(pool.values)
