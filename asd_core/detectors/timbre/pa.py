"""The paper's pseudo-anomaly system, with logistic regression where the paper has TabPFN."""

from dataclasses import asdict

import numpy as np

from asd_core.arrays import Array, Arrays, nest, unnest
from asd_core.detectors.base import TrainingData
from asd_core.detectors.timbre.base import TimbreDetector
from asd_core.detectors.timbre.pool import PseudoAnomalySettings, training_pool
from asd_core.features.mixture import Mixture
from asd_core.features.pseudo_anomalies import PseudoAnomalyGenerator
from asd_core.part import Needs
from asd_core.progress import Progress

_ROWS_A_CLASS = 500
_LEAST_DISTANCE_WEIGHT = 0.5


def fit_discriminator(generator: PseudoAnomalyGenerator, healthy: Array, j: float) -> Arrays:
    """Healthy values, filled up with draws from their own mixture, against pseudo-anomalies."""
    from sklearn.linear_model import LogisticRegression

    rng = np.random.default_rng([generator.seed, 1])
    filling = generator.normal.sample(max(0, _ROWS_A_CLASS - len(healthy)), rng)
    normal = np.vstack([generator.space.standardised(healthy), filling])
    points = np.vstack([normal, generator.draw(_ROWS_A_CLASS, j=j)])
    classifier = LogisticRegression(C=0.03, class_weight="balanced")
    classifier.fit(_inputs(generator.normal, points), np.arange(len(points)) >= len(normal))
    weights = classifier.coef_[0]
    # Where the other machines sound just like this one, distance must still count against a clip.
    weights[0] = max(weights[0], _LEAST_DISTANCE_WEIGHT)
    return {
        **nest("normal", asdict(generator.normal)),
        "weights": weights,
        "bias": classifier.intercept_,
    }


def discriminator_logits(learned: Arrays, points: Array) -> Array:
    inputs = _inputs(Mixture(**unnest("normal", learned)), points)
    return inputs @ learned["weights"] + learned["bias"]


def _inputs(normal: Mixture, points: Array) -> Array:
    """How far a point is from healthy, and which way.

    Only the distance is unbounded, so a gross change scores high even in a direction in which
    no pseudo-anomaly lay.
    """
    direction = points / np.sqrt(points.shape[1] + np.square(points).sum(axis=1, keepdims=True))
    return np.column_stack([normal.log_distance(points), direction])


class TimbrePa(TimbreDetector[PseudoAnomalySettings]):
    name = "timbre-pa"
    summary = "Learns the edge of healthy timbre from what similar machines sound like."
    Settings = PseudoAnomalySettings
    needs = Needs(uses=("others",))

    @classmethod
    def estimate_seconds(cls, settings: PseudoAnomalySettings, audio_s: float) -> float:
        return super().estimate_seconds(settings, audio_s) + 0.4

    def learn(self, healthy: Array, data: TrainingData, progress: Progress) -> Arrays:
        settings = self.settings
        pool = training_pool(data, settings, self.setup)
        generator = PseudoAnomalyGenerator(healthy, pool.values, i=settings.i, seed=self.setup.seed)
        self.notes["remark"] = pool.remark(generator.nearest)
        return fit_discriminator(generator, healthy, settings.j)

    def score_points(self, points: Array) -> Array:
        return discriminator_logits(self.learned, points)
