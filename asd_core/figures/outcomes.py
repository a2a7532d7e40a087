"""The look of each outcome of a clip, and of each state of a machine."""

from asd_core.figures.theme import (
    AMBER,
    BLUE,
    GREEN,
    PURPLE,
    VERDICT_STYLES,
    VERMILION,
    VerdictStyle,
)
from asd_core.model.outcome import LEARNING, STOPPED

OUTCOME_STYLES = VERDICT_STYLES | {
    STOPPED: VerdictStyle(PURPLE, "■", "square", "Not running"),
    LEARNING: VerdictStyle(BLUE, "◇", "diamond-open", "Still learning"),
}
STATE_STYLES = {
    "urgent": VerdictStyle(VERMILION, "▲▲", "triangle-up", "Urgent"),
    "stopped": OUTCOME_STYLES[STOPPED],
    "alert": VerdictStyle(VERMILION, "▲", "triangle-up", "Alert"),
    "watch": VerdictStyle(AMBER, "◆", "diamond", "Watch"),
    "ok": VerdictStyle(GREEN, "●", "circle", "OK"),
}
