"""All that a cause may be read from: the sound, the mechanics and the healthy recordings."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from asd_core.audio.sound import Audio
from asd_core.explain.causes.contrast import Contrast, is_mains
from asd_core.explain.causes.lines import LineSpectrum, pulse_spectra, tone_spectrum
from asd_core.explain.causes.records import Shaft
from asd_core.explain.fault_frequencies import Mechanics

SPEED_ERROR = 0.035
"""How wrong a given speed may be. A motor's plate gives it at full load only."""
_SHAFT_RANGE_HZ = (5.0, 200.0)
_SHAFT_ORDERS = np.arange(1, 9)
_LINES_TO_CONFIRM, _LINES_TO_FIND = 2, 4
_BLUR = 0.003
_TALLEST_DB = 15
"""One tall line must not outvote a family."""


@dataclass(frozen=True, eq=False)
class Clues:
    audio: Audio
    mechanics: Mechanics
    contrast: Contrast

    @cached_property
    def tones(self) -> LineSpectrum:
        return tone_spectrum(self.audio)

    @cached_property
    def pulses(self) -> list[LineSpectrum]:
        """The whole band first."""
        return pulse_spectra(self.audio, self.contrast.top_hz)

    @cached_property
    def shaft(self) -> Shaft | None:
        return self.shaft_apart_from(None)

    def shaft_apart_from(
        self, rate_hz: float | None, span_hz: tuple[float, float] = _SHAFT_RANGE_HZ
    ) -> Shaft | None:
        """Without the lines at multiples of `rate_hz`, which would draw the speed to fit them.

        To find a speed within `span_hz` takes more lines than to confirm a given one.
        """
        if self.mechanics.rpm is None:
            low, high = np.clip(span_hz, *_SHAFT_RANGE_HZ)
            found = self._harmonic_series(low, high, rate_hz, _LINES_TO_FIND)
            return Shaft(found, "sound") if found and not is_mains(found) else None
        given = self.mechanics.rpm / 60
        low, high = given / (1 + SPEED_ERROR), given / (1 - SPEED_ERROR)
        found = self._harmonic_series(low, high, rate_hz, _LINES_TO_CONFIRM)
        return Shaft(found, "confirmed") if found else Shaft(given, "given")

    def _harmonic_series(
        self, low_hz: float, high_hz: float, apart_hz: float | None, least_lines: int
    ) -> float | None:
        """The rate whose multiples stand out most, as tones or as pulsing."""
        rates = self.tones.rates(low_hz, high_hz, len(_SHAFT_ORDERS))
        hz = np.outer(rates, _SHAFT_ORDERS)
        heights = np.stack([self.tones.at(hz), self.pulses[0].at(hz)])
        if apart_hz:
            distance = np.abs(hz - apart_hz * np.maximum(np.round(hz / apart_hz), 1))
            heights[:, distance < np.maximum(2 * self.tones.resolution_hz, _BLUR * hz)] = 0
        weighed = np.clip(heights, 0, _TALLEST_DB) + np.maximum(heights, 0) / 10
        best = int(np.argmax((weighed / np.sqrt(_SHAFT_ORDERS)).sum(axis=(0, 2))))
        is_line = heights[:, best] >= self.tones.least_line_db
        if is_line.sum() < least_lines or not is_line[:, :2].any():
            return None
        return float(rates[best])
