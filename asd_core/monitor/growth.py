"""How large a change is, and how fast it grows."""

import statistics
from dataclasses import dataclass, field
from datetime import datetime

from asd_core.monitor.rules import RULES


@dataclass(frozen=True)
class Mark:
    time: datetime | None
    size_db: float


@dataclass
class Growth:
    recent_db: list[float] = field(default_factory=list)
    marks: list[Mark] = field(default_factory=list)
    """The size at earlier times."""
    urgent_at_db: float | None = None
    """The last size that was urgent. A bearing often quietens for a while before it fails."""

    def add(self, time: datetime | None, rise_db: float) -> None:
        self.recent_db = [*self.recent_db, rise_db][-RULES.sized_clips :]
        if self.is_urgent:
            self.urgent_at_db = self.size_db
        if len(self.recent_db) < RULES.sized_clips:
            return
        marked = self.marks[-1].time if self.marks else None
        if time is None or marked is None or time - marked >= RULES.mark_every:
            self.marks = [*self.marks, Mark(time, self.size_db)][-RULES.marks :]

    @property
    def size_db(self) -> float:
        """Of the band that has risen most. A median, so that one slam decides nothing."""
        return statistics.median_low(self.recent_db or [0.0])

    @property
    def gain(self) -> tuple[datetime | None, float]:
        """Since when it has grown, and by how many decibels."""
        least = min(self.marks, key=lambda mark: mark.size_db, default=Mark(None, self.size_db))
        return least.time, self.size_db - least.size_db

    @property
    def is_fast(self) -> bool:
        return self.gain[1] >= RULES.fast_growth_db

    @property
    def is_urgent(self) -> bool:
        # A lone clip is its own median.
        return len(self.recent_db) > 1 and self.size_db >= (
            RULES.large_db if self.is_fast else RULES.grave_db
        )
