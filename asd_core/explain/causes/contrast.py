"""By how much a rate or a tone exceeds what the healthy recordings show."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from asd_core.arrays import Array, Arrays
from asd_core.explain.suspects import smoothed
from asd_core.features.orders import ENVELOPE_HZ, STEP
from asd_core.features.speed import line_pattern, speeds_of

WIDEST_SPEED_CHANGE = 0.32
"""As the log of a ratio."""
_DRIFT = 0.02
_MAINS_HZ = (50, 60, 100, 120)
_AROUND_TONE_HZ = 60
_LINE_DB = 6.0
_LOCAL_STEPS = 75


@dataclass(frozen=True, eq=False)
class Contrast:
    """The views of one window, and of healthy ones as (windows, values), nearest first.

    A healthy window counts both as it is and moved to this one's speed, so that neither a tone
    that follows the speed nor one that does not is taken for new.
    """

    own: Arrays
    healthy: Arrays
    """Lacks "envelope" where a model of format 1 has no healthy sound at hand."""
    hz: Arrays
    top_hz: float

    @property
    def has_envelopes(self) -> bool:
        return "envelope" in self.healthy

    def pulse_rise(self, hz: float) -> float | None:
        """In dB over the deepest healthy pulsing at that rate, or None where that is not known."""
        if not (self.has_envelopes and ENVELOPE_HZ[0] <= hz <= ENVELOPE_HZ[-1]):
            return None
        return self._rise("envelope", ENVELOPE_HZ, hz, _DRIFT)

    def pulses_when_healthy(self, hz: float) -> bool:
        """Whether most healthy windows have a line at that rate."""
        if self.pulse_rise(hz) is None:
            return False
        envelopes = self.healthy["envelope"]
        around = np.abs(np.log(ENVELOPE_HZ / hz)) < _LOCAL_STEPS * STEP
        heights = self._healthy_peaks("envelope", ENVELOPE_HZ, hz, _DRIFT)
        return bool(np.median(heights - np.median(envelopes[:, around], axis=1)) > _LINE_DB)

    def ringing_rise(self, low_hz: float, high_hz: float) -> float:
        """The most that some of a band has risen over healthy, less any rise of the whole sound."""
        rises = [
            smoothed(self.band_rise(view), 3)[
                (self.hz[view] >= low_hz) & (self.hz[view] <= high_hz)
            ]
            for view in ("steady", "impacts")
        ]
        return float(np.concatenate(rises).max(initial=0)) - max(self._gain_db, 0)

    def tone_rise(self, hz: float, reach: float = _DRIFT) -> float:
        """In dB over the loudest healthy sound within `reach`, less the rise of the noise there."""
        if hz > self.top_hz:
            return 0.0
        around = np.abs(self.hz["fine"] - hz) < _AROUND_TONE_HZ
        noise = np.median((self.own["fine"] - self.healthy["fine"][0])[around])
        return self._rise("fine", self.hz["fine"], hz, reach) - max(float(noise), self._gain_db, 0)

    def band_rise(self, view: str) -> Array:
        """Over the loudest healthy window, at each of a view's frequencies."""
        return np.asarray(self.own[view] - self.healthy[view].max(axis=0))

    def _rise(self, view: str, axis: Array, hz: float, reach: float) -> float:
        own = float(self.own[view][_top(self.own[view], axis, hz, _DRIFT / 4)])
        return own - float(self._healthy_peaks(view, axis, hz, reach).max())

    def _healthy_peaks(self, view: str, axis: Array, hz: float, reach: float) -> Array:
        peaks = []
        for levels, speed in zip(self.healthy[view], self._speed_ratios, strict=True):
            still, moved = (_top(levels, axis, place, reach) for place in (hz, hz / speed))
            is_hum = any(is_mains(axis[moved] / k, 1.5 * STEP) for k in (1, 2))
            peaks.append(levels[still] if is_hum else max(levels[still], levels[moved]))
        return np.array(peaks)

    @cached_property
    def _gain_db(self) -> float:
        heard = self.hz["steady"] <= self.top_hz
        return float(np.median((self.own["steady"] - self.healthy["steady"][0])[heard]))

    @cached_property
    def _speed_ratios(self) -> list[float]:
        """This window's speed over each healthy one's; 1 where the sound does not show it."""
        spacing_hz, count = self.hz["fine"][0], len(self.healthy["fine"])
        windows = [{view: rows[i] for view, rows in self.healthy.items()} for i in range(count)]
        heard = speeds_of(windows, spacing_hz)
        match = heard.match(
            line_pattern(
                self.own if self.has_envelopes else {"tones": self.own["tones"]}, spacing_hz
            )
        )
        speeds = heard.speeds[heard.member_of]
        return list(np.exp((match.speed - speeds) * match.is_clear))


def is_mains(hz: float, error: float = 0.002) -> bool:
    """Motors and transformers hum and pulse with the supply, whatever their speed."""
    return any(abs(hz / mains - 1) < error for mains in _MAINS_HZ)


def _top(levels: Array, axis: Array, hz: float, reach: float) -> int:
    """The place of the highest level within reach."""
    first, last = np.searchsorted(axis, hz * np.exp([-reach, reach]))
    start = max(int(first) - 1, 0)
    return start + int(np.argmax(levels[start : last + 1]))
