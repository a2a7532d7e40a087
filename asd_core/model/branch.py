"""A model's (filter, detector) branches, and how their scores are fused."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from asd_core.arrays import Array, Arrays
from asd_core.detectors.base import Detector
from asd_core.filters.base import Filter


@dataclass(frozen=True)
class Branch:
    filter: Filter[Any] | None
    detector: Detector[Any]

    @property
    def needs_all_channels(self) -> bool:
        return self.filter is not None and self.filter.needs_all_channels

    def hear(self, samples: Array) -> Array:
        """The mono sound that the detector gets from (channels, n) samples."""
        if self.filter is None:
            return samples[0]
        return self.filter.apply(samples if self.needs_all_channels else samples[:1])

    def describe(self, samples: Array) -> Arrays:
        return self.detector.describe(self.hear(samples))


def fuse(scores: Array) -> Array:
    """Log-mean-exp over the last axis: a soft maximum, so that one branch can raise an alarm."""
    return np.logaddexp.reduce(scores, axis=-1) - np.log(scores.shape[-1])
