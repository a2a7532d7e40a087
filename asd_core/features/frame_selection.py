"""Timbral frame selection (TFS): judge a machine that works in bursts by the bursts alone."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from asd_core.arrays import Array
from asd_core.features.timbre import FEATURES, SHIMMER

DEFAULT_K = 5
DEFAULT_P = 0.7
PAPER_P = 0.9


def shimmer_correlations(frames: Array) -> Array:
    """(7,): Pearson's r between each row of (7, frames) and shimmer; 0 where either is flat."""
    centred = frames - frames.mean(axis=1, keepdims=True, dtype=float)
    lengths = np.linalg.norm(centred, axis=1)
    # Below this, a row's movement is rounding.
    lengths[lengths < 1e-3] = np.inf
    return np.clip(centred @ centred[SHIMMER] / (lengths * lengths[SHIMMER]), -1, 1)


@dataclass(frozen=True)
class FrameSelection:
    """The paper's equations 1 and 2, for one machine."""

    correlations: Array
    """(7,): each feature's r with shimmer, averaged over the machine's healthy windows."""
    k: int = DEFAULT_K
    p: float = DEFAULT_P

    @classmethod
    def learn(
        cls, healthy: Sequence[Array], *, k: int = DEFAULT_K, p: float = DEFAULT_P
    ) -> "FrameSelection":
        """From each healthy window's (7, frames). With `p` = 1 nothing is ever selected."""
        # Any two frames correlate perfectly, and k or fewer leave nothing to select.
        telling = [
            shimmer_correlations(frames) for frames in healthy if frames.shape[1] > max(k, 2)
        ]
        return cls(np.mean(telling, axis=0) if telling else np.zeros(len(FEATURES)), k, p)

    @property
    def applies(self) -> Array:
        """(7,): true for the features that are taken from the selected frames."""
        follows = np.abs(self.correlations) > self.p
        follows[SHIMMER] = np.delete(follows, SHIMMER).any()
        return follows

    def selected(self, frames: Array) -> Array:
        """(frames,): true for the k of highest shimmer, or for none if no feature follows it."""
        chosen = np.zeros(frames.shape[1], bool)
        chosen[np.argsort(-frames[SHIMMER], kind="stable")[: self.k]] = self.applies.any()
        return chosen

    def weights(self, frames: Array) -> Array:
        """(7, frames): each frame's share in each feature's value."""
        counted = np.where(self.applies[:, None], self.selected(frames), True)
        return counted / counted.sum(axis=1, keepdims=True)

    def values(self, frames: Array) -> Array:
        return np.sum(self.weights(frames) * frames, axis=1)

    def table(self, windows: Sequence[Array]) -> Array:
        """(windows, 7) values."""
        return np.array([self.values(frames) for frames in windows]).reshape(-1, len(FEATURES))


def seven_values(frames: Array, selection: FrameSelection | None = None) -> tuple[Array, Array]:
    """A window's seven values without TFS and with it, from its `timbre_frames`.

    Windows that are to be compared must share the `selection` learned from their machine's
    healthy windows. Without one, the window's own correlations decide.
    """
    selection = selection or FrameSelection.learn([frames])
    return frames.mean(axis=1, dtype=float), selection.values(frames)
