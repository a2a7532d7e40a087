"""Words for pages. Labels, alerts and captions render Markdown, so users' text needs `escape`."""

import re
from collections.abc import Mapping

from asd_core.figures.outcomes import OUTCOME_STYLES, STATE_STYLES
from asd_core.model.outcome import LEARNING, OUTCOMES, STOPPED, outcome
from asd_core.monitor.condition import Condition
from asd_core.workspace.clips import LABEL_WORDS as LABEL_WORDS

_BADGE_COLOURS = {
    "normal": "green",
    "check": "orange",
    "anomalous": "red",
    STOPPED: "violet",
    LEARNING: "blue",
}
_STATE_COLOURS = {"urgent": "red", "alert": "red", "watch": "orange", STOPPED: "violet"}
# An empty directive ends a run of text, and so any emoji code, arrow or bare link within it.
_BREAK = ":small[]"


def escape(text: object) -> str:
    """Markdown that shows as `text` was typed."""
    escaped = re.sub(r"[!-/:-@\[-`{-~]", r"\\\g<0>", str(text))
    hazards = r"\\:(?=\S)|\\@|(?i:www)(?=\\\.)|\\[-<>~](?=\\[-=>])"
    return re.sub(hazards, rf"\g<0>{_BREAK}", escaped).replace("\n", "  \n")


def verdict_words(verdict: str, cause: str = "", still_learning: bool = False) -> str:
    """Plain text with its symbol, for tables and lists. `verdict` may be an outcome already."""
    shown = outcome(verdict, cause, still_learning)
    return OUTCOME_STYLES[shown].label if shown else "Not scored"


def verdict_colour(verdict: str, cause: str = "", still_learning: bool = False) -> str:
    """A colour of Streamlit's Markdown, which the theme sets to the figures' palette."""
    return _BADGE_COLOURS.get(outcome(verdict, cause, still_learning), "gray")


def verdict_badge(verdict: str, cause: str = "", still_learning: bool = False) -> str:
    """Markdown."""
    shown = outcome(verdict, cause, still_learning)
    return f":{verdict_colour(shown)}-badge[{verdict_words(shown)}]"


def outcome_counts(counts: Mapping[str, int]) -> list[str]:
    """A Markdown badge for each outcome that occurs, the most urgent first."""
    return [
        f":{verdict_colour(each)}-badge[{verdict_words(each)}: {counts[each]:,}]"
        for each in OUTCOMES
        if counts.get(each)
    ]


def state_badges(condition: Condition, *, is_settled: bool) -> list[str]:
    """Markdown. Green only where a model that can hear faults has lately heard none, and no
    clip or alarm is left that could change that."""
    badges, state = [], condition.state
    if state and not (state == "ok" and condition.still_learning):
        colour = _STATE_COLOURS.get(
            state, "green" if is_settled and not condition.overdue else "gray"
        )
        badges.append(f":{colour}-badge[**{STATE_STYLES[state].label}**]")
    if condition.still_learning:
        badges.append(verdict_badge(LEARNING))
    if condition.overdue:
        badges.append(":orange-badge[:material/schedule: Overdue]")
    return badges


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def duration(seconds: float) -> str:
    """A rough time: "a few seconds", "about 3 minutes"."""
    if seconds < 10:
        return "a few seconds"
    if seconds < 55:
        return f"about {round(seconds, -1):.0f} seconds"
    minutes = round(seconds / 60)
    return (
        f"about {count(minutes, 'minute') if minutes < 90 else count(round(minutes / 60), 'hour')}"
    )
