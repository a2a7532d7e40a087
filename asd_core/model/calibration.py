"""Thresholds from the scores of healthy recordings that no fitted part has seen.

With few recordings the threshold is a Student-t prediction bound. As they grow it passes over
to their own ranks, which assume no shape, continued upwards by an exponential tail.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import expit, logit, stdtrit

from asd_core.arrays import Array

CHECK_FACTOR = 4
"""`check` starts at the threshold for this many times the false-alarm rate."""
_LEAST_GROUPS_FOR_RANKS = 19
_MOST_DEGREES_OF_FREEDOM = 12
"""Background noise gives healthy scores a heavier tail than a normal one, however many."""
_MOST_SHORT_WINDOW_STRAY = 4
_SKEW_ALLOWANCE = 0.75
_GROUPS_AN_EXPECTATION_IS_WORTH = 4
_RARITY = np.linspace(-3, 30, 331)
"""Log odds against a healthy window scoring higher."""


@dataclass(frozen=True)
class Calibration:
    scores: Array
    """Of held-out healthy windows."""
    groups: int
    """How many independent recordings they came from."""
    crop_s: Array
    """Window lengths, rising to the model's own."""
    crop_scores: Array
    """(lengths, windows): some of the held-out windows, cut to each length."""
    expected_spread: float = 0
    """What the detector's scores usually have, if that is known. A few may agree by chance, and
    one odd one among them may hide every fault."""

    @cached_property
    def centre(self) -> float:
        return float(np.median(self.scores))

    @cached_property
    def _quantiles(self) -> Array:
        """The score at each rarity."""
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

    def _short_window_blur(self, heard_s: float) -> float:
        """How many times more widely healthy scores scatter in so short a window."""
        spreads = np.maximum(self.crop_scores.std(axis=1), 1e-6)
        return max(1.0, self._at_length(heard_s, spreads) / float(spreads[-1]))

    def as_full_length(self, score: float, heard_s: float) -> float:
        """A short window's score, moved to the scale of full ones."""
        if heard_s >= 0.97 * self.crop_s[-1]:
            return score
        centres = self.crop_scores.mean(axis=1)
        offset = score - self._at_length(heard_s, centres)
        return float(centres[-1] + offset / self._short_window_blur(heard_s))

    def of_many(self, score: float, windows: float) -> float:
        """The one-window score that is as rare as `score` is among so many windows (Šidák)."""
        if windows <= 1:
            return score
        # Outside these bounds the correction is held, so that scores keep their differences.
        commonest = self.threshold(-np.expm1(np.log(0.1) / windows))
        bounded = float(np.clip(score, commonest, self._quantiles[-1]))
        any_of_them = -np.expm1(windows * np.log1p(-self.tail(bounded)))
        return self.threshold(float(any_of_them)) + score - bounded

    def _at_length(self, seconds: float, values: Array) -> float:
        return float(np.interp(np.log(seconds), np.log(self.crop_s), values))
