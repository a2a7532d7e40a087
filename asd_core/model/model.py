"""All that training learned of a machine."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

from asd_core.arrays import Array
from asd_core.audio.sound import Audio
from asd_core.audio.sources import Paths, Source, find_sources
from asd_core.audio.windows import Intake, Stretch, Window, WindowReader
from asd_core.errors import AsdError, UnusableAudioError
from asd_core.model.branch import Branch
from asd_core.model.calibration import CHECK_FACTOR, Calibration, HeldOut
from asd_core.model.departures import DepartureGauge
from asd_core.model.faults import KnownFault
from asd_core.model.profile import HealthyProfile
from asd_core.model.records import Heard, Recipe, TrainingClip

_LEAST_SITTINGS = 3


@dataclass(frozen=True, repr=False, eq=False)
class TrainedModel:
    recipe: Recipe
    intake: Intake
    branches: tuple[Branch, ...]
    """An unfiltered branch, where there is one, comes first."""
    held_out: HeldOut
    profile: HealthyProfile
    clips: tuple[TrainingClip, ...]
    heard: Heard
    false_alarm_rate: float
    carried_audio: dict[int, Array] = field(default_factory=dict)
    """Healthy windows that came in the model file, by their place in the profile."""
    healthy_sources: dict[str, Source] = field(default_factory=dict)
    """Where its clips are on this computer, the known faults' too, by content hash. Never saved."""
    faults: tuple[KnownFault, ...] = ()

    def __repr__(self) -> str:
        recipe = self.recipe
        return f"<Model {recipe.detector}, filter {recipe.filter}, {self.healthy_count} clips>"

    @property
    def healthy_count(self) -> int:
        return sum(not clip.left_out for clip in self.clips)

    @cached_property
    def gauge(self) -> DepartureGauge:
        return DepartureGauge(self.profile)

    @cached_property
    def calibration(self) -> Calibration:
        return self.held_out.calibration()

    @cached_property
    def fallback_calibration(self) -> Calibration:
        """Of the unfiltered branch alone, for recordings that the filter cannot take."""
        return self.held_out.calibration(slice(1))

    def on_own_scale(self, score: float, heard_s: float, branches: int) -> float:
        """The score of a whole window by all branches that is as rare as one of a shorter window,
        or by the first branch alone."""
        if branches == len(self.branches):
            return self.calibration.as_full_length(score, heard_s)
        score = self.fallback_calibration.as_full_length(score, heard_s)
        tail = self.fallback_calibration.tail(score)
        return self.calibration.threshold(tail) + score - self.fallback_calibration.threshold(tail)

    @cached_property
    def trained_fingerprints(self) -> frozenset[str]:
        return frozenset(clip.fingerprint for clip in self.clips if not clip.left_out)

    @cached_property
    def vouched_fingerprints(self) -> frozenset[str]:
        return frozenset(clip.fingerprint for clip in self.clips if clip.kept and not clip.left_out)

    @property
    def faintest_heard_db(self) -> float | None:
        """How far under the whole sound a planted hiss still alarms. None if never measured."""
        return self.held_out.faintest_heard_db(self.threshold)

    @property
    def still_learning(self) -> bool:
        """Not even a hiss far louder than the machine alarms, so its `normal` says little."""
        return self.faintest_heard_db == math.inf

    @property
    def provisional(self) -> bool:
        """It has heard too few sittings to know how the machine varies."""
        return self.heard.occasions < _LEAST_SITTINGS

    @cached_property
    def threshold(self) -> float:
        return self.calibration.threshold(self.false_alarm_rate)

    @cached_property
    def check_threshold(self) -> float:
        return self.calibration.threshold(CHECK_FACTOR * self.false_alarm_rate)

    @property
    def bandwidth_hz(self) -> float:
        return self.profile.content_hz

    @property
    def how_it_listens(self) -> list[str]:
        """Sentences on its bandwidth, window, channels and filter, and its parts' remarks."""
        intake = self.intake
        channels = ", ".join(str(channel + 1) for channel in intake.channels)
        parts = [part for each in self.branches for part in (each.filter, each.detector) if part]
        known = ", ".join(dict.fromkeys(fault.name for fault in self.faults))
        sentences = [
            f"It listens up to {self.bandwidth_hz / 1000:.3g} kHz, {intake.window_s:.3g} s at a "
            f"time, on channel{'s' * (len(intake.channels) > 1)} {channels}.",
            intake.channel_reason,
            "Changes of level and speed count as faults." * self.recipe.fixed_installation,
            self.recipe.filter_reason,
            known and f"Faults that it knows: {known}.",
            *(str(part.notes.get("remark", "")) for part in parts),
        ]
        return [sentence for sentence in dict.fromkeys(sentences) if sentence]

    def with_false_alarm_rate(self, rate: float) -> Self:
        """The same model with another threshold. Nothing is retrained, and scores stay."""
        return replace(self, false_alarm_rate=checked_false_alarm_rate(rate))

    def window(self, source: Source, start_s: float, exclude: Sequence[Stretch] = ()) -> Window:
        """The window that starts at `start_s`, as scoring hears it."""
        return WindowReader(source, self.intake, exclude=exclude).window_at(start_s)

    def find_healthy(self, paths: Paths) -> None:
        """Looks for the healthy clips by content, so that explanations can play them."""
        wanted = {clip.content_hash for clip in self.clips} | {f.content_hash for f in self.faults}
        for source in find_sources(paths):
            try:
                if (found := source.content_hash()) in wanted:
                    self.healthy_sources[found] = source
            except UnusableAudioError:
                continue

    def healthy_audio(self, index: int) -> Audio | None:
        """The sound of one of the profile's windows, if it is at hand."""
        source = self.healthy_sources.get(self.clips[self.profile.clip[index]].content_hash)
        if source is None:
            carried = self.carried_audio.get(index)
            return None if carried is None else Audio(carried, self.intake.rate)
        return self._audio(source, float(self.profile.start_s[index]))

    def fault_audio(self, fault: KnownFault) -> Audio | None:
        source = self.healthy_sources.get(fault.content_hash)
        return self._audio(source, fault.start_s) if source else None

    def _audio(self, source: Source, start_s: float) -> Audio | None:
        try:
            window = self.window(source, start_s)
        except UnusableAudioError:
            return None
        return Audio(window.mono, self.intake.rate)


def checked_false_alarm_rate(rate: float) -> float:
    if not 0.0001 <= rate <= 0.2:
        raise AsdError(
            f"The false-alarm rate lies between 0.0001 and 0.2, not at {rate}. For 5%, give 0.05."
        )
    return float(rate)
