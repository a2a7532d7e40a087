"""Evidence of a fault, as it builds from clip to clip: Page's cumulative sum.

Each clip adds the log of how much likelier its sign is with a fault than without. By chance such
a sum reaches the log of n at most once in n clips, so it is divided by the log of the number of
clips in the time wanted between false alerts. One rule then serves a clip a minute and a clip a
week.
"""

import math
from dataclasses import dataclass
from datetime import datetime, timedelta

from asd_core.monitor.readings import ALARMS, Sign
from asd_core.monitor.rules import RULES

_QUIET_WEIGHT = math.log((1 - RULES.faulty_share) / (1 - RULES.alarm_share))


@dataclass
class Pace:
    """When the machine's recordings come."""

    first: datetime | None = None
    last: datetime | None = None
    spacing: timedelta = RULES.undated_spacing
    """It halves with each quick recording, so that a second one on a route still counts fully."""
    longest_gap: timedelta = timedelta()
    """Of late."""

    def add(self, time: datetime | None, arrived: datetime | None) -> None:
        if time is None:
            self.spacing, self.last = RULES.undated_spacing, arrived
            return
        if self.last is not None:
            gap, (least, most) = time - self.last, RULES.spacing
            self.spacing = min(max(gap, self.spacing / 2, least), most)
            self.longest_gap = max(gap, self.longest_gap * RULES.gap_memory)
        self.first, self.last = self.first or time, time

    @property
    def span(self) -> timedelta:
        return self.last - self.first if self.first and self.last else timedelta()

    @property
    def due(self) -> datetime | None:
        """After this the next recording is overdue. None where there is no routine."""
        if self.last is None or self.span < RULES.least_routine:
            return None
        return self.last + max(RULES.overdue_gaps * self.longest_gap, RULES.least_overdue)


@dataclass
class Evidence:
    amount: float = 0
    quiet_run: int = 0
    past_clips: int = 0
    past_slight: int = 0
    past_raised: int = 0
    """How many clips were heard while all was well, and how many reached each sign."""

    def add(self, sign: Sign, pace: Pace, false_alarm_rate: float, *, is_usual: bool) -> bool:
        """Gives whether the clip speaks for a change."""
        share, most = self._healthy_share(sign, pace)
        scale = math.log(RULES.between_false_alerts / pace.spacing)
        if share is None:
            self.amount = max(0.0, self.amount + _QUIET_WEIGHT / scale)
        else:
            share *= max(1, false_alarm_rate / RULES.at_false_alarm_rate)
            weight = max(0.0, math.log(RULES.faulty_share / share))
            self.amount = max(self.amount, min(self.amount + weight / scale, most))
        self.quiet_run = self.quiet_run + 1 if share is None else 0
        if is_usual:
            self.past_clips += 1
            self.past_slight += sign in (Sign.SLIGHT, Sign.RAISED, *ALARMS)
            self.past_raised += sign in (Sign.RAISED, *ALARMS)
        return share is not None

    def _healthy_share(self, sign: Sign, pace: Pace) -> tuple[float | None, float]:
        """How common a sign is in health, None if it is quiet; and how much it can prove."""
        if sign in ALARMS:
            share = RULES.strong_share if sign is Sign.STRONG else RULES.alarm_share
            return share, RULES.most_evidence
        if sign in (Sign.SLIGHT, Sign.RAISED) and pace.span >= RULES.least_past:
            as_high = self.past_slight if sign is Sign.SLIGHT else self.past_raised
            own = RULES.past_margin * (as_high + 1) / (self.past_clips + 2)
            if own < RULES.unheard_of_share:
                return RULES.unheard_of_share, RULES.most_evidence
        is_raised = sign in (Sign.RAISED, Sign.SET_UP)
        return RULES.raised_share if is_raised else None, RULES.most_without_alarms
