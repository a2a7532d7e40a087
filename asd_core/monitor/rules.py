"""Every number that the state and the cases go by."""

from dataclasses import dataclass
from datetime import timedelta


@dataclass(frozen=True)
class Rules:
    # The share of clips that show each sign: with a fault, and on a healthy machine. The healthy
    # shares are set above what the thresholds promise, since real noise comes in spells.
    faulty_share: float = 0.6
    strong_share: float = 0.03
    alarm_share: float = 0.1
    unheard_of_share: float = 0.15
    raised_share: float = 0.36
    at_false_alarm_rate: float = 0.05
    strong_rarity: float = 50
    """A strong alarm is this many times as rare, in health, as one at the threshold."""

    # Evidence, of which 1 makes an alert
    between_false_alerts: timedelta = timedelta(days=182)
    spacing: tuple[timedelta, timedelta] = (timedelta(minutes=1), timedelta(weeks=1))
    undated_spacing: timedelta = timedelta(days=1)
    watch_from: float = 1 / 3
    most_without_alarms: float = 0.5
    """Raised clips alone prove no more: a healthy machine may have a raised day."""
    alert_until: float = 0.5
    most_evidence: float = 2
    quiet_clips_to_end_watch: int = 2

    # The machine's own past
    least_past: timedelta = timedelta(days=2)
    past_margin: float = 5
    """A raised clip is taken to be this many times as common as it has been."""

    # Urgency. In vibration practice a band at ten times its healthy amplitude calls for repair.
    grave_db: float = 20
    large_db: float = 10
    fast_growth_db: float = 6
    sized_clips: int = 3
    mark_every: timedelta = timedelta(hours=12)
    marks: int = 6
    """Growth is taken over so many: three days, or as many recordings where those are rarer."""

    # Cases
    same_case: float = 0.5
    same_spell: float = 0.35
    """The likeness that keeps an alarm in the case that is going on."""
    faint_db: float = 4
    """A pattern that is no larger tells no kind of change from another."""
    cases_in_mind: int = 24
    least_case_clips: int = 3

    # Overdue
    overdue_gaps: float = 2
    least_overdue: timedelta = timedelta(hours=1)
    least_routine: timedelta = timedelta(hours=6)
    """The recordings of one sitting promise no more."""
    gap_memory: float = 0.97


RULES = Rules()
