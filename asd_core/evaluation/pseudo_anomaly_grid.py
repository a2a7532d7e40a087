"""The timbre paper's heat map: AUC for each i and j of the pseudo-anomaly generator."""

from collections.abc import Sequence
from contextlib import suppress
from itertools import product

import numpy as np
import pandas as pd

from asd_core import extras
from asd_core.arrays import Array
from asd_core.detectors.timbre.base import TimbreSettings
from asd_core.detectors.timbre.pa import discriminator_logits, fit_discriminator
from asd_core.detectors.timbre.pool import Pool
from asd_core.errors import AsdError
from asd_core.evaluation.metrics import auc
from asd_core.features.pseudo_anomalies import PseudoAnomalyGenerator

I_VALUES = (1, 2, 3, 4, 5)
J_VALUES = (0.5, 1.0, 1.5, 2.0, 3.0)
_LEAST_GROUPS = 4


def auc_grid(
    healthy: Sequence[Array],
    groups: Sequence[str],
    faulty: Sequence[Array],
    pool: Pool,
    settings: TimbreSettings,
) -> pd.DataFrame:
    """timbre-pa's AUC in %, with a row an i and a column a j, from windows' frames.

    Each half of the healthy groups trains once, and the other is scored with the faults. A cell
    is empty where its j rejects every pseudo-anomaly.
    """
    extras.require("timbre")
    names, places = np.unique(groups, return_inverse=True)
    if len(names) < _LEAST_GROUPS or not faulty:
        raise AsdError(
            f"Comparing settings needs {_LEAST_GROUPS} separate healthy recordings and at least "
            "one labelled faulty."
        )
    rows = I_VALUES[: len(pool.values)]
    aucs = np.full((2, len(rows), len(J_VALUES)), np.nan)
    for half, (row, i) in product(range(2), enumerate(rows)):
        trains = places % 2 == half
        selection = settings.selection(
            [healthy[index] for index in np.flatnonzero(trains).tolist()]
        )
        values = selection.table(healthy)
        generator = PseudoAnomalyGenerator(values[trains], pool.values, i=i, seed=0)
        points = generator.space.standardised(np.vstack([values[~trains], selection.table(faulty)]))
        is_faulty = np.arange(len(points)) >= np.count_nonzero(~trains)
        for column, j in enumerate(J_VALUES):
            with suppress(AsdError):
                scores = discriminator_logits(
                    fit_discriminator(generator, values[trains], j), points
                )
                aucs[half, row, column] = 100 * auc(scores, is_faulty, np.ones((1, len(scores))))[0]
    return pd.DataFrame(aucs.mean(axis=0), index=list(rows), columns=list(J_VALUES))
