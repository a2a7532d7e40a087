"""A score axis on which one gross score does not flatten all the others."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from asd_core.figures.theme import axis

_MOST_LINEAR_SPANS = 5
_MOST_TICKS = 5


@dataclass(frozen=True)
class ScoreAxis:
    """Linear, unless the highest score is far out. Then it turns logarithmic past the threshold."""

    lowest: float
    threshold: float
    highest: float

    @property
    def _span(self) -> float:
        return self.threshold - self.lowest

    @property
    def _is_squeezed(self) -> bool:
        return 0 < _MOST_LINEAR_SPANS * self._span < self.highest - self.threshold

    def position(self, scores: ArrayLike) -> list[float]:
        values = np.asarray(scores, float)
        if self._is_squeezed:
            excess = np.maximum(values - self.threshold, 0)
            values = values - excess + self._span * np.log1p(excess / self._span)
        return values.tolist()

    def layout(self, title: str) -> dict[str, Any]:
        if not self._is_squeezed:
            return axis(title)
        bottom, top = self.position([self.lowest, self.highest])
        round_values = sorted(np.outer((1, 2, 5), 10.0 ** np.arange(-2, 7)).flat)
        ticks: dict[float, float] = {}
        for value in (0, *round_values):
            (at,) = self.position([value])
            if (
                bottom <= at <= top
                and at - max(ticks, default=-np.inf) >= (top - bottom) / _MOST_TICKS
            ):
                ticks[at] = value
        return axis(title, tickvals=list(ticks), ticktext=[f"{v:,g}" for v in ticks.values()])
