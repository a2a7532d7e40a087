"""A window's levels against those of the healthy windows that are most like it."""

from dataclasses import dataclass, replace

import numpy as np

from asd_core.arrays import Array, Arrays
from asd_core.features.own_tones import tone_levels
from asd_core.model.model import TrainedModel
from asd_core.model.profile import overall_db
from asd_core.verdict.rules import RULES


@dataclass(frozen=True)
class Levels:
    """A value each for the steady bands, the impact bands, the own tones and the whole sound."""

    views: Array
    """The view that each value comes from."""
    hz: Array
    level_db: Array
    difference_db: Array
    """From the healthy mean."""
    covariance: Array
    """Of the healthy differences. What the background moves, it moves in neighbouring bands too."""

    def only(self, wanted: Array) -> "Levels":
        values = (each[wanted] for each in (self.views, self.hz, self.level_db, self.difference_db))
        return Levels(*values, self.covariance[np.ix_(wanted, wanted)])  # type: ignore[call-arg]

    def past_stray_noise(self, prior: Array) -> "Levels":
        """With less say for bands that stand out from a change with the covariance `prior`,
        since a passing noise may be in them. It can only add to the peaks."""
        is_steady = self.views == "steady"
        deviations = np.sqrt(np.diag(self.covariance)) * is_steady
        together = (closeness(self.hz, self.hz) + np.eye(len(self.hz))) / 2
        covariance = self.covariance + np.diag(is_steady) * RULES.least_change_db**2
        covariance += (RULES.background_variance - 1) * together * np.outer(deviations, deviations)
        for _ in range(2):
            precision = np.linalg.inv(covariance + prior)
            variance = 1 / np.diag(precision)
            stray = precision @ self.difference_db * variance
            may_stray = is_steady | (self.views == "impacts") & (stray > 0)
            covariance = covariance + np.diag(np.maximum(stray**2 / 2 - variance, 0) * may_stray)
        return replace(self, covariance=covariance)

    def misfit(self, change_db: Array | float = 0) -> float:
        """Near 1 for a healthy window, once `change_db` is taken off."""
        left = self.difference_db - change_db
        return float(left @ np.linalg.solve(self.covariance, left) / max(len(left), 1))

    def fit(self, prior: Array) -> tuple[float, Array]:
        """For a change with the covariance `prior`: the log likelihood of the sound, and weights
        that give the likeliest change when multiplied by that covariance."""
        total = self.covariance + prior
        weights = np.linalg.solve(total, self.difference_db)
        return -float(self.difference_db @ weights + np.linalg.slogdet(total)[1]) / 2, weights


def compare_levels(views: Arrays, model: TrainedModel, top_hz: float) -> Levels:
    profile, places = model.profile, model.profile.own_tones[0]
    rows = profile.most_alike(views, len(profile.clip))
    # Clips that the user picked for sounding unusual would widen what passes for usual.
    typical = [row for row in rows if not model.clips[profile.clip[row]].kept]
    rows = np.array(typical if typical[2:] else rows)[: RULES.healthy_neighbours]
    both = {v: np.vstack([views[v], profile.views[v][rows]]) for v in ("steady", "impacts", "fine")}
    hz, power = profile.frequencies, 10 ** (views["fine"] / 10)
    parts = {
        "steady": (_pooled(both["steady"], 4), _pooled(hz["steady"], 4)),
        "impacts": (_pooled(both["impacts"], 2), _pooled(hz["impacts"], 2)),
        "fine": (tone_levels(both["fine"], places), hz["fine"][places]),
        "whole": (overall_db(both)[:, None], np.exp([np.log(hz["fine"]) @ power / power.sum()])),
    }
    names = np.concatenate([[name] * len(each) for name, (_, each) in parts.items()])
    levels, at_hz = (np.hstack(each).astype(float) for each in zip(*parts.values(), strict=True))
    mean = levels[1:].mean(axis=0)
    measured = np.cov(levels[1:], rowvar=False)
    deviations, is_band = np.sqrt(np.diag(measured)), np.isin(names, ("steady", "impacts"))
    # A few windows show little of how bands move together, so that is half assumed.
    assumed = (closeness(at_hz, at_hz) * np.outer(is_band, is_band) + np.diag(2 - is_band)) / 2
    covariance = (measured + assumed * np.outer(deviations, deviations)) / 2
    covariance += RULES.least_level_error_db**2 * np.eye(len(mean))
    return Levels(names, at_hz, levels[0], levels[0] - mean, covariance).only(at_hz <= top_hz)


def octaves(hz: Array) -> Array:
    """From 1 kHz. Microphones and rooms say little below 30 Hz."""
    return np.log2(np.maximum(hz, 30) / 1000)


def closeness(hz: Array, other_hz: Array) -> Array:
    """How alike a smooth response is at each pair of frequencies, from 0 to 1."""
    # High up, a microphone's own size shapes its response more finely than by octaves.
    ours, theirs = (octaves(each) + each / 8000 for each in (hz, other_hz))
    return np.exp(-np.square((ours[:, None] - theirs) / RULES.colour_octaves) / 2)


def _pooled(values: Array, width: int) -> Array:
    return values.reshape(*values.shape[:-1], -1, width).mean(axis=-1)
