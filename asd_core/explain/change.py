"""One measured way in which a window differs from the healthy ones."""

from dataclasses import dataclass, field
from typing import Literal

from asd_core.arrays import Array

Kind = Literal["tone", "clicks", "knocks", "burst", "band", "rhythm", "level", "pattern"]
"""`clicks` are the machine's own impacts, `knocks` are new ones, and `burst` is a lone new sound.
`pattern` is what a detector objects to where no level has measurably changed."""
LONGEST_BURST_S = 0.7


@dataclass(frozen=True)
class Gap:
    """A level against the healthy windows', in dB. Positive is louder."""

    usual: float = 0.0
    """From the most similar healthy windows."""
    beyond: float = 0.0
    """From the healthy window that comes closest; 0 inside their range."""
    healthy: tuple[float, float] = (0.0, 0.0)
    """The lowest and highest healthy level, from the most similar ones."""


@dataclass(frozen=True)
class Moment:
    start_s: float
    end_s: float

    def overlaps(self, other: "Moment") -> bool:
        return self.start_s < other.end_s and other.start_s < self.end_s


@dataclass(frozen=True)
class Change:
    kind: Kind
    low_hz: float
    high_hz: float
    gap: Gap = Gap()
    moments: tuple[Moment, ...] = ()
    """In the recording's time, the strongest first. Empty means throughout."""
    tone_hz: float | None = None
    moved_from_hz: float | None = None
    rate_hz: float | None = None
    """How often the band pulses, where it clearly does."""
    rates_hz: tuple[float, float] | None = None
    """The rates at which it fluctuates differently, where there is no one clear rate."""
    faint: bool = False
    """The healthy windows give no measure of it: `gap` is then from the rest of its own."""
    absent: bool = False
    """One side lacks the tone or the clicks altogether: it is new if louder, lost if not."""
    is_own: bool = False
    """The healthy machine has this rhythm too, more faintly."""
    share: float = 0.0
    """Of the detector's evidence, from 0 to 1."""
    course: Array | None = field(default=None, compare=False, repr=False)
    """dB from healthy, at even steps over the window."""

    @property
    def louder(self) -> bool:
        return self.gap.usual > 0

    @property
    def is_stretch(self) -> bool:
        """It is of a lasting kind, but is there for only part of the window."""
        return bool(self.moments) and self.kind in ("tone", "band", "rhythm")

    def overlap(self, other: "Change") -> float:
        """The share of the narrower band that lies in the other."""
        shared = min(self.high_hz, other.high_hz) - max(self.low_hz, other.low_hz)
        return shared / min(each.high_hz - each.low_hz for each in (self, other))
