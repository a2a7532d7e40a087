"""One window taken apart into a machine's spectral shapes, to look at and to listen to."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from asd_core.arrays import Array
from asd_core.audio.sound import Audio
from asd_core.features.svd import Basis, SvdRecipe, apply_gains, band_power, log_amplitudes


@dataclass(frozen=True)
class Decomposition:
    """Shapes are numbered from 1, as users see them."""

    audio: Audio
    start_s: float
    recipe: SvdRecipe
    basis: Basis

    @property
    def shape_count(self) -> int:
        return len(self.basis.mean)

    @property
    def edges_hz(self) -> Array:
        return self.recipe.edges_hz(self.audio.rate)

    @property
    def times_s(self) -> Array:
        return self.start_s + self.recipe.times_s(self.audio.rate, self.spectrogram.shape[1])

    @cached_property
    def spectrogram(self) -> Array:
        return log_amplitudes(self.audio.samples, self.audio.rate, self.recipe)

    @cached_property
    def departures(self) -> Array:
        """The feature-gram, in standard deviations from each shape's usual strength."""
        gram = self.basis.project(self.spectrogram)
        return (gram - self.basis.mean[:, None]) / self.basis.spread[:, None]

    def most_unusual(self, count: int) -> list[int]:
        return (np.argsort(-np.square(self.departures).mean(axis=1))[:count] + 1).tolist()

    def rebuilt_sound(self, shapes: Sequence[int]) -> Audio:
        """The machine's average spectrum, with only `shapes` moving as they do in this window."""
        wanted = (self.basis.shapes @ self.basis.mean)[:, None] + self._lift(shapes)
        power = band_power(self.audio.samples, self.audio.rate, self.recipe)
        return self._scaled(np.exp(wanted) / np.sqrt(power))

    def added_sound(self, shapes: Sequence[int]) -> Audio:
        """The part of this window's own sound by which `shapes` lift it above the average."""
        return self._scaled(1 - np.exp(-np.maximum(self._lift(shapes), 0)))

    def _lift(self, shapes: Sequence[int]) -> Array:
        rows = np.array(shapes, int) - 1
        return (self.basis.shapes * self.basis.spread)[:, rows] @ self.departures[rows]

    def _scaled(self, gains: Array) -> Audio:
        rate = self.audio.rate
        return Audio(apply_gains(self.audio.samples, rate, self.recipe, gains), rate)


@dataclass(frozen=True)
class ModelErrors:
    """Where an SVD model fails to rebuild a window."""

    times_s: Array
    ratios: Array
    """(shapes, frames) squared error, as a multiple of each shape's usual."""
    by_frame: Array
    """The same over all shapes together: what the score is the mean of."""

    @property
    def worst_shape(self) -> int:
        return int(self.ratios.mean(axis=1).argmax()) + 1

    @property
    def worst_s(self) -> float:
        return float(self.times_s[self.by_frame.argmax()])
