"""The `encoder` detector."""

from dataclasses import dataclass, replace

import numpy as np

from asd_core.arrays import Array, Arrays
from asd_core.detectors.base import BandEvidence, Evidence, FrameEvidence, TrainingData
from asd_core.detectors.companion import Companion
from asd_core.detectors.encoder import store
from asd_core.detectors.encoder.bank import Bank
from asd_core.detectors.encoder.embedding import EmbeddingRecipe, embedding, rows_below
from asd_core.errors import AsdError
from asd_core.part import Needs, Setup
from asd_core.progress import Progress
from asd_core.settings import setting

_LEAST_RATIO = 0.3
"""A training window is at no distance, and would else stretch every axis of scores."""


@dataclass(frozen=True)
class EncoderSettings:
    model: str = setting(
        store.DEFAULT_MODEL, "The encoder: its name on the Hugging Face hub, or a folder."
    )
    revision: str = setting("", "A commit, tag or branch on the hub. Empty means main.")
    beside_bands: bool = setting(
        False, "Train bands too, as the model's first branch. Either can then raise the alarm."
    )
    layer: int = setting(
        0, "The layer that is read, from 1. With 0, the one a third of the way up.", low=0, high=99
    )
    emphasis: float = setting(
        8.0, "How much more unusual moments count. 0 is the plain mean.", low=0, high=50
    )
    neighbours: int = setting(
        4, "How many neighbours give a reference's local density.", low=1, high=100
    )
    digest: str = ""
    """Of the encoder's files, from when training began."""


class Encoder(Companion[EncoderSettings]):
    name = "encoder"
    summary = "Compares what a network pretrained on many sounds hears with what it heard before."
    Settings = EncoderSettings
    needs = Needs(weights="a pretrained encoder")
    extra = "encoder"
    thread_safe = True

    def __init__(self, settings: EncoderSettings, setup: Setup) -> None:
        if not settings.digest:
            found = store.locate(settings.model, settings.revision)
            store.remember(found)
            settings = replace(
                settings, model=found.name, revision=found.revision, digest=found.digest
            )
        super().__init__(settings, setup)
        checkpoint = settings.model, settings.revision, settings.digest
        self.recipe = EmbeddingRecipe(*checkpoint, settings.layer, settings.emphasis, setup.rate)

    @classmethod
    def unavailable(cls, settings: EncoderSettings) -> str | None:
        if reason := super().unavailable(settings):
            return reason
        try:
            store.locate(settings.model, settings.revision)
        except AsdError as error:
            return str(error)
        return None

    @classmethod
    def beside(cls, settings: EncoderSettings) -> str | None:
        return "bands" if settings.beside_bands else None

    @classmethod
    def estimate_seconds(cls, settings: EncoderSettings, audio_s: float) -> float:
        # The embeddings are computed once and shared by the six fits of a training.
        return 3 + audio_s / 80

    def describe(self, window: Array) -> Arrays:
        return embedding(window, self.recipe)

    def fit(self, data: TrainingData, progress: Progress) -> None:
        pooled = [features["pooled"] for features in data.healthy]
        self.bank = Bank.of(pooled, self.settings.neighbours, data.vouched)
        self.rescale(1, 0)
        revision = self.settings.revision and f" (revision {self.settings.revision[:7]})"
        top_khz = data.healthy[0]["edges_hz"][-1] / 1000
        self.notes["remark"] = (
            f"The encoder {self.settings.model}{revision} hears nothing above {top_khz:.2g} kHz."
        )

    def score(self, features: Arrays) -> float:
        ratios, _ = self.bank.match(features["pooled"])
        return self.gain * float(np.log(max(ratios.mean(), _LEAST_RATIO))) + self.offset

    def rescale(self, gain: float, offset: float) -> None:
        self.gain, self.offset = gain, offset

    def evidence(self, features: Arrays) -> Evidence:
        """A stretch's part is its pull along the line from the reference to the window."""
        pooled, edges_hz, times_s = (features[name] for name in ("pooled", "edges_hz", "times_s"))
        ratios, nearest = self.bank.match(pooled)
        bands = (BandEvidence("embedding", edges_hz, ratios - min(1, ratios.mean() / 2)),)
        if np.isnan(times_s).any():
            return Evidence(bands)
        gap = pooled - nearest
        pulls = features["parts"] - features["weights"][..., None] * nearest[:, None]
        shares = np.einsum("rsw,rw->rs", pulls, gap) / (np.square(gap).sum(1)[:, None] + 1e-12)
        plane = shares * len(times_s) * bands[0].excess[:, None]
        return Evidence(bands, FrameEvidence(times_s, plane.mean(axis=0), None, edges_hz, plane))

    def embed(self, features: Arrays) -> Array:
        """Each row from the healthy mean, in its usual spacing."""
        usual = np.median(self.bank.spacing, axis=1, keepdims=True)
        return ((features["pooled"] - self.bank.references.mean(axis=1)) / usual).ravel()

    def narrowed(self, features: Arrays, bandwidth_hz: float) -> Arrays | None:
        """Attention carries a missing band into every row, so all that it hears must be there."""
        edges_hz = features["edges_hz"]
        return features if rows_below(edges_hz, bandwidth_hz) == len(edges_hz) - 1 else None

    def state(self) -> Arrays:
        return vars(self.bank) | {"scale": np.array([self.gain, self.offset], float)}

    def restore(self, state: Arrays) -> None:
        self.bank = Bank(state["references"], state["spacing"])
        self.rescale(*state["scale"].tolist())
