"""How a window departs from the healthy sound, in decibels, and how alike two departures are.

It is coarse on purpose: small enough to keep for every clip, and the same for any detector.
"""

import base64
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, Self

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from asd_core.arrays import Array
from asd_core.features.orders import ENVELOPE_HZ, STEP
from asd_core.features.spectra import mel_points

View = Literal["steady", "impacts", "tones", "envelope"]
VIEWS: tuple[View, ...] = ("steady", "impacts", "tones", "envelope")
BANDS = 24
"""Of each view but the envelope, equally wide on the mel scale."""
STEPS_A_RATE = 12
RATES = len(ENVELOPE_HZ) // STEPS_A_RATE
"""Of the envelope, 5% apart."""
_CHANCE_DB = np.repeat([1.0, 1.5, 4.0, 3.0], [BANDS, BANDS, BANDS, RATES])
"""What each value reaches by chance, in a few seconds of a steady machine."""
_MOST_SHIFT = 13
"""Rates between two speeds of one machine: a factor of 1.9."""
_LEVEL_SHARE = 0.1
"""How much a rise of all bands together counts. Any gross fault has one, so it tells few apart."""
_ENVELOPE_WEIGHT = 0.35
"""It has four times as many values as another view, and they swing further."""


@dataclass(frozen=True)
class Place:
    """One band of one view, or one rate of the envelope."""

    index: int
    top_hz: float

    @property
    def view(self) -> View:
        return VIEWS[min(self.index // BANDS, len(VIEWS) - 1)]

    @property
    def edges_hz(self) -> tuple[float, float]:
        if self.view == "envelope":
            low = ENVELOPE_HZ[(self.index - 3 * BANDS) * STEPS_A_RATE]
            return float(low), float(low * np.exp(STEP * STEPS_A_RATE))
        low, high = band_edges(self.top_hz)[self.index % BANDS :][:2]
        return float(low), float(high)


@dataclass(frozen=True)
class Departure:
    text: str
    """A signed byte of half decibels for each place, in Base64."""
    top_hz: float

    @classmethod
    def of(cls, values_db: Array, top_hz: float) -> Self:
        halves = np.clip(np.round(2 * values_db), -128, 127).astype(np.int8)
        return cls(base64.b64encode(halves.tobytes()).decode(), top_hz)

    @cached_property
    def db(self) -> Array:
        """Over healthy, at each place."""
        return np.frombuffer(base64.b64decode(self.text), np.int8) / 2

    @cached_property
    def pattern(self) -> Array:
        """What tells one kind of change from another."""
        pattern = self._beyond_chance()
        levels = pattern[: 2 * BANDS].reshape(2, BANDS)
        levels -= (1 - _LEVEL_SHARE) * levels.mean(axis=1, keepdims=True)
        return pattern

    @property
    def size_db(self) -> float:
        return float(np.linalg.norm(self.pattern))

    @property
    def rise_db(self) -> float:
        """Of the band whose level has risen most. Tones and pulses say less of a fault's size:
        they stand out fully while it is still slight."""
        return float(self.db[: 2 * BANDS].max())

    @property
    def places(self) -> list[Place]:
        """The clearest of each view that has changed, the clearest of all first."""
        beyond = np.abs(self._beyond_chance())
        starts = range(0, len(VIEWS) * BANDS, BANDS)
        views = zip(starts, np.split(beyond, starts[1:]), strict=True)
        best = [start + int(view.argmax()) for start, view in views if view.any()]
        return [Place(index, self.top_hz) for index in sorted(best, key=lambda i: -beyond[i])]

    def at(self, place: Place, faster: float = 1) -> float:
        """Over healthy. A rate is followed to where it lies at `faster` times the speed."""
        if place.view != "envelope":
            return float(self.db[place.index])
        index = place.index + round(np.log(faster) / (STEP * STEPS_A_RATE))
        return float(self.db[np.clip(index + np.arange(-1, 2), 3 * BANDS, len(self.db) - 1)].max())

    def _beyond_chance(self) -> Array:
        beyond = np.sign(self.db) * np.maximum(np.abs(self.db) - _CHANCE_DB, 0)
        beyond[2 * BANDS :] = np.maximum(beyond[2 * BANDS :], 0)
        beyond[3 * BANDS :] *= _ENVELOPE_WEIGHT
        return beyond


def band_edges(top_hz: float) -> Array:
    return mel_points(BANDS - 1, high_hz=top_hz)


def likeness(pattern: Array, others: Array) -> Array:
    """To each row of `others`, from -1 to 1: the cosine, at the speed that fits best."""
    bands = 3 * BANDS
    shifted = sliding_window_view(np.pad(pattern[bands:], _MOST_SHIFT), RATES)
    shared = others[:, :bands] @ pattern[:bands] + (others[:, bands:] @ shifted.T).max(axis=1)
    return shared / (np.linalg.norm(pattern) * np.linalg.norm(others, axis=1) + 1e-9)
