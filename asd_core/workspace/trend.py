"""A machine's clips over time, and the events within a long one."""

from dataclasses import dataclass
from itertools import groupby
from typing import TYPE_CHECKING

from asd_core.model.records import Assessment

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class Event:
    """A stretch of a long recording that is past the threshold."""

    start_s: float
    end_s: float
    peak_s: float
    score: float
    cause: str = ""
    """What other than a fault explains it, as in an assessment."""


def trend_points(table: "pd.DataFrame") -> "pd.DataFrame":
    """The scored clips in time order: those with a recording time, if there are any."""
    scored = table[table.score.notna()]
    return (scored[scored.dated] if scored.dated.any() else scored).sort_values(["time", "clip"])


def find_events(found: Assessment) -> list[Event]:
    """Worst first, with those that have another cause than a fault last."""
    events = []
    for (past, cause), run in groupby(
        found.windows, lambda w: (w.score > found.threshold, w.cause)
    ):
        windows = list(run)
        if past:
            peak = max(windows, key=lambda window: window.score)
            middle_s = (peak.start_s + peak.end_s) / 2
            events.append(Event(windows[0].start_s, windows[-1].end_s, middle_s, peak.score, cause))
    return sorted(events, key=lambda event: (bool(event.cause), -event.score))
