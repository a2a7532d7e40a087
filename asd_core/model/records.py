"""The plain records that a model keeps and gives."""

from dataclasses import dataclass, field
from enum import StrEnum
from typing import Literal

from asd_core.audio.quality import Quality

Verdict = Literal["normal", "check", "anomalous", "unusable"]
VERDICTS: tuple[Verdict, ...] = ("normal", "check", "anomalous", "unusable")


class Cause(StrEnum):
    """What other than a fault explains a score. Tables and the catalogue hold its text."""

    NONE = ""
    SET_UP = "set-up"
    EVENT = "event"
    STOPPED = "stopped"
    CLIPPING = "clipping"


@dataclass(frozen=True)
class TrainingClip:
    name: str
    """The file's own name, without its folders."""
    content_hash: str
    fingerprint: str = ""
    domain: str = ""
    left_out: str = ""
    """Why it was not trained on; empty if it was."""
    set_aside: bool = False
    """Left out only for being unlike the others: train()'s `keep` puts it back."""
    odd: bool = False
    """Trained on, but noticeably unlike the others."""
    held_out_score: float | None = None


@dataclass(frozen=True)
class Recipe:
    """How a model was asked for, and what training made of it."""

    detector: str
    filter: str
    """As chosen: never "auto"."""
    filter_reason: str
    preset: str
    seed: int
    provisional: bool
    """Its healthy sound came from too few separate recordings for the threshold to be trusted."""
    fixed_installation: bool
    """Changes of level and speed count as faults."""
    warnings: tuple[str, ...] = ()


@dataclass(frozen=True)
class WindowScore:
    start_s: float
    end_s: float
    score: float
    """On the scale of the whole recording's score, so the threshold applies to it."""
    cause: str = ""
    """As an assessment's, for this window."""


@dataclass(frozen=True)
class Assessment:
    """A model's word on one recording."""

    verdict: Verdict
    score: float | None
    threshold: float
    problem: str = ""
    cause: str = ""
    """What other than a fault explains the score, if anything does: "stopped", "clipping",
    "event", or "set-up" (level, speed, tilt or echo)."""
    windows: tuple[WindowScore, ...] = ()
    trained_on: bool = False
    quality: Quality = field(default_factory=Quality)
    event: tuple[float, float] | None = None
    """The start and end, in seconds, of the lone event that `cause` may name."""

    @property
    def worst_window(self) -> WindowScore:
        """Of those behind the verdict: a slam is passed over where a fault raised the alarm."""
        return max(self.windows, key=lambda window: (window.cause == self.cause, window.score))

    @property
    def timeline(self) -> tuple[tuple[float, float, float, bool], ...]:
        """Each window's start, end and score, and whether it has another cause than a fault."""
        return tuple((w.start_s, w.end_s, w.score, bool(w.cause)) for w in self.windows)
