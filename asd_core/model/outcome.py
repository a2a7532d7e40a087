"""What a verdict is shown and counted as, wherever people read it."""

from asd_core.model.records import Cause

STOPPED = Cause.STOPPED.value
LEARNING = "learning"
OUTCOMES = (STOPPED, "anomalous", "check", LEARNING, "normal", "unusable")
"""Most urgent first."""
QUIET = (LEARNING, "normal")
"""Those that ask nothing of anyone."""


def outcome(verdict: str, cause: str = "", still_learning: bool = False) -> str:
    """The verdict, unless the machine was stopped or the model cannot yet hear faults."""
    if cause == Cause.STOPPED:
        return STOPPED
    return LEARNING if still_learning and verdict == "normal" else verdict
