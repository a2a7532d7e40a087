"""What is to be fitted, and from which recordings beside the healthy ones."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from asd_core.audio.sources import Source
from asd_core.detectors.base import Detector
from asd_core.filters.base import Filter

MOST_EXTRA_CLIPS = 200
FOLDS = 5
_FOLDS_WHERE_CHEAP = 10
_MOST_GROUPS_FOR_MORE_FOLDS = 200
"""With more, a model that lacks a fifth of them scores much as the whole one does."""
_MOST_GROUPS_FOR_COSTLY_FOLDS = 100
_MOST_GROUPS_FOR_FILTER_FOLDS = 100


@dataclass(frozen=True)
class Plan:
    detector: type[Detector[Any]]
    settings: Any
    filter: type[Filter[Any]] | None
    filter_settings: Any
    most_extra_clips: int | None = MOST_EXTRA_CLIPS
    """Of each kind and of each other machine, for the detector. None takes them all."""

    @property
    def threads(self) -> int | None:
        """How many may call the detector at once. None leaves it to the cores."""
        return None if self.detector.thread_safe else 1

    @property
    def refits_filter(self) -> bool:
        return self.filter is not None and self.filter.learns_from_healthy

    def fold_count(self, groups: int) -> int:
        """1 stands for a single holdout of a fifth."""
        if not self.detector.cheap_to_refit:
            return min(groups, FOLDS) if groups <= _MOST_GROUPS_FOR_COSTLY_FOLDS else 1
        if self.refits_filter:
            return min(groups, FOLDS) if groups <= _MOST_GROUPS_FOR_FILTER_FOLDS else 1
        takes_more = self.detector.fits_in_a_moment and groups <= _MOST_GROUPS_FOR_MORE_FOLDS
        return min(groups, _FOLDS_WHERE_CHEAP if takes_more else FOLDS)

    def estimate_seconds(self, clips: int, audio_s: float) -> float:
        """Rough time to train on two cores."""
        folds = self.fold_count(clips)
        fits = 1 if folds == 1 else folds + 1
        seconds = audio_s / 1000 + fits * self.detector.estimate_seconds(self.settings, audio_s)
        if self.filter:
            once = self.filter.estimate_seconds(self.filter_settings, audio_s)
            seconds += once * (fits if self.refits_filter else 1)
        return seconds


@dataclass(frozen=True)
class Extras:
    """Recordings other than the healthy ones."""

    clean: Sequence[Source] = ()
    noise: Sequence[Source] = ()
    faults: Sequence[Source] = ()
    interference: Sequence[Source] = ()
    others: Mapping[str, Sequence[Source]] = field(default_factory=dict)
