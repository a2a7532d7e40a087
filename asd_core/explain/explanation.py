"""What `Model.explain` gives."""

from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from pkgutil import resolve_name
from typing import Any

from asd_core.arrays import Array
from asd_core.audio.sound import Audio
from asd_core.detectors.base import FrameEvidence
from asd_core.explain.causes.advice import advice
from asd_core.explain.causes.records import Cause, Diagnosis
from asd_core.explain.change import Change
from asd_core.explain.comparison import HealthyRange
from asd_core.explain.fault_frequencies import Mechanics
from asd_core.explain.sentences import listed, match_sentence, sentence


@dataclass(frozen=True)
class Region:
    """A part of the recording's time and frequency. None where the detector cannot tell."""

    start_s: float | None
    end_s: float | None
    low_hz: float | None
    high_hz: float | None
    label: str = ""
    kind: str = ""
    healthy_start_s: float | None = None
    """Where its counterpart starts in the nearest healthy recording, if at another moment."""


@dataclass(frozen=True)
class Neighbour:
    """A healthy window, or one of a known fault, that sounds most like the one explained."""

    name: str
    content_hash: str
    start_s: float
    sound: Audio | None = field(default=None, repr=False, compare=False)
    """None where the healthy recordings are not at hand."""


@dataclass(frozen=True)
class Standing:
    """A score among those of healthy windows that the model was fitted without."""

    score: float
    threshold: float
    check_threshold: float
    healthy_scores: Array = field(repr=False, compare=False)
    windows: tuple[tuple[float, float, float, bool], ...]
    """Each window's start, end and score, and whether something else than a fault explains it."""


@dataclass(frozen=True, eq=False)
class Explanation:
    """Of one window of a recording. An unusable recording has only the first four fields."""

    file: str
    detector: str
    verdict: str
    sentences: tuple[str, ...]
    cause: str = ""
    """What other than a fault explains the score, as in `Assessment`."""
    confidence: str = ""
    notes: tuple[str, ...] = ()
    """What else the reader should know, such as damage that did not sway the verdict."""
    regions: tuple[Region, ...] = ()
    """The strongest first; none where nothing stands out."""
    changes: tuple[Change, ...] = field(default=(), repr=False)
    further: tuple[str, ...] = ()
    """Sentences on the lesser changes."""
    compare_timbre: Callable[[], tuple[str, ...] | None] | None = field(default=None, repr=False)
    """It costs as much as all the rest, and a long report shows it for a few clips only."""
    features: Mapping[str, float] = field(default_factory=dict)
    """The detector's own named features, in standard deviations from healthy."""
    standing: Standing | None = field(default=None, repr=False)
    nearest: Neighbour | None = None
    sounds_like: str = ""
    """The name of a fault met before."""
    known_fault: Neighbour | None = None
    """The window of that fault which sounds most like this one."""
    start_s: float = 0.0
    sound: Audio | None = field(default=None, repr=False)
    """The window as the model heard it, from `start_s` on."""
    excluded: tuple[tuple[float, float], ...] = ()
    spectra: Mapping[str, HealthyRange] = field(default_factory=dict, repr=False)
    frames: FrameEvidence | None = field(default=None, repr=False)
    """Each moment's part in the score, from a detector that scores moments."""
    level: Array | None = field(default=None, repr=False)
    """Of the whole sound, in dB from its median, at even steps over the window."""
    mechanics: Mechanics | None = None
    diagnosis: Diagnosis | None = field(default=None, repr=False)
    """None where nothing speaks for a fault."""
    opinions: tuple[tuple[str, str], ...] = ()
    """The name and verdict of each other model that has scored the recording."""

    @property
    def causes(self) -> tuple[Cause, ...]:
        """The likely faults, the likeliest first; none where the sound supports none."""
        return self.diagnosis(self.mechanics or Mechanics()) if self.diagnosis else ()

    @property
    def cause_advice(self) -> str:
        is_open = self.diagnosis and (self.causes or not self.cause)
        return advice(self.causes, self.mechanics or Mechanics()) if is_open else ""

    @property
    def summary(self) -> str:
        if self.causes:
            rest = ["The set-up may have changed too."] if self.cause else self.sentences
            return " ".join([self.causes[0].sentence, *rest])
        matched = match_sentence(self.changes, self.mechanics) if self.mechanics else ""
        return " ".join(filter(None, [*self.sentences, matched]))

    @cached_property
    def timbre(self) -> tuple[str, ...] | None:
        """Such as "rougher"; None where the healthy sound is not at hand to compare with."""
        return self.compare_timbre() if self.compare_timbre else None

    @property
    def timbre_sentence(self) -> str:
        if self.timbre is None:
            return "Timbre was not compared: that needs the healthy sound, in the same bandwidth."
        if not self.timbre:
            return "Its overall timbre is much like that of the nearest healthy recordings."
        return f"It sounds {listed(self.timbre)} than the nearest healthy recordings."

    @property
    def score(self) -> float | None:
        return self.standing.score if self.standing else None

    @property
    def end_s(self) -> float:
        return self.start_s + (self.sound.duration_s if self.sound else 0)

    def with_mechanics(self, mechanics: Mechanics | None) -> "Explanation":
        """The same, with the causes and the summary that these mechanics give."""
        return replace(self, mechanics=mechanics)

    def _repr_html_(self) -> str:
        # By name, since figures stand above explanations, and only a notebook calls this.
        return resolve_name("asd_core.figures.notebook:explanation_html")(self)

    def as_dict(self) -> dict[str, Any]:
        """For JSON: the words and measurements, without sound or curves."""
        nearest, standing = self.nearest, self.standing
        return {
            "file": self.file,
            "detector": self.detector,
            "verdict": self.verdict,
            "score": self.score,
            "threshold": standing.threshold if standing else None,
            "cause": self.cause,
            "summary": self.summary,
            "causes": [cause.as_dict() for cause in self.causes],
            "sounds_like": self.sounds_like,
            "confidence": self.confidence,
            "notes": list(self.notes),
            "window": {"start_s": self.start_s, "end_s": self.end_s} if standing else None,
            "excluded": [list(stretch) for stretch in self.excluded],
            "regions": [asdict(region) for region in self.regions],
            "changes": [_change_dict(change) for change in self.changes],
            "timbre": None if self.timbre is None else list(self.timbre),
            "features": {name: float(value) for name, value in self.features.items()},
            "nearest_healthy": nearest
            and {key: getattr(nearest, key) for key in ("name", "content_hash", "start_s")},
        }


def _change_dict(change: Change) -> dict[str, Any]:
    return {
        "kind": change.kind,
        "sentence": sentence(change),
        "low_hz": change.low_hz,
        "high_hz": change.high_hz,
        "change_db": change.gap.usual,
        "beyond_healthy_db": change.gap.beyond,
        "times_s": sorted(moment.start_s for moment in change.moments),
        "tone_hz": change.tone_hz,
        "rate_hz": change.rate_hz,
        "share": change.share,
    }
