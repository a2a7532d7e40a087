"""Linear, logarithmic and mel frequency axes. Plotly has no mel axis, so all are drawn warped."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from asd_core.arrays import Array
from asd_core.features.spectra import hz_to_mel, mel_to_hz
from asd_core.figures.theme import axis

Scale = Literal["mel", "log", "linear"]
SCALES: tuple[Scale, ...] = ("mel", "log", "linear")
_LOWEST_ON_LOG_HZ = 20.0
_MOST_TICKS = 9


@dataclass(frozen=True)
class FrequencyAxis:
    low_hz: float
    high_hz: float
    scale: Scale = "mel"
    shaft_hz: float | None = None
    """With it, the axis is labelled in orders."""

    def position(self, hz: Array | float) -> Array:
        """Where frequencies are drawn."""
        if self.scale == "log":
            return np.log10(np.maximum(hz, min(_LOWEST_ON_LOG_HZ, self.high_hz / 10)))
        return hz_to_mel(hz) if self.scale == "mel" else np.asarray(hz, dtype=float)

    def hz(self, position: Array | float) -> Array:
        if self.scale == "log":
            return np.power(10.0, position)
        return mel_to_hz(position) if self.scale == "mel" else np.asarray(position, dtype=float)

    @property
    def span(self) -> tuple[float, float]:
        return float(self.position(self.low_hz)), float(self.position(self.high_hz))

    def edges_hz(self, count: int) -> Array:
        """Of `count` bands that are drawn equally wide."""
        return self.hz(np.linspace(*self.span, count + 1))

    @property
    def unit(self) -> str:
        return "× shaft" if self.shaft_hz else "Hz"

    def ticks_hz(self) -> list[float]:
        """The roundest frequency or order near each of several evenly spaced places."""
        if shaft_hz := self.shaft_hz:
            orders = FrequencyAxis(self.low_hz / shaft_hz, self.high_hz / shaft_hz, "linear")
            return [order * shaft_hz for order in orders.ticks_hz()]
        low, high = self.span
        step = (high - low) / _MOST_TICKS
        ticks: list[float] = []
        powers = 10.0 ** np.arange(7, -5, -1)
        ladders = [powers, 5 * powers, 2 * powers]
        if self.scale == "linear" or self.high_hz < 8 * max(self.low_hz, 250):
            width = (self.high_hz - self.low_hz) / (_MOST_TICKS - 1)
            gap = min(each for each in np.concatenate(ladders) if each >= width)
            ladders = [np.arange(np.ceil(self.low_hz / gap), self.high_hz // gap + 1) * gap]
        else:
            ladders.append(3 * powers)
        for hz in np.concatenate(ladders).tolist():
            place = self.position(hz)
            clear = all(abs(place - self.position(other)) > 0.6 * step for other in ticks)
            if clear and self.hz(low) - 1e-6 <= hz <= self.high_hz:
                ticks.append(hz)
        return sorted(ticks)

    def layout(self, hovered: Array | None = None, **options: Any) -> dict[str, Any]:
        """Plotly's axis. Hovering over the `hovered` positions shows their values."""
        ticks = self.ticks_hz()
        places = () if hovered is None else zip(hovered, self.hz(hovered), strict=True)
        per, decimals = (self.shaft_hz, 2) if self.shaft_hz else (1, 0)
        return axis(
            "Order (× shaft speed)" if self.shaft_hz else "Frequency (Hz)",
            range=self.span,
            tickvals=self.position(np.array(ticks)).tolist(),
            ticktext=[f"{hz / per:,g}" for hz in ticks],
            hoverformat=".4f",
            labelalias={f"{place:.4f}": f"{hz / per:,.{decimals}f}" for place, hz in places},
            **options,
        )
