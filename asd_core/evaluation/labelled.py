"""How one detector does on clips whose labels are known."""

from dataclasses import dataclass

import numpy as np

from asd_core.arrays import Array
from asd_core.evaluation import metrics
from asd_core.evaluation.metrics import roc

_DRAWS = 200


@dataclass(frozen=True)
class OperatingPoint:
    """Shares of the healthy and of the faulty clips that are flagged."""

    false_alarms: float
    caught: float


@dataclass(frozen=True)
class Performance:
    healthy: int
    faulty: int
    curve: tuple[Array, Array]
    """ROC: false alarms, and faults caught."""
    auc: metrics.Estimate
    partial_auc: float
    f_measure: float
    verdicts: OperatingPoint
    labelled_threshold: float | None
    """None where no threshold does better than chance."""
    at_labelled_threshold: OperatingPoint


def performance(scores: Array, verdicts: Array, faulty: Array) -> Performance | None:
    """None unless there are both healthy and faulty clips. A NaN score is an unusable clip."""
    if faulty.all() or not faulty.any():
        return None
    weights = metrics.resample(faulty.tolist(), np.random.default_rng(0), draws=_DRAWS)
    once, flagged = weights[:1], metrics.counted_as_alarm(verdicts, faulty)
    alarms, caught = roc(scores, faulty, once)
    threshold = labelled_threshold(scores, faulty)
    above = np.where(
        np.isnan(scores), ~faulty, scores > (np.inf if threshold is None else threshold)
    )
    return Performance(
        int(np.sum(~faulty)),
        int(np.sum(faulty)),
        (alarms[0], caught[0]),
        metrics.Estimate.of(metrics.auc(scores, faulty, weights), np.bincount(faulty).min()),
        float(metrics.partial_auc(scores, faulty, once)[0]),
        float(metrics.f_measure(flagged, faulty, once)[0]),
        _point(flagged, faulty),
        threshold,
        _point(above, faulty),
    )


def labelled_threshold(scores: Array, faulty: Array) -> float | None:
    """Where faults caught less false alarms is largest, as in the SVD paper's development runs.

    It lies halfway between two scores, and among equals it is the highest.
    """
    scored = ~np.isnan(scores)
    levels, places = np.unique(scores[scored], return_inverse=True)
    # Whole numbers in proportion to the two shares, so that equals are equal.
    gains = np.where(faulty, np.sum(~faulty), -np.sum(faulty))[scored]
    from_the_top = np.cumsum(np.bincount(places, gains)[:0:-1])
    if not len(from_the_top) or from_the_top.max() <= 0:
        return None
    lowest_flagged = len(levels) - 1 - int(from_the_top.argmax())
    return float(levels[lowest_flagged - 1 : lowest_flagged + 1].mean())


def _point(flagged: Array, faulty: Array) -> OperatingPoint:
    return OperatingPoint(float(flagged[~faulty].mean()), float(flagged[faulty].mean()))
