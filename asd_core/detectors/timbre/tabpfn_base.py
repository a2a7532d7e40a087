"""What the TabPFN detectors share. TabPFN learns in context, so a fit is its labelled rows."""

import threading
from abc import abstractmethod
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeVar

import numpy as np

from asd_core import extras
from asd_core.arrays import Array, Arrays, spread_evenly
from asd_core.detectors import weights
from asd_core.detectors.base import TrainingData
from asd_core.detectors.timbre.base import TimbreDetector, TimbreSettings
from asd_core.detectors.timbre.pool import Pool, training_pool
from asd_core.errors import AsdError
from asd_core.part import Needs
from asd_core.progress import Progress
from asd_core.settings import setting

MOST_ROWS_A_CLASS = 500
"""v2 takes 1,000 rows on a CPU."""
# A classifier moves and fills its cache while it predicts.
_ONE_AT_A_TIME = threading.Lock()


@dataclass(frozen=True)
class TabPfnSettings(TimbreSettings):
    estimators: int = setting(
        2, "How many runs of TabPFN are averaged. Each adds time.", paper=8, low=1, high=32
    )


S = TypeVar("S", bound=TabPfnSettings)


class TabPfnDetector(TimbreDetector[S]):
    needs = Needs(uses=("others",), weights="TabPFN v2")
    extra = "tabpfn"
    cheap_to_refit = False

    @abstractmethod
    def outliers(self, healthy: Array, pool: Pool) -> tuple[Array, list[str]]:
        """Standardised rows of the class that is not this machine, and the machines behind them."""

    @classmethod
    def unavailable(cls, settings: S) -> str | None:
        return super().unavailable(settings) or weights.missing_weights()

    @classmethod
    def estimate_seconds(cls, settings: S, audio_s: float) -> float:
        windows = audio_s / 10
        context = 0.5 + min(windows, MOST_ROWS_A_CLASS) / 250
        calibration = 0.05 * (windows / 5 + 4 * min(windows / 5, 40))
        return 1 + audio_s / 600 + settings.estimators * (context + calibration)

    def learn(self, healthy: Array, data: TrainingData, progress: Progress) -> Arrays:
        self.notes["weights"] = weights.weights_digest()
        self.notes["float32"] = True
        pool = training_pool(data, self.settings, self.setup)
        outliers, used = self.outliers(healthy, pool)
        self.notes["remark"] = f"{pool.remark(used)} {weights.NOTICE}."
        self.__dict__.pop("_classifier", None)
        return {
            name: rows[spread_evenly(len(rows), MOST_ROWS_A_CLASS)]
            for name, rows in [
                ("healthy", self.space.standardised(healthy)),
                ("outliers", outliers),
            ]
        }

    def score_points(self, points: Array) -> Array:
        with _ONE_AT_A_TIME:
            logits = self._classifier.predict_logits(points)
        return (logits[:, 1] - logits[:, 0]).astype(float)

    @cached_property
    def _classifier(self) -> Any:
        extras.require("tabpfn")
        if weights.weights_digest() != self.notes["weights"]:
            raise AsdError(
                "This model was trained with other TabPFN weights than this computer's, so its "
                "threshold does not hold. Get those weights, or train the model anew."
            )
        rows = np.vstack([self.learned["healthy"], self.learned["outliers"]])
        return weights.fit_classifier(
            weights.weights_path(),
            rows,
            (np.arange(len(rows)) >= len(self.learned["healthy"])).astype(int),
            # A version 1 model's threshold was set at the precision that the hardware chose.
            float32=self.notes.get("float32", False),
            n_estimators=self.settings.estimators,
            random_state=self.setup.seed,
        )
