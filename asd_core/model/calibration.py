"""Thresholds from the scores of healthy recordings that no fitted part has seen.

A machine's own scores give a Student-t prediction bound, which passes over to their ranks as
they grow in number. A few sittings cannot show how the next will differ, so a prior from other
machines stands in at first, and gives way as sittings come.
"""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from scipy.special import expit, logit, stdtrit

from asd_core.arrays import Array
from asd_core.model.branch import fuse

CHECK_FACTOR = 4
"""`check` starts at the threshold for this many times the false-alarm rate."""
_LEAST_GROUPS_FOR_RANKS = 19
_MOST_DEGREES_OF_FREEDOM = 12
"""Background noise gives healthy scores a heavier tail than a normal one, however many."""
_MOST_SHORT_WINDOW_STRAY = 4
_SKEW_ALLOWANCE = 0.75
_GROUPS_AN_EXPECTATION_IS_WORTH = 4
_SITTINGS_THE_PRIOR_IS_WORTH = 10
_RARITY = np.linspace(-3, 30, 331)
"""Log odds against a healthy window scoring higher."""


def _none() -> Array:
    return np.zeros(0)


@dataclass(frozen=True)
class Calibration:
    scores: Array
    """Of held-out healthy windows."""
    groups: int
    """How many groups of recordings were held out."""
    crop_s: Array
    """Window lengths, rising to the model's own."""
    crop_scores: Array
    """(lengths, windows): some of the held-out windows, cut to each length."""
    expected_spread: float = 0
    """What the detector's scores usually have, if that is known. A few may agree by chance, and
    one odd one among them may hide every fault."""
    prior: Array = field(default_factory=_none)
    """The median score expected of a new sitting, and its rise for each factor of e in rarity."""
    sittings: int = 0
    """How many separate occasions the groups are worth."""

    @cached_property
    def centre(self) -> float:
        return float(np.median(self.scores))

    @cached_property
    def _quantiles(self) -> Array:
        """The score at each rarity."""
        own = self._own_quantiles()
        if not len(self.prior):
            return own
        expected = self.prior[0] + self.prior[1] * _RARITY
        # Cuts of one sitting cannot show that a machine is steady, but can show that it is not.
        evidence = np.where(own > expected, self.groups, max(self.sittings, 1)) - 1
        trust = evidence**2 / (evidence**2 + _SITTINGS_THE_PRIOR_IS_WORTH**2)
        return trust * own + (1 - trust) * expected

    def _own_quantiles(self) -> Array:
        tails, scores = expit(-_RARITY), np.sort(self.scores)
        weights = self.groups - 1, _GROUPS_AN_EXPECTATION_IS_WORTH * (self.expected_spread > 0)
        variance = np.average([scores.var(ddof=1), self.expected_spread**2], weights=weights)
        spread = max(np.sqrt(variance), 1e-6) * np.sqrt(1 + 1 / self.groups)
        # Healthy scores lean upwards, which a few of them rarely show.
        spread *= 1 + _SKEW_ALLOWANCE / self.groups
        freedom = min(sum(weights), _MOST_DEGREES_OF_FREEDOM)
        bound = scores.mean() - spread * stdtrit(freedom, tails)
        if self.groups < _LEAST_GROUPS_FOR_RANKS:
            return bound
        count = len(scores)
        ranked = np.interp((1 - tails) * (count + 1), np.arange(1, count + 1), scores)
        top = scores[-max(5, count // 10) :]
        ranked += np.mean(top[1:] - top[0]) * np.maximum(0, -np.log(tails * (count + 1)))
        trust_in_ranks = self.groups / (self.groups + 40)
        return trust_in_ranks * ranked + (1 - trust_in_ranks) * bound

    def threshold(self, rate: float) -> float:
        """The score that a share `rate` of new healthy windows will pass."""
        return float(np.interp(-logit(rate), _RARITY, self._quantiles))

    def tail(self, score: float) -> float:
        """The share of new healthy windows that will score higher."""
        return float(expit(-np.interp(score, self._quantiles, _RARITY)))

    def is_too_short(self, heard_s: float) -> bool:
        """Whether healthy windows of this length stray so far that faults would hide among them."""
        worst = self.crop_scores.mean(axis=1) + 2 * self.crop_scores.std(axis=1) - self.centre
        usual = max(worst[-1], self.threshold(0.05) - self.centre)
        return self._at_length(heard_s, worst) > _MOST_SHORT_WINDOW_STRAY * usual

    def as_full_length(self, score: float, heard_s: float) -> float:
        """A short window's score, moved to the scale of full ones."""
        if heard_s >= 0.97 * self.crop_s[-1]:
            return score
        centres = self.crop_scores.mean(axis=1)
        spreads = np.maximum(self.crop_scores.std(axis=1), 1e-6)
        blur = max(1.0, self._at_length(heard_s, spreads) / float(spreads[-1]))
        return float(centres[-1] + (score - self._at_length(heard_s, centres)) / blur)

    def allowance_for(self, windows: float) -> float:
        """How much higher the worst of so many healthy windows scores than one does.

        That is the log of their number times the scale of a Gumbel tail, which is taken from the
        quartiles: the few stray scores are brief sounds, and the verdict deals with those.
        """
        scale = np.ptp(np.quantile(self.scores, [0.25, 0.75])) / np.log(np.log(4) / np.log(4 / 3))
        return float(scale * np.log(max(windows, 1)))

    def _at_length(self, seconds: float, values: Array) -> float:
        return float(np.interp(np.log(seconds), np.log(self.crop_s), values))


@dataclass(frozen=True)
class HeldOut:
    """Each branch's scores of healthy windows that it was fitted without."""

    scores: Array
    """(windows, branches)"""
    groups: int
    crop_s: Array
    crop_scores: Array
    """(lengths, windows, branches)"""
    expected_spread: float = 0
    prior: Array = field(default_factory=_none)
    sittings: int = 0
    planted_db: Array = field(default_factory=_none)
    """Rising levels of a synthetic hiss, against the whole sound."""
    planted_scores: Array = field(default_factory=_none)
    """At each level, the median score of some of the windows with that hiss added."""

    def calibration(self, branches: slice = slice(None)) -> Calibration:
        return Calibration(
            fuse(self.scores[:, branches]),
            self.groups,
            self.crop_s,
            fuse(self.crop_scores[..., branches]),
            self.expected_spread,
            self.prior,
            self.sittings,
        )

    def faintest_heard_db(self, threshold: float) -> float | None:
        """The level at which the planted hiss alarms: infinite if never, None if not measured."""
        if not len(self.planted_db):
            return None
        scores = np.maximum.accumulate(self.planted_scores)
        return float(np.interp(threshold, scores, self.planted_db, right=np.inf))
