"""Words for pages. Labels, alerts and captions render Markdown, so users' text needs `escape`."""

import re

from asd_core.figures.theme import VERDICT_STYLES

LABEL_WORDS = {
    "": "No label",
    "healthy": "Healthy",
    "faulty": "Faulty",
    "clean": "Machine only",
    "noise": "Noise only",
}
_BADGE_COLOURS = {"normal": "green", "check": "orange", "anomalous": "red"}
# An empty directive ends a run of text, and so any emoji code, arrow or bare link within it.
_BREAK = ":small[]"


def escape(text: object) -> str:
    """Markdown that shows as `text` was typed."""
    escaped = re.sub(r"[!-/:-@\[-`{-~]", r"\\\g<0>", str(text))
    hazards = r"\\:(?=\S)|\\@|(?i:www)(?=\\\.)|\\[-<>~](?=\\[-=>])"
    return re.sub(hazards, rf"\g<0>{_BREAK}", escaped).replace("\n", "  \n")


def verdict_words(verdict: str, cause: str = "") -> str:
    """Plain text with the verdict's symbol, for tables and lists."""
    if cause == "stopped":
        return "■ Not running"
    return VERDICT_STYLES[verdict].label if verdict else "Not scored"


def verdict_colour(verdict: str, cause: str = "") -> str:
    """A colour of Streamlit's Markdown, which the theme sets to the figures' palette."""
    return "violet" if cause == "stopped" else _BADGE_COLOURS.get(verdict, "gray")


def verdict_badge(verdict: str, cause: str = "") -> str:
    """Markdown."""
    return f":{verdict_colour(verdict, cause)}-badge[{verdict_words(verdict, cause)}]"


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
