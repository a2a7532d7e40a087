"""What the timbre detectors share: features, frame selection, and evidence."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar, TypeVar

import numpy as np

from asd_core import extras
from asd_core.arrays import Array, Arrays, nest, unnest
from asd_core.detectors.base import Detector, Evidence, FrameEvidence, TrainingData
from asd_core.features.frame_selection import DEFAULT_K, DEFAULT_P, PAPER_P, FrameSelection
from asd_core.features.pseudo_anomalies import HealthySpace
from asd_core.features.timbre import FEATURES, TimbreRecipe, timbre_frames
from asd_core.progress import Progress
from asd_core.settings import setting


@dataclass(frozen=True)
class TimbreSettings(TimbreRecipe):
    tfs: bool = setting(
        True, "Judge a machine that clicks or strokes by those moments (timbral frame selection)."
    )
    k: int = setting(DEFAULT_K, "How many quarter-second frames TFS selects.", low=1, high=77)
    p: float = setting(
        DEFAULT_P,
        "TFS applies to a feature whose correlation with shimmer is above this.",
        paper=PAPER_P,
        low=0,
        high=1,
    )

    def selection(self, healthy: Sequence[Array]) -> FrameSelection:
        """Learned from the frames of one machine's healthy windows."""
        return FrameSelection.learn(healthy, k=self.k, p=self.effective_p)

    @property
    def effective_p(self) -> float:
        return self.p if self.tfs else 1.0


S = TypeVar("S", bound=TimbreSettings)


def frames_of(windows: Sequence[Arrays]) -> list[Array]:
    return [features["frames"] for features in windows]


class TimbreDetector(Detector[S]):
    """Reduces a window to seven values. Subclasses score those, standardised on healthy ones."""

    extra: ClassVar[extras.Name | None] = "timbre"
    quick_to_describe = True
    thread_safe = True
    selection: FrameSelection
    space: HealthySpace
    learned: Arrays

    @abstractmethod
    def learn(self, healthy: Array, data: TrainingData, progress: Progress) -> Arrays:
        """From the healthy windows' (n, 7) values. The result becomes `learned`."""

    @abstractmethod
    def score_points(self, points: Array) -> Array:
        """(n,) scores of (n, 7) standardised values."""

    @classmethod
    def estimate_seconds(cls, settings: S, audio_s: float) -> float:
        # The features are measured once and shared by the six fits of a training.
        return 0.3 + audio_s / 3000

    def describe(self, window: Array) -> Arrays:
        return {"frames": timbre_frames(window, self.setup.rate, self.settings)}

    def fit(self, data: TrainingData, progress: Progress) -> None:
        frames = frames_of(data.healthy)
        self.selection = self.settings.selection(frames)
        healthy = self.selection.table(frames)
        self.space = HealthySpace.of(healthy)
        self.notes["tfs"] = [
            n for n, on in zip(FEATURES, self.selection.applies, strict=True) if on
        ]
        self.learned = self.learn(healthy, data, progress)

    def embed(self, features: Arrays) -> Array:
        return self.space.standardised(self.selection.values(features["frames"]))

    def score(self, features: Arrays) -> float:
        return float(self.score_points(self.embed(features)[None])[0])

    def evidence(self, features: Arrays) -> Evidence:
        """A frame's excess is its push on the seven values, times the score's slope in each."""
        frames, point = features["frames"], self.embed(features)
        steps = np.eye(len(point)) / 2
        ahead, behind = np.split(self.score_points(np.vstack([point + steps, point - steps])), 2)
        pushes = self.selection.weights(frames) * self.space.standardised(frames.T).T
        selected = self.selection.selected(frames)
        return Evidence(
            frames=FrameEvidence(
                self.settings.times_s(frames.shape[1]),
                (ahead - behind) @ pushes * (selected.sum() or len(selected)),
                selected if selected.any() else None,
            ),
            features=dict(zip(FEATURES, point.tolist(), strict=True)),
        )

    def state(self) -> Arrays:
        return {
            "correlations": self.selection.correlations,
            "centre": self.space.centre,
            "spread": self.space.spread,
            **nest("learned", self.learned),
        }

    def restore(self, state: Arrays) -> None:
        settings = self.settings
        self.selection = FrameSelection(state["correlations"], settings.k, settings.effective_p)
        self.space = HealthySpace(state["centre"], state["spread"])
        self.learned = unnest("learned", state)
