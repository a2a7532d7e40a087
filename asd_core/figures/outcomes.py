"""The look of each outcome: the verdicts, a stopped machine, and a model that is still learning."""

from asd_core.figures.theme import BLUE, PURPLE, VERDICT_STYLES, VerdictStyle
from asd_core.model.outcome import LEARNING, STOPPED

OUTCOME_STYLES = VERDICT_STYLES | {
    STOPPED: VerdictStyle(PURPLE, "■", "square", "Not running"),
    LEARNING: VerdictStyle(BLUE, "◇", "diamond-open", "Still learning"),
}
