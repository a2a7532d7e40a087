"""Families of harmonics in the envelope: where they are, and whether they are new."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import scipy.signal

from asd_core.explain.causes.clues import SPEED_ERROR, Clues
from asd_core.explain.causes.contrast import is_mains
from asd_core.explain.causes.lines import LineSpectrum
from asd_core.explain.causes.records import Shaft

_HARMONICS = np.arange(1, 4)
_CHANCE = 1e-7
"""Of noise passing for a family at one rate. Some thousands of rates are tried."""
_LEAST_CYCLES = 4
_LEAST_RISE_DB = 3.0
_LEAST_RINGING_DB = 2.0
_SAME_FAMILY_DB = 9.0
_MOST_DIVISOR = 100
_BLUR = 0.004


@dataclass(frozen=True)
class Family:
    rate_hz: float
    db: float
    """The mean height of its first harmonics."""
    spectrum: LineSpectrum

    @property
    def is_whole(self) -> bool:
        return bool(
            self.spectrum.at(self.rate_hz * _HARMONICS).min() >= self.spectrum.least_line_db
        )

    @property
    def slower_hz(self) -> float | None:
        """The rate of a slower family, if it is only some of the lines of one."""
        least_db = max(self.db - _SAME_FAMILY_DB, self.spectrum.least_line_db)
        for divisor in range(2, _MOST_DIVISOR + 1):
            between = np.delete(np.arange(1, 2 * divisor), divisor - 1) * self.rate_hz / divisor
            is_resolved = between[0] > 2 * self.spectrum.resolution_hz
            if is_resolved and np.median(self.spectrum.at(between)) > least_db:
                return float(between[0])
        return None

    def keeps_step(self, shaft: Shaft, every: float = 1) -> bool:
        """Whether its rate may be a multiple of `every` orders, as blades and teeth give."""
        order = self.rate_hz / shaft.hz
        if shaft.source == "given":
            every, blur = max(every, 1), SPEED_ERROR * order
        else:
            blur = max(_BLUR * order, self.spectrum.resolution_hz / shaft.hz / 2)
        return abs(order - every * round(order / every)) < blur

    def rise(self, clues: Clues) -> float | None:
        """Of the harmonic that has grown most, in dB over healthy."""
        rises = (clues.contrast.pulse_rise(k * self.rate_hz) for k in _HARMONICS)
        return max((rise for rise in rises if rise is not None), default=None)

    def is_new(self, clues: Clues) -> bool:
        """Faint ringing hardly shows in the whole sound's envelope, but it lifts its own band."""
        if (self.rise(clues) or 0) >= _LEAST_RISE_DB:
            return True
        assert self.spectrum.band_hz
        is_louder = clues.contrast.ringing_rise(*self.spectrum.band_hz) >= _LEAST_RINGING_DB
        is_usual = any(clues.contrast.pulses_when_healthy(k * self.rate_hz) for k in (1, 2))
        return is_louder and not is_usual


def families(clues: Clues, low_hz: float, high_hz: float, least_db: float) -> Iterator[Family]:
    """The tallest first. Each has its first harmonic and another, and some trace of the third."""
    found = []
    for spectrum in clues.pulses:
        slowest = max(low_hz, _LEAST_CYCLES * spectrum.resolution_hz)
        rates = spectrum.rates(slowest, high_hz, len(_HARMONICS))
        heights = np.maximum(spectrum.at(np.outer(rates, _HARMONICS)), 0)
        means = heights.mean(axis=1)
        tall = max(least_db, spectrum.noise_db(_CHANCE, len(_HARMONICS)))
        for top in scipy.signal.find_peaks(means, height=tall)[0]:
            lines = heights[top]
            is_line = lines >= spectrum.least_line_db
            if is_line[0] and is_line.sum() >= 2 and lines.min() > lines.max() / 4:
                found.append(Family(float(rates[top]), float(means[top]), spectrum))
    found.sort(key=lambda family: -family.db)
    return (family for family in found if not is_mains(family.rate_hz))
