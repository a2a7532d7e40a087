"""What one recording tells of its machine."""

from dataclasses import dataclass
from datetime import datetime
from enum import Enum, auto
from typing import TYPE_CHECKING, Self

from asd_core.features.departure import Departure
from asd_core.model.records import Assessment, Cause
from asd_core.monitor.rules import RULES

if TYPE_CHECKING:
    from asd_core.model.model import TrainedModel


@dataclass(frozen=True)
class Thresholds:
    false_alarm_rate: float
    check: float
    alarm: float
    strong: float

    @classmethod
    def of(cls, model: "TrainedModel") -> Self:
        rarer = model.calibration.tail(model.threshold) / RULES.strong_rarity
        strong = model.calibration.threshold(rarer)
        return cls(model.false_alarm_rate, model.check_threshold, model.threshold, strong)

    @property
    def slight(self) -> float:
        """From `check` to the alarm, healthy clips grow four times as rare. This is half a step."""
        return self.check - (self.alarm - self.check) / 2


class Sign(Enum):
    UNHEARD = auto()
    """Unusable."""
    NOTHING = auto()
    """Dismissed, or covered by a slam or by clipping."""
    STOPPED = auto()
    QUIET = auto()
    SLIGHT = auto()
    """Just under `check`. It counts only on a machine that has hardly ever scored so high."""
    RAISED = auto()
    SET_UP = auto()
    ALARM = auto()
    STRONG = auto()


ALARMS = (Sign.ALARM, Sign.STRONG)


@dataclass(frozen=True, slots=True)
class Reading:
    time: datetime | None
    verdict: str
    score: float | None
    cause: str = ""
    trained_on: bool = False
    departure: Departure | None = None
    sounds_like: str = ""
    dismissed: bool = False
    marked_healthy: bool = False
    confirmed: str = ""
    """The name of the fault that a person has found it to be."""
    arrived: datetime | None = None
    """When it came. That stands in for a missing time only in telling what is overdue."""

    @classmethod
    def of(cls, found: Assessment, time: datetime | None) -> Self:
        heard = found.verdict, found.score, found.cause, found.trained_on
        return cls(time, *heard, found.departure, found.sounds_like)

    def sign(self, limits: Thresholds) -> Sign:
        if self.score is None:
            return Sign.UNHEARD
        if self.dismissed:
            return Sign.NOTHING
        if self.cause == Cause.STOPPED:
            return Sign.STOPPED
        if self.marked_healthy or self.trained_on:
            return Sign.QUIET
        if self.verdict == "anomalous":
            is_strong = self.score > limits.strong or self.sounds_like
            return Sign.STRONG if is_strong else Sign.ALARM
        if self.cause:
            return Sign.SET_UP if self.cause == Cause.SET_UP else Sign.NOTHING
        if self.score > limits.check:
            return Sign.RAISED
        return Sign.SLIGHT if self.score > limits.slight else Sign.QUIET
