"""Measures how a window departs from a healthy profile."""

from functools import cached_property

import numpy as np

from asd_core.arrays import Array, Arrays, spread_evenly
from asd_core.features.departure import RATES, STEPS_A_RATE, Departure, band_edges
from asd_core.features.orders import widened
from asd_core.features.speed import SpeedMatch
from asd_core.features.views import widen_tones
from asd_core.model.profile import HealthyProfile

_NEIGHBOURS = 8


class DepartureGauge:
    def __init__(self, profile: HealthyProfile) -> None:
        self._profile, self._top_hz = profile, profile.recipe.top_hz(profile.rate)
        self._edges = band_edges(self._top_hz)

    def measure(
        self, views: Arrays, speed: SpeedMatch, shared_hz: float = np.inf, without: int = -1
    ) -> Departure:
        """Against the healthy windows that are most like it, but for the profile's row `without`.

        Nothing counts above `shared_hz`.
        """
        profile, hz = self._profile, self._profile.frequencies
        rows = profile.most_alike(views, _NEIGHBOURS)
        rows = rows[rows != without]
        levels = [self._levels_db(views, view, rows) for view in ("steady", "impacts")]
        known = widen_tones(profile.views["tones"][rows]).max(axis=0)
        moved = np.interp(hz["tones"] / np.exp(speed.offset), hz["tones"], known)
        starts = np.searchsorted(hz["tones"], self._edges[:-1])
        tones = np.maximum.reduceat(views["tones"] - np.maximum(known, moved), starts)
        is_heard = self._edges[1:] <= shared_hz + 1
        bands = [*(each * (self._edges[1:] <= profile.content_hz + 1) for each in levels), tones]
        values = [*(each * is_heard for each in bands), self._envelope_db(views, speed)]
        return Departure.of(np.concatenate(values), self._top_hz)

    def _levels_db(self, views: Arrays, view: str, rows: Array) -> Array:
        """By band: the mean difference, less what the healthy windows differ among themselves."""
        bands = (views[view] - self._profile.views[view][rows]) @ self._pooling[view]
        mean, spread = bands.mean(axis=0), bands.std(axis=0)
        return mean - np.clip(mean, -spread, spread)

    @cached_property
    def _pooling(self) -> Arrays:
        """(a view's values, bands)"""
        within = np.linspace(self._edges[:-1], self._edges[1:], 8, axis=1)
        by_view = {view: self._profile.frequencies[view] for view in ("steady", "impacts")}
        return {
            view: np.array([np.interp(within, hz, one).mean(axis=1) for one in np.eye(len(hz))])
            for view, hz in by_view.items()
        }

    @cached_property
    def _envelopes(self) -> Array:
        """(healthy speeds, values): the upper side of the envelope spectra at each."""
        member_of = self._profile.speeds.member_of
        rows = spread_evenly(len(self._profile.clip), len(member_of))
        each = widened(self._profile.views["envelope"][rows])
        by_speed = (each[member_of == speed] for speed in np.unique(member_of))
        return np.stack([alike.mean(axis=0) + alike.std(axis=0) for alike in by_speed])

    def _envelope_db(self, views: Arrays, speed: SpeedMatch) -> Array:
        """Over the healthy envelope that it passes least, as that is or at the window's speed."""
        if "envelope" not in views:
            return np.zeros(RATES)
        places = np.arange(len(views["envelope"]))
        excesses = (
            views["envelope"] - np.interp(places - steps, places, healthy)
            for healthy, shift in zip(self._envelopes, speed.shifts, strict=True)
            for steps in {0, shift}
        )
        least = min(excesses, key=lambda each: np.square(np.maximum(each, 0)).sum())
        return least[: RATES * STEPS_A_RATE].reshape(RATES, STEPS_A_RATE).max(axis=1)
