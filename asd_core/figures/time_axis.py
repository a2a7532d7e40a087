"""A time axis that reads as the sentences do: seconds, and from a minute on as a clock."""

from typing import Any

import numpy as np

from asd_core.clock import clock
from asd_core.figures.theme import axis

_STEPS_S = (1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 14_400)
_MOST_TICKS = 10


def time_axis(title: str, start_s: float, end_s: float, **options: Any) -> dict[str, Any]:
    if end_s <= 60:
        return axis(f"{title} (s)", **options)
    step = next((s for s in _STEPS_S if end_s - start_s < _MOST_TICKS * s), _STEPS_S[-1])
    ticks = (step * np.arange(np.ceil(start_s / step), end_s // step + 1)).tolist()
    unit = "h:min:s" if ticks and ticks[-1] >= 3600 else "min:s"
    return axis(f"{title} ({unit})", tickvals=ticks, ticktext=[*map(clock, ticks)], **options)
