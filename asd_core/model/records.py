"""The plain records that a model keeps and gives."""

from dataclasses import dataclass, field
from enum import StrEnum
from typing import Literal

from asd_core.audio.quality import Quality
from asd_core.features.departure import Departure
from asd_core.model.faults import KnownFault

Verdict = Literal["normal", "check", "anomalous", "unusable"]
VERDICTS: tuple[Verdict, ...] = ("normal", "check", "anomalous", "unusable")

STOPPED_STATE = "stopped"
"""The operating state of training clips in which the machine does not run."""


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
    kept: bool = False
    """The user vouches for it, however it sounds."""
    state: str = ""
    """Its operating state, where the recordings fall into several."""


@dataclass(frozen=True)
class Heard:
    """The variety in a model's healthy sound."""

    sittings: int
    days: int
    """0 where the recordings are not dated."""

    @property
    def occasions(self) -> int:
        """How often it has heard the machine afresh."""
        return min(self.days or self.sittings, self.sittings)


@dataclass(frozen=True)
class Recipe:
    """How a model was asked for, and what training made of it."""

    detector: str
    filter: str
    """As chosen: never "auto"."""
    filter_reason: str
    preset: str
    seed: int
    fixed_installation: bool
    """Changes of level and speed count as faults."""
    warnings: tuple[str, ...] = ()


@dataclass(frozen=True)
class WindowScore:
    start_s: float
    end_s: float
    score: float
    """On the scale of the whole recording's score, so the threshold applies to it."""
    cause: Cause = Cause.NONE
    """As an assessment's, for this window."""


@dataclass(frozen=True)
class Assessment:
    """A model's word on one recording."""

    verdict: Verdict
    score: float | None
    threshold: float
    problem: str = ""
    cause: Cause = Cause.NONE
    windows: tuple[WindowScore, ...] = ()
    trained_on: bool = False
    quality: Quality = field(default_factory=Quality)
    event: tuple[float, float] | None = None
    """The start and end, in seconds, of the lone event that `cause` may name."""
    speed: float | None = None
    """Against the usual healthy speed, which is 1. None where the sound does not show it."""
    rpm: float | None = None
    """As stated, from a tachometer, or from `speed` where the healthy recordings' rpm is known."""
    departure: Departure | None = None
    """Of the window behind the verdict."""
    known_fault: KnownFault | None = None
    """The recording of a fault met before that an alarm sounds most like."""

    @property
    def sounds_like(self) -> str:
        return self.known_fault.name if self.known_fault else ""

    @property
    def worst_window(self) -> WindowScore:
        """Of those behind the verdict: a slam is passed over where a fault raised the alarm."""
        return max(self.windows, key=lambda window: (window.cause == self.cause, window.score))

    @property
    def timeline(self) -> tuple[tuple[float, float, float, bool], ...]:
        """Each window's start, end and score, and whether it has another cause than a fault."""
        return tuple((w.start_s, w.end_s, w.score, bool(w.cause)) for w in self.windows)
