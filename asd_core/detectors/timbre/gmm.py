"""The timbre paper's baseline: a Gaussian mixture of the healthy timbres."""

from dataclasses import asdict

from asd_core.arrays import Array, Arrays
from asd_core.detectors.base import TrainingData
from asd_core.detectors.timbre.base import TimbreDetector, TimbreSettings
from asd_core.features.mixture import Mixture
from asd_core.progress import Progress


class TimbreGmm(TimbreDetector[TimbreSettings]):
    name = "timbre-gmm"
    summary = "Checks whether boominess, roughness and five other qualities are as usual."
    Settings = TimbreSettings

    def learn(self, healthy: Array, data: TrainingData, progress: Progress) -> Arrays:
        return asdict(self.space.mixture(healthy, self.setup.seed))

    def score_points(self, points: Array) -> Array:
        return Mixture(**self.learned).log_distance(points)
