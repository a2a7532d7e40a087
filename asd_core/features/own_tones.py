"""Finds the tones that are the machine's own: those that stand out again and again, at one level.

A tone rises above noise that drowns the rest of the machine, so its level tells of the machine
when nothing else does. The background has tones too, but theirs come, go and wander.
"""

from dataclasses import dataclass

import numpy as np

from asd_core.arrays import Array
from asd_core.features.views import widen_tones


@dataclass(frozen=True)
class OwnToneRecipe:
    most_own_tones: int = 40
    least_own_tone_db: float = 2.5
    clear_own_tone_db: float = 10
    """Standing out by more than this adds no weight: the noise is already well below it."""
    own_tone_groups: int = 5
    own_tone_share: float = 0.35
    """A tone must be in this many recordings, and this share of them: not all, since a machine
    may run in more than one way."""
    own_slack_db: float = 0.3
    """A tone that wanders by less than this counts as steady."""
    no_tone_weight: float = 40
    """That of a tone that never changes, so that a few faint ones have little say."""


class OwnTones:
    """The tones' places in the fine view, their weights, and their levels in each reference."""

    def __init__(self, places: Array, weights: Array, fine: Array, recipe: OwnToneRecipe) -> None:
        self.places, self.weights, self._recipe = places, weights, recipe
        self._levels = np.ascontiguousarray(tone_levels(fine, places).T[:, None])

    def distances(self, fine: Array, barred: Array) -> Array:
        """(rows, tones + 1) dB to the nearest level in a reference that is not barred.

        The last column is the tone that never changes.
        """
        gaps = np.abs(tone_levels(fine, self.places).T[..., None] - self._levels)
        gaps[:, barred] = np.inf
        return np.column_stack([gaps.min(axis=2).T, np.zeros(len(fine))])

    def weights_below(self, place: int) -> Array:
        """One for each column of `distances`."""
        return np.append(self.weights * (self.places < place), self._recipe.no_tone_weight)

    def by_band(self, values: Array, width: int, bands: int) -> Array:
        """Sums a value for each column of `distances` into bands of `width` places."""
        return np.bincount(np.minimum(self.places // width, bands - 1), values[:-1], bands)


def find_own_tones(
    fine: Array, tones: Array, groups: int, recipe: OwnToneRecipe
) -> tuple[Array, Array]:
    """Their places in the (windows, values) views, and their weights."""
    count = len(tones)
    needed = max(recipe.own_tone_groups * count / groups, recipe.own_tone_share * count)
    widened = widen_tones(tones)
    reached = np.sort(widened, axis=0)[-min(count, round(needed))]
    mean = tones.mean(axis=0)
    places = np.flatnonzero((reached > recipe.least_own_tone_db) & (mean == widen_tones(mean)))
    places = np.sort(places[np.argsort(-reached[places])[: recipe.most_own_tones]])
    levels, present = tone_levels(fine, places), widened[:, places] > recipe.least_own_tone_db
    ranked = np.sort(np.where(present, levels, np.inf), axis=0)
    middle = ranked[present.sum(axis=0) // 2, np.arange(len(places))]
    wander = np.mean(np.abs(levels - middle), axis=0, where=present)
    clarity = np.minimum(reached[places], recipe.clear_own_tone_db) * present.mean(axis=0)
    return places, np.square(clarity / (wander + recipe.own_slack_db))


def tone_levels(fine: Array, places: Array) -> Array:
    """(windows, tones): the highest level within a bin of each place."""
    return np.take(fine, np.add.outer(places, [-1, 0, 1]), axis=1, mode="clip").max(axis=2)
