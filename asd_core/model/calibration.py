"""Thresholds from the scores of healthy recordings that no fitted part has seen."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import stdtr, stdtrit

from asd_core.arrays import Array

CHECK_FACTOR = 4
"""`check` starts at the threshold for this many times the false-alarm rate."""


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

    @cached_property
    def _centre_and_spread(self) -> tuple[float, float]:
        spread = max(float(self.scores.std(ddof=1)), 1e-6) * np.sqrt(1 + 1 / self.groups)
        return float(self.scores.mean()), spread

    def threshold(self, rate: float) -> float:
        """The score that a share `rate` of new healthy windows will pass."""
        centre, spread = self._centre_and_spread
        return float(centre - spread * stdtrit(self.groups - 1, rate))

    def tail(self, score: float) -> float:
        """The share of new healthy windows that will score higher."""
        centre, spread = self._centre_and_spread
        return float(stdtr(self.groups - 1, (centre - score) / spread))

    def as_full_length(self, score: float, heard_s: float) -> float:
        """A short window's score, moved to the scale of full ones."""
        if heard_s >= 0.97 * self.crop_s[-1]:
            return score
        centres, spreads = self.crop_scores.mean(axis=1), self.crop_scores.std(axis=1)
        spreads = np.maximum(spreads, max(spreads[-1], 1e-6))
        centre, spread = (
            np.interp(np.log(heard_s), np.log(self.crop_s), values) for values in (centres, spreads)
        )
        return float(centres[-1] + (score - centre) * spreads[-1] / spread)

    def of_many(self, worst: float, windows: float) -> float:
        """The one-window score that is as rare as `worst` is among so many windows (Šidák)."""
        if windows <= 1:
            return worst
        tail = self.tail(worst)
        if tail < 1e-250:
            return worst
        any_of_them = -np.expm1(windows * np.log1p(-min(tail, 1 - 1e-9)))
        return self.threshold(min(float(any_of_them), 1 - 0.5 / self.groups, 0.99))
