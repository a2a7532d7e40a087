"""The timbre paper's supervised predecessor: a support vector machine on labelled faults."""

import numpy as np

from asd_core.arrays import Array, Arrays
from asd_core.detectors.base import TrainingData
from asd_core.detectors.timbre.base import TimbreDetector, TimbreSettings, frames_of
from asd_core.errors import AsdError
from asd_core.part import Needs
from asd_core.progress import Progress


class TimbreSvm(TimbreDetector[TimbreSettings]):
    name = "timbre-svm"
    summary = "Learns the timbre of faults that you have labelled, and may miss other kinds."
    Settings = TimbreSettings
    needs = Needs(requires_one_of=("faults",))

    def learn(self, healthy: Array, data: TrainingData, progress: Progress) -> Arrays:
        from sklearn.svm import SVC

        if not data.faults:
            raise AsdError(f"{self.name} could use none of the faulty recordings. Add others.")
        faults = self.selection.table(frames_of(data.faults))
        points = self.space.standardised(np.vstack([healthy, faults]))
        # The kernel is as wide, in each feature, as healthy and faulty values are together.
        width = np.maximum(points.std(axis=0), 1) * np.sqrt(points.shape[1])
        machine = SVC(C=10, gamma=1, class_weight="balanced")
        machine.fit(points / width, np.arange(len(points)) >= len(healthy))
        self.notes["remark"] = f"It learned from {len(faults)} windows of faulty sound."
        return {
            "width": width,
            "vectors": machine.support_vectors_,
            "weights": machine.dual_coef_[0],
            "bias": machine.intercept_,
        }

    def score_points(self, points: Array) -> Array:
        learned = self.learned
        squares = np.square(points[:, None] / learned["width"] - learned["vectors"]).sum(axis=2)
        return np.exp(-squares) @ learned["weights"] + learned["bias"]
