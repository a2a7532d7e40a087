"""The feature spaces that the Map can show: a model's own, and timbre with and without TFS."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from asd_core.arrays import Array, Arrays
from asd_core.audio.windows import Intake
from asd_core.detectors.registry import detector_class, detector_names
from asd_core.errors import UnusableAudioError
from asd_core.features.frame_selection import FrameSelection, seven_values
from asd_core.features.projection import principal_components
from asd_core.features.timbre import DEFAULT_RECIPE
from asd_core.verdict.embedding import MissingMicrophonesError, window_vector
from asd_core.workspace.clips import Clip
from asd_core.workspace.focus import Focus, baseline_clips, focus_on, usual_clips, usual_intake
from asd_core.workspace.models import ModelRecord
from asd_core.workspace.scoring import assessment
from asd_core.workspace.timbre import frame_selection, hear, measure
from asd_core.workspace.workspace import Workspace

if TYPE_CHECKING:
    from asd_core.api import Model


class Space(ABC):
    """Places the usable clips of one baseline, but for machine-only and noise-only ones."""

    model_id: int | None = None
    name: str
    panels: tuple[str, ...]
    recipe: object
    """All but the clip that its features depend on."""
    is_light = True
    """It needs no library that is slow to load, so a page may measure a few clips itself."""

    def __init__(self, workspace: Workspace, baseline_id: int) -> None:
        self.workspace, self.baseline_id = workspace, baseline_id

    @cached_property
    def clips(self) -> list[Clip]:
        return baseline_clips(self.workspace, self.baseline_id)

    @property
    def inputs(self) -> object:
        """All that the points depend on, besides the recipe."""
        return [(clip.id, clip.content_hash, clip.excluded) for clip in self.clips]

    @abstractmethod
    def features(self, clip: Clip) -> Array | None:
        """Cached on disk. None for a clip that cannot be measured in this space."""

    @abstractmethod
    def components(self, clips: Sequence[Clip], features: Sequence[Array]) -> Array:
        """(panels, clips, principal components)"""


class ModelSpace(Space):
    """A long clip is placed by its worst window."""

    panels = ("",)

    def __init__(self, workspace: Workspace, record: ModelRecord) -> None:
        super().__init__(workspace, record.baseline_id)
        self.record, self.model_id, self.recipe = record, record.id, record.content_hash
        self.name = f"model {record.number}"
        is_installed = record.detector in detector_names()
        is_quick = is_installed and detector_class(record.detector).quick_to_describe
        self.is_light = is_quick and record.filter != "correlation"

    def features(self, clip: Clip) -> Array | None:
        key = {"map": self.recipe, "excluded": clip.excluded}
        cached = self.workspace.cache.get(clip.content_hash, key, lambda: self._measure(clip))
        return cached.get("vector")

    def components(self, clips: Sequence[Clip], features: Sequence[Array]) -> Array:
        return principal_components(np.stack(features))[None]

    @cached_property
    def _model(self) -> "Model":
        return self.workspace.models.load(self.record)

    def _measure(self, clip: Clip) -> Arrays:
        model, found = self._model, assessment(self.workspace, clip, self.record, self._model)
        if not found.windows:
            return {}
        source = self.workspace.clips.source(clip)
        try:
            vector = window_vector(model, source, found.worst_window.start_s, clip.excluded)
        except MissingMicrophonesError:
            return {}
        return {"vector": vector}


class TimbreSpace(Space):
    """Needs no model. A long clip is placed by the window that the other pages open at."""

    name = "timbre"
    panels = ("Without TFS: every moment counts", "With TFS: only the strongest moments")
    recipe = DEFAULT_RECIPE

    @property
    def inputs(self) -> object:
        healthy = [clip.label == "healthy" for clip in self.clips]
        return super().inputs, healthy, [each.window for each in self._worst_windows.values()]

    @cached_property
    def selection(self) -> FrameSelection:
        return frame_selection(self.workspace, self.baseline_id)

    def features(self, clip: Clip) -> Array | None:
        if not self._is_long(clip):
            measured = measure(self.workspace, [clip], self._intake, 1)
            return measured[0].frames if measured else None
        with suppress(UnusableAudioError):
            focus = self._worst_windows.get(clip.id) or focus_on(self.workspace, clip, None)
            start_s = focus.start_s(self._intake.window_s)

            def compute() -> Arrays:
                return {"frames": hear(self.workspace, clip, self._intake, start_s)[1]}

            key = ["timbre at", start_s, asdict(self.recipe), asdict(self._intake), clip.excluded]
            return self.workspace.cache.get(clip.content_hash, key, compute)["frames"]
        return None

    def components(self, clips: Sequence[Clip], features: Sequence[Array]) -> Array:
        values = np.stack([seven_values(frames, self.selection) for frames in features], axis=1)
        values /= np.maximum(values.std(axis=1, keepdims=True), 1e-3)
        return np.stack([principal_components(panel) for panel in values])

    def _is_long(self, clip: Clip) -> bool:
        return clip.duration_s > 1.1 * self._intake.window_s

    @cached_property
    def _worst_windows(self) -> dict[int, Focus]:
        """By clip id: of each long clip that the model in use has scored."""
        record = self.workspace.models.in_use(self.baseline_id)
        return {
            clip.id: focus_on(self.workspace, clip, found)
            for clip in filter(self._is_long, self.clips)
            if record and (found := self.workspace.scores.get(clip.id, record.id)) and found.windows
        }

    @cached_property
    def _intake(self) -> Intake:
        return usual_intake(usual_clips(self.workspace, self.baseline_id))


def open_space(workspace: Workspace, baseline_id: int, model_id: int | None) -> Space:
    if model_id is None:
        return TimbreSpace(workspace, baseline_id)
    return ModelSpace(workspace, workspace.models.get(model_id))
