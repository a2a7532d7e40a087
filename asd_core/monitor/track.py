"""All that is remembered of a machine's recordings, taken one at a time in time order."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal

from asd_core.monitor.cases import Cases
from asd_core.monitor.evidence import Evidence, Pace
from asd_core.monitor.growth import Growth
from asd_core.monitor.readings import ALARMS, Reading, Sign, Thresholds
from asd_core.monitor.rules import RULES

State = Literal["ok", "watch", "alert", "urgent", "stopped"]
STATES: tuple[State, ...] = ("urgent", "stopped", "alert", "watch", "ok")
"""Most pressing first."""


@dataclass
class Spell:
    """The clips since the evidence was last nil."""

    since: datetime | None = None
    clips: int = 0
    changed: int = 0
    alarms: int = 0
    set_ups: int = 0
    case: int | None = None
    """The one that speaks for it."""
    has_alerted: bool = False
    growth: Growth = field(default_factory=Growth)


@dataclass
class Track:
    """Its size does not grow with the number of clips."""

    running_state: State = "ok"
    """As last heard running."""
    is_stopped: bool = False
    since: datetime | None = None
    """When it entered its present state."""
    judged: int = 0
    unusable_run: int = 0
    confirmed: str = ""
    """A fault that a person has confirmed. Only a repair, which starts a new track, ends it."""
    pace: Pace = field(default_factory=Pace)
    evidence: Evidence = field(default_factory=Evidence)
    spell: Spell = field(default_factory=Spell)
    cases: Cases = field(default_factory=Cases)

    @property
    def state(self) -> State:
        return "stopped" if self.is_stopped else self.running_state

    @property
    def present_case(self) -> int | None:
        """The one behind the state."""
        return self.spell.case if self.running_state != "ok" and self.evidence.amount else None

    def add(self, reading: Reading, limits: Thresholds) -> int | None:
        """Takes the next recording, and gives the number of its case, if it has one."""
        if reading.trained_on and reading.time is None:
            # It may have been added last, but it says nothing of how the machine is now.
            return None
        sign, before, case = reading.sign(limits), self.state, None
        self.unusable_run = self.unusable_run + 1 if sign is Sign.UNHEARD else 0
        if sign is Sign.UNHEARD:
            return None
        self.pace.add(reading.time, reading.arrived)
        self.confirmed = reading.confirmed or self.confirmed
        if not reading.dismissed:
            self.is_stopped = sign is Sign.STOPPED
        self.judged += not reading.trained_on
        if sign not in (Sign.STOPPED, Sign.NOTHING):
            case = self._weigh(reading, sign, limits)
        if self.state != before or self.since is None:
            self.since = reading.time
        return case

    def _weigh(self, reading: Reading, sign: Sign, limits: Thresholds) -> int | None:
        # What the model has learned from says nothing of how new clips score.
        is_usual = self.running_state == "ok" and not reading.trained_on
        if not self.evidence.amount:
            self.spell = Spell(reading.time)
        spell = self.spell
        is_changed = self.evidence.add(sign, self.pace, limits.false_alarm_rate, is_usual=is_usual)
        spell.clips += 1
        spell.changed += is_changed
        spell.alarms += sign in ALARMS
        spell.set_ups += sign is Sign.SET_UP
        spell.has_alerted |= self.evidence.amount >= 1
        if is_changed and reading.departure and sign is not Sign.SET_UP:
            spell.growth.add(reading.time, reading.departure.rise_db)
        self.running_state = self._running_state()
        if not (sign in ALARMS or reading.confirmed or (is_changed and self._is_raised)):
            return None
        going_on = self.cases.get(spell.case)
        case = self.cases.add(reading, going_on)
        # One stray alarm does not take over from a case that is going on.
        if not going_on or case.clips >= min(going_on.clips, RULES.least_case_clips):
            spell.case = case.number
        return case.number

    @property
    def _is_raised(self) -> bool:
        return self.evidence.amount >= RULES.watch_from or self.spell.has_alerted

    def _running_state(self) -> State:
        amount, was = self.evidence.amount, self.running_state
        holds = was in ("alert", "urgent") and amount >= RULES.alert_until
        if amount >= 1 or holds:
            return "urgent" if was == "urgent" or self.spell.growth.is_urgent else "alert"
        if self.confirmed:
            return "alert"
        if self.spell.has_alerted:
            return "watch" if amount else "ok"
        has_passed = self.evidence.quiet_run >= RULES.quiet_clips_to_end_watch
        return "watch" if amount >= RULES.watch_from and not has_passed else "ok"
