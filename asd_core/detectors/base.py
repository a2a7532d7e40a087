"""The interface that every detector implements."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import ClassVar, TypeVar

from asd_core.arrays import Array, Arrays
from asd_core.features.views import ViewRecipe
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
    sittings: float = 1
    """How many separate occasions the healthy windows are worth."""
    vouched: Sequence[int] = ()
    """Places in `healthy` of windows that the user picked for sounding unusual. They are healthy,
    but say nothing of what is usual."""
    fixed_installation: bool = False
    """A change of speed counts as a fault."""


@dataclass(frozen=True)
class ScoreScale:
    """Where healthy scores from a new sitting lie, on any machine."""

    centre: float
    tail: float
    """The rise in score for each factor of e in rarity."""
    highest: float
    """A held-out score counts as this at most, so that one freak cannot lift the threshold."""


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
    fits_in_a_moment: ClassVar[bool] = False
    """A fit takes milliseconds on one core, so more folds are used, side by side."""
    quick_to_describe: ClassVar[bool] = False
    """If not, calibration tries far fewer changed copies of the held-out windows."""
    thread_safe: ClassVar[bool] = False
    """Its methods may run in several threads at once. If not, they are called from one."""
    scale: ClassVar[ScoreScale | None] = None
    """Where all fits score on one scale. The threshold then starts from it, and a filtered branch
    gets an unfiltered twin."""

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

    def from_views(self, views: Arrays, recipe: ViewRecipe) -> Arrays | None:
        """What `describe` would give, if it is in the views that the model measures anyway."""
        return None

    def at_speed(self, features: Arrays, rpm: float) -> Arrays:
        """Features of a window whose speed is stated, for a detector that can use that."""
        return features

    def narrowed(self, features: Arrays, bandwidth_hz: float) -> Arrays | None:
        """Features that are judged only below `bandwidth_hz`, or None if that cannot be done."""
        return None
