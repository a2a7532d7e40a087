"""Detection metrics, each for many resamplings of the clips at once.

A higher score is more anomalous. `weights` is (draws, clips): how often each clip counts in each
draw, so a weight of 0 leaves a clip out. Results are (draws,), from 0 to 1, and NaN where a draw
lacks the clips that the metric needs. A NaN score is an unusable clip, and is ranked wrongly.
"""

import math
from collections.abc import Hashable, Sequence
from dataclasses import dataclass

import numpy as np

from asd_core.arrays import Array

DRAWS = 1000
PARTIAL_FALSE_ALARMS = 0.1
_Z_SQUARED = 1.96**2


@dataclass(frozen=True)
class Estimate:
    """A value with its 95% interval."""

    value: float
    low: float
    high: float

    @classmethod
    def of(cls, draws: Array, count: float = math.inf, *, least: float = 0) -> "Estimate":
        """From draws of which the first is the clips as they are, of a figure from `least` to 1.

        Resampling cannot show an outcome that none of `count` independent recordings had. So the
        interval also takes in z² more of them, all wrong or all right: at 0 and 1 it is Wilson's.
        """
        value, unseen = float(draws[0]), _Z_SQUARED / (count + _Z_SQUARED)
        low, high = np.nanquantile(draws, [0.025, 0.975]).tolist()
        return cls(
            value,
            min(low, value - unseen * (value - least)),
            max(high, value + unseen * (1 - value)),
        )

    def __str__(self) -> str:
        return f"{100 * self.value:.1f} ({100 * self.low:.1f}–{100 * self.high:.1f})"

    def signed(self) -> str:
        """As a difference is written."""
        return f"{100 * self.value:+z.1f} ({100 * self.low:+z.1f} to {100 * self.high:+z.1f})"


def resample(
    strata: Sequence[Hashable],
    rng: np.random.Generator,
    *,
    groups: Sequence[Hashable] | None = None,
    draws: int = DRAWS,
) -> Array:
    """Bootstrap weights that keep each stratum's size, and each group's clips together.

    The first row is all ones.
    """
    units = list(zip(strata, range(len(strata)) if groups is None else groups, strict=True))
    places = {unit: place for place, unit in enumerate(dict.fromkeys(units))}
    weights = np.ones((draws + 1, len(places)))
    for stratum in dict.fromkeys(strata):
        members = [place for unit, place in places.items() if unit[0] == stratum]
        chances = np.full(len(members), 1 / len(members))
        weights[1:, members] = rng.multinomial(len(members), chances, draws)
    return weights[:, [places[unit] for unit in units]]


def share(chosen: Array, weights: Array) -> Array:
    with np.errstate(invalid="ignore"):
        return weights @ chosen / weights.sum(axis=-1)


def auc(scores: Array, faulty: Array, weights: Array, *, most_false_alarms: float = 1.0) -> Array:
    """Area under the ROC curve. A partial one is rescaled so that chance is 0.5 (McClish, 1989)."""
    alarms, caught = roc(scores, faulty, weights)
    limit = most_false_alarms
    steps = np.diff(alarms)
    widths = np.diff(np.minimum(alarms, limit))
    inside = np.divide(widths, steps, out=np.zeros_like(steps), where=steps > 0)
    area = np.sum(widths * (caught[:, :-1] + inside * np.diff(caught) / 2), axis=1)
    chance = limit**2 / 2
    return 0.5 * (1 + (area - chance) / (limit - chance))


def partial_auc(scores: Array, faulty: Array, weights: Array) -> Array:
    return auc(scores, faulty, weights, most_false_alarms=PARTIAL_FALSE_ALARMS)


def f_measure(flagged: Array, faulty: Array, weights: Array) -> Array:
    """The harmonic mean of precision and recall."""
    with np.errstate(invalid="ignore"):
        return 2 * (weights @ (flagged & faulty)) / (weights @ flagged + weights @ faulty)


def best_f_measure(scores: Array, faulty: Array, weights: Array) -> Array:
    """At the threshold that suits these very clips best, which takes their labels to find."""
    alarms, caught = roc(scores, faulty, weights)
    healthy_count, faulty_count = ((weights @ mask)[:, None] for mask in (~faulty, faulty))
    hits = caught * faulty_count
    return np.max(2 * hits / (hits + alarms * healthy_count + faulty_count), axis=1)


def harmonic_mean(values: Sequence[Array] | Array) -> Array:
    """Over the first axis. As in DCASE's official score, 0 counts as the least positive step."""
    return 1 / np.mean(1 / np.maximum(np.asarray(values), np.finfo(float).eps), axis=0)


def counted_as_alarm(verdicts: Array, faulty: Array) -> Array:
    """`anomalous` is an alarm, and `unusable` is whichever would be wrong."""
    return (verdicts == "anomalous") | ((verdicts == "unusable") & ~faulty)


def roc(scores: Array, faulty: Array, weights: Array) -> tuple[Array, Array]:
    """The shares of healthy and of faulty clips at or above each score, from the highest."""
    scores = np.where(np.isnan(scores), np.where(faulty, -np.inf, np.inf), scores)
    order = np.argsort(-scores)
    last_of_ties = np.append(scores[order][1:] != scores[order][:-1], True)

    def shares(mask: Array) -> Array:
        counts = np.cumsum((weights * mask)[:, order], axis=1)[:, last_of_ties]
        with np.errstate(invalid="ignore"):
            return np.pad(counts, [(0, 0), (1, 0)]) / counts[:, -1:]

    return shares(~faulty), shares(faulty)
