"""The plain records that `decide` goes by, and the one that it gives."""

from dataclasses import dataclass, field
from typing import ClassVar, Literal

from asd_core.audio.quality import AboveBand
from asd_core.model.records import Cause, Verdict


@dataclass(frozen=True)
class SetupChange:
    cause: ClassVar[Cause] = Cause.SET_UP
    gain_db: float = 0
    tilt_db: float = 0
    """An octave."""
    colour_db: float = 0
    """From the lowest to the highest point of any other smooth change."""
    speed: float = 0
    """0.01 is 1% faster."""
    echo_s: float = 0
    echo_gain: float = 0


@dataclass(frozen=True)
class Fade:
    cause: ClassVar[Cause] = Cause.SET_UP


@dataclass(frozen=True)
class BriefSound:
    cause: ClassVar[Cause] = Cause.EVENT
    start_s: float
    end_s: float
    level_db: float
    """At its loudest, against the mean of the rest of the sound."""


@dataclass(frozen=True)
class Clipping:
    cause: ClassVar[Cause] = Cause.CLIPPING


@dataclass(frozen=True)
class CoarseEncoding:
    cause: ClassVar[Cause] = Cause.SET_UP


Finding = SetupChange | Fade | BriefSound | Clipping | CoarseEncoding


@dataclass(frozen=True)
class AtRest:
    quieter_db: float
    """Than the quietest healthy window."""
    missing: Literal["strokes", "tones", ""] = ""


@dataclass(frozen=True)
class WindowEvidence:
    start_s: float
    end_s: float
    score: float
    findings: tuple[Finding, ...] = ()
    """What else than a fault is in the window, each on evidence of its own."""
    score_without: float = float("inf")
    """With all of those undone."""
    at_rest: AtRest | None = None
    is_known_fault: bool = False
    """It departs from healthy as a fault met before did, and by about as much."""


@dataclass(frozen=True)
class Coverage:
    """How much of a recording the model could judge."""

    heard_s: float
    duration_s: float
    """Less what the user excluded."""
    bandwidth_hz: float | None = None
    """Where it has less than the healthy recordings."""
    highs_missing: bool = False
    """The file could hold them, so it may be the machine that has lost them."""
    above_band: AboveBand = field(default_factory=AboveBand)
    speed_offset: float = 0
    """From the nearest healthy speed: 0.1 is 10% faster."""
    speed_is_between: bool = False


@dataclass(frozen=True)
class Decision:
    verdict: Verdict
    cause: Cause
    window_causes: tuple[Cause, ...]
    window: WindowEvidence
    """The one that the verdict rests on."""
    knocks: int = 0
    """How many brief sounds there were, if they count as a fault for coming again."""
