"""Training examples: runs of consecutive frames, with SMOTE and mixup where asked for."""

from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np

from asd_core.arrays import Array, spread_evenly
from asd_core.features.frames import stack_frames

_MOST_SMOTE_ORIGINALS = 4096


class Examples:
    """Each example is `runs[first] + gap * (runs[second] - runs[first])`; real ones have no gap.

    Runs overlap, so they are views of one array of frames, and are copied a batch at a time.
    """

    def __init__(self, grams: Sequence[Array], context: int) -> None:
        """`grams` are (values, frames), one a window. No run crosses from one to the next."""
        lengths = np.array([gram.shape[1] for gram in grams])
        frames = np.concatenate([gram.T for gram in grams], out=_frames_for(grams, lengths.sum()))
        self.centre = frames.mean(axis=0, dtype=np.float64).astype(np.float32)
        frames -= self.centre
        # One scale for all values, so that the loss stays the plain squared error.
        variance = np.einsum("ij,ij->i", frames, frames).mean(dtype=np.float64) / frames.shape[1]
        self.scale = np.array([max(np.sqrt(variance), 1e-3)], np.float32)
        frames /= self.scale
        self.runs = stack_frames(frames.T, context)
        self.window = np.repeat(np.arange(len(grams)), lengths - context + 1)
        self.first = self.second = np.arange(len(self.window)) + self.window * (context - 1)
        self.gap = np.zeros(len(self.first), np.float32)
        self.mixup_alpha = 0.0

    def __len__(self) -> int:
        return len(self.first)

    def oversample(self, domains: Sequence[str], neighbours: int, rng: np.random.Generator) -> None:
        """SMOTE (Chawla et al., 2002): fills each rarer operating condition up to the commonest."""
        of_run = np.array(domains)[self.window]
        real, counts = self.first, Counter(of_run.tolist())
        for domain, count in counts.items():
            lacking = max(counts.values()) - count
            if not lacking or not domain or count < 2:
                continue
            originals = real[of_run == domain][spread_evenly(count, _MOST_SMOTE_ORIGINALS)]
            nearest = _nearest(self.runs[originals].reshape(len(originals), -1), neighbours)
            picked = rng.integers(len(originals), size=lacking)
            partners = nearest[picked, rng.integers(nearest.shape[1], size=lacking)]
            self.first = np.append(self.first, originals[picked])
            self.second = np.append(self.second, originals[partners])
            self.gap = np.append(self.gap, rng.random(lacking, np.float32))

    def take(self, chosen: Array) -> Array:
        """(examples, context, values)"""
        batch = self.runs[self.first[chosen]]
        made = np.flatnonzero(self.gap[chosen])
        towards = self.runs[self.second[chosen[made]]] - batch[made]
        batch[made] += self.gap[chosen[made], None, None] * towards
        return batch

    def batches(self, in_epoch: int, rng: np.random.Generator) -> Iterator[Array]:
        """Shuffled epochs without end, cut evenly: batch norm cannot take a last batch of one."""
        while True:
            for chosen in np.array_split(rng.permutation(len(self)), in_epoch):
                batch = self.take(chosen)
                yield mixup(batch, self.mixup_alpha, rng) if self.mixup_alpha else batch


def mixup(batch: Array, alpha: float, rng: np.random.Generator) -> Array:
    """Blends each example with another, by a Beta(alpha, alpha) weight (Zhang et al., 2017)."""
    weights = rng.beta(alpha, alpha, (len(batch), 1, 1)).astype(np.float32)
    return weights * batch + (1 - weights) * batch[rng.permutation(len(batch))]


def _frames_for(grams: Sequence[Array], count: int) -> Array:
    """A frame to a row, so that a run is one stretch of memory."""
    return np.empty((count, len(grams[0])), np.float32)


def _nearest(vectors: Array, count: int) -> Array:
    """Indices of each vector's nearest others."""
    count = min(count, len(vectors) - 1)
    distances = np.square(vectors).sum(axis=1) - 2 * vectors @ vectors.T
    np.fill_diagonal(distances, np.inf)
    return np.argpartition(distances, count - 1, axis=1)[:, :count].copy()
