"""What a machine's healthy windows sound like, kept in every model whatever its detector."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from asd_core.arrays import Array, Arrays, spread_evenly
from asd_core.features.own_tones import OwnToneRecipe, find_own_tones
from asd_core.features.spectra import to_db
from asd_core.features.views import (
    LEVEL_VIEWS,
    ViewRecipe,
    compute_views,
    find_cliff,
    view_frequencies,
    widen_tones,
)

_MOST_TO_FIND_TONES = 120


@dataclass(frozen=True)
class HealthyProfile:
    """For explaining and for recognising a changed set-up. It gives no score."""

    rate: int
    recipe: ViewRecipe
    views: Arrays
    """Each (windows, values), in dB."""
    clip: Array
    """Each window's clip, as an index into the model's clips."""
    start_s: Array
    faithful_hz: float = float("inf")

    @property
    def frequencies(self) -> Arrays:
        return view_frequencies(self.rate, self.recipe)

    @cached_property
    def content_hz(self) -> float:
        """How high the healthy recordings hold sound that can be relied on."""
        cliff = find_cliff(self.views["fine"].mean(axis=0), self.frequencies["fine"])
        return self.recipe.top_share * min(cliff or self.rate / 2, self.faithful_hz)

    @cached_property
    def overall_db(self) -> Array:
        return overall_db(self.views)

    @cached_property
    def least_crest_db(self) -> Array:
        return self.crest_db(self.views).min(axis=0)

    @cached_property
    def least_tones_db(self) -> Array:
        """The prominence that every healthy window reaches, to within a bin."""
        return widen_tones(self.views["tones"]).min(axis=0)

    @cached_property
    def own_tones(self) -> tuple[Array, Array]:
        """Their places in the fine view, and their weights."""
        rows = spread_evenly(len(self.clip), _MOST_TO_FIND_TONES)
        fine, tones = self.views["fine"][rows], self.views["tones"][rows]
        return find_own_tones(fine, tones, len(set(self.clip[rows])), OwnToneRecipe())

    def floor_db(self, views: Arrays) -> Array:
        """The steady level in each impact band: from power a hertz to power a bin."""
        hz = self.frequencies
        steady = views["steady"][..., np.searchsorted(hz["steady"][:-1], hz["impacts"])]
        return steady + to_db(np.array(self.rate / self.recipe.impact_size(self.rate)))

    def crest_db(self, views: Arrays) -> Array:
        """How far each impact band's loudest moments pass its steady level; near 8 for noise."""
        return views["impacts"] - self.floor_db(views)

    def describe(self, samples: Array) -> Arrays:
        return compute_views(samples, self.rate, self.recipe)

    def distances(self, views: Arrays) -> Array:
        """To each healthy window: the root-mean-square difference in dB, averaged over views."""
        each = [np.mean(np.square(self.views[name] - views[name]), axis=1) for name in LEVEL_VIEWS]
        return np.mean(np.sqrt(each), axis=0)

    def nearest(self, views: Arrays) -> int:
        """The closest healthy window, other than the window itself."""
        distances = self.distances(views)
        return int(np.argmin(np.where(distances > 1e-4, distances, np.inf)))


def overall_db(views: Arrays) -> Array:
    """The level of the whole sound, in dBFS."""
    return to_db(np.sum(10 ** (views["fine"] / 10), axis=-1))


def stack_views(windows: Sequence[Arrays]) -> Arrays:
    return {name: np.stack([views[name] for views in windows]) for name in windows[0]}
