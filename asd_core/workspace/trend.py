"""A machine's scores over time, with sustained drift told apart from single alarms."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from itertools import groupby
from typing import TYPE_CHECKING

from asd_core.model.records import Assessment, Cause
from asd_core.workspace.clips import DISMISSED
from asd_core.workspace.workspace import Workspace

if TYPE_CHECKING:
    import pandas as pd

DRIFT_CLIPS = 6
"""A drift is called once this many more clips lie above the drift level than below it."""


@dataclass(frozen=True)
class Drift:
    start: datetime
    end: datetime
    ongoing: bool


@dataclass(frozen=True)
class Event:
    """A stretch of a long recording that is past the threshold."""

    start_s: float
    end_s: float
    peak_s: float
    score: float
    cause: str = ""
    """What other than a fault explains it, as in an assessment."""


def find_drifts(raised: Iterable[bool]) -> list[tuple[int, int, bool]]:
    """First and last index of each drift, and whether it still holds. A capped CUSUM.

    Each clip counts one step up or down, whatever its score, so no lone alarm can make a drift.
    """
    drifts = []
    level = first = last = 0
    drifting = False
    for index, is_raised in enumerate(raised):
        if is_raised:
            first, last = first if level else index, index
        level = min(max(level + (1 if is_raised else -1), 0), DRIFT_CLIPS)
        if level == DRIFT_CLIPS:
            drifting, peak = True, index
        elif drifting and level == 0:
            drifts.append((first, peak, False))
            drifting = False
    return [*drifts, (first, last, True)] if drifting else drifts


def machine_drifts(workspace: Workspace, baseline_id: int) -> list[Drift]:
    """Only clips with a recording time count, and none that is dismissed or excused."""
    rows = workspace.catalogue.rows(
        f"""SELECT c.recorded, s.score > m.drift_level FROM baselines b
        JOIN models m ON m.id = b.model_id JOIN clips c ON c.baseline_id = b.id
        JOIN scores s ON s.clip_id = c.id AND s.model_id = m.id
        WHERE b.id = ? AND c.recorded IS NOT NULL AND s.score IS NOT NULL AND NOT s.trained_on
        AND (s.cause = '' OR s.verdict = 'anomalous' AND s.cause != ?)
        AND c.judged AND NOT ({DISMISSED}) ORDER BY c.recorded, c.id""",
        baseline_id,
        Cause.STOPPED,
    )
    return [
        Drift(datetime.fromisoformat(rows[a][0]), datetime.fromisoformat(rows[b][0]), ongoing)
        for a, b, ongoing in find_drifts(row[1] for row in rows)
    ]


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
