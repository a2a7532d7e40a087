"""The interface that every detector implements."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import ClassVar, TypeVar

from asd_core.arrays import Array, Arrays
from asd_core.part import Part
from asd_core.progress import Progress

S = TypeVar("S")


@dataclass(frozen=True)
class TrainingData:
    """What `Detector.describe` gave for each training window. Folds share it: never modify it."""

    healthy: Sequence[Arrays]
    groups: Sequence[str]
    domains: Sequence[str]
    """An operating condition for each healthy window: "source", "target", another name, or ""."""
    clean: Sequence[Arrays] = ()
    faults: Sequence[Arrays] = ()
    others: Mapping[str, Sequence[Arrays]] = field(default_factory=dict)
    is_filtered: bool = False


@dataclass(frozen=True)
class BandEvidence:
    """How much each frequency band adds to the score, in one way of looking at the sound."""

    view: str
    edges_hz: Array
    excess: Array
    """One value a band: about 0 where the sound is as usual, higher where it is not."""
    share: float = 1.0
    """This view's part in the score, from 0 to 1."""


@dataclass(frozen=True)
class FrameEvidence:
    """How much each moment adds to the score."""

    times_s: Array
    """Frame centres, from the window's start."""
    excess: Array
    selected: Array | None = None
    """True for the frames that the detector picked out, where it picks."""
    edges_hz: Array | None = None
    plane: Array | None = None
    """(bands, frames) excess, where the detector can tell both when and where."""


@dataclass(frozen=True)
class Evidence:
    """Why one window scored as it did, from the detector's own score."""

    bands: tuple[BandEvidence, ...] = ()
    frames: FrameEvidence | None = None
    features: Mapping[str, float] = field(default_factory=dict)
    """Named features, as signed distances from healthy in standard deviations."""


class Detector(Part[S]):
    """Learns healthy windows and scores new ones.

    A window is mono float32 at `setup.rate` and lasts `setup.window_s`, except that a recording
    shorter than that is one shorter window, of at least half a second. Thresholds are not the
    detector's business: the model refits it without some recordings and calibrates on those.
    """

    default_filter: ClassVar[str] = "none"
    """What `filter="auto"` means for this detector; "auto" lets the recordings decide."""
    cheap_to_refit: ClassVar[bool] = True
    """If not, a large training set is calibrated on one holdout rather than by folds."""
    keeps_unfiltered: ClassVar[bool] = False
    """Scores of separate fits share one scale, so a filtered branch gets an unfiltered twin."""
    highest_healthy_score: ClassVar[float] = float("inf")
    """Where scores have a fixed scale: a held-out one above this counts as this, so that one
    freak recording cannot lift the threshold out of reach."""

    @classmethod
    def expected_spread(cls, groups: int) -> float:
        """Where scores have a fixed scale: the standard deviation that held-out healthy ones
        usually have, with so many recordings. Otherwise 0."""
        return 0.0

    @abstractmethod
    def describe(self, window: Array) -> Arrays:
        """Features of one window. They depend on the settings and setup alone, never on `fit`."""

    @abstractmethod
    def fit(self, data: TrainingData, progress: Progress) -> None:
        """Learn from as few as two healthy windows, repeatably from `setup.seed`."""

    @abstractmethod
    def score(self, features: Arrays) -> float:
        """Higher is more anomalous, on an unbounded scale such as a log error or a logit."""

    def score_each(self, windows: Sequence[Arrays]) -> list[float]:
        """Of full-band windows, for a detector that can score many faster than one by one."""
        return [self.score(features) for features in windows]

    @abstractmethod
    def evidence(self, features: Arrays) -> Evidence:
        """What made the score."""

    @abstractmethod
    def embed(self, features: Arrays) -> Array:
        """The window as one vector in the detector's own feature space, for the map."""

    def narrowed(self, features: Arrays, bandwidth_hz: float) -> Arrays | None:
        """Features that are judged only below `bandwidth_hz`, or None if that cannot be done."""
        return None
