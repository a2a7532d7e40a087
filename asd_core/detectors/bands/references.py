"""The healthy windows that `bands` keeps, and a window's distances from them in decibels."""

from collections.abc import Sequence
from dataclasses import asdict

import numpy as np

from asd_core.arrays import Array, Arrays, nest, unnest
from asd_core.detectors.bands.settings import BandsSettings
from asd_core.features.band_matching import BandMatcher
from asd_core.features.orders import envelope_excess_db, widened
from asd_core.features.own_tones import OwnTones
from asd_core.features.speed import HeardSpeeds, SpeedMatch, line_pattern
from asd_core.features.views import view_frequencies, widen_tones

PEAK_VIEWS = ("tones", "pulses")
"""These are judged by how far they pass the highest healthy value."""
_MATCHED = ("steady", "spells", "impacts", "fine")
_SPEED_ERRORS = 1 + np.linspace(-0.002, 0.002, 5)
"""A speed is found to a part in 500, which is several bins at a high tone."""


class References:
    def __init__(self, state: Arrays, settings: BandsSettings, rate: int) -> None:
        self.state, self._settings = state, settings
        self._hz = view_frequencies(rate, settings)
        self.views = views = unnest("references", state)
        self.known = unnest("known", state)
        self.own_tones = OwnTones(
            state["own_places"], state["own_weights"], views["fine"], settings
        )
        self._readings = {reading.view: reading for reading in settings.readings}
        self._matchers = {
            view: BandMatcher(views[view], reading.width)
            for view, reading in self._readings.items()
            if view in views
        }
        speeds = unnest("speeds", state)
        self._speeds = HeardSpeeds(**speeds) if speeds else None

    @classmethod
    def of(
        cls,
        views: Arrays,
        sample: Array,
        own_tones: tuple[Array, Array],
        speeds: HeardSpeeds,
        settings: BandsSettings,
        rate: int,
    ) -> "References":
        """From stacked views. `speeds` are those of the rows in `sample`."""
        state = {
            **nest("references", {view: views[view] for view in _MATCHED}),
            **nest("known", {v: each.max(axis=0) for v, each in peaks(views, settings).items()}),
            **nest("speeds", asdict(speeds)),
            "envelopes": widened(views["envelope"][sample]),
            "envelope_rows": sample,
            "own_places": own_tones[0],
            "own_weights": own_tones[1],
        }
        return cls(state, settings, rate)

    def distances(
        self, windows: Sequence[Arrays], barred: Array, known: Arrays, *, follow_speed: bool
    ) -> tuple[Arrays, Array]:
        """By view (windows, bands), slack included; and each window's offset in speed.

        `barred` is (windows, references). `known` has the highest healthy peaks, for all windows
        or for each.
        """
        views = {v: np.stack([each[v] for each in windows]) for v in {*self.views, *PEAK_VIEWS}}
        found = self._by_band(views, barred)
        excess = {view: views[view] - known[view] for view in PEAK_VIEWS}
        offsets = np.zeros(len(windows))
        if self._speeds:
            found["envelope"] = np.zeros((len(windows), 1))
            for row, window in enumerate(windows):
                match, found["envelope"][row] = self._in_orders(window, barred[row], follow_speed)
                offsets[row] = match.offset * follow_speed
        for row in np.flatnonzero(offsets).tolist():
            self._allow_for_speed(windows[row], offsets[row], barred[row], found, excess, row)
        found = {view: each + self._readings[view].slack_db for view, each in found.items()}
        for view, each in excess.items():
            reading = self._readings[view]
            starts = np.arange(each.shape[1] // reading.width) * reading.width
            found[view] = np.maximum(np.maximum.reduceat(each, starts, axis=1), reading.slack_db)
        return found, np.abs(offsets)

    def _by_band(self, views: Arrays, barred: Array) -> Arrays:
        found = {view: each.nearest(views[view], barred) for view, each in self._matchers.items()}
        return found | {"own_tones": self.own_tones.distances(views["fine"], barred)}

    def _in_orders(self, window: Arrays, barred: Array, shifted: bool) -> tuple[SpeedMatch, float]:
        """The window's speed, and how far its envelope passes the nearest healthy one."""
        assert self._speeds is not None
        is_open = ~barred[self.state["envelope_rows"]]
        is_open |= not is_open.any()
        speed_of = self._speeds.member_of[is_open]
        match = self._speeds.match(
            line_pattern(window, self._hz["fine"][0]), float(window.get("rpm", np.nan)), speed_of
        )
        healthy = self.state["envelopes"][is_open]
        return match, min(
            envelope_excess_db(window["envelope"], healthy[speed_of == speed], steps)
            for speed in np.unique(speed_of)
            for steps in {0, int(match.shifts[speed]) * shifted}
        )

    def _allow_for_speed(
        self, window: Arrays, offset: float, barred: Array, found: Arrays, excess: Arrays, row: int
    ) -> None:
        """Tones move with the speed and resonances stay, so each band takes the closer of both."""
        ratios, hz = np.exp(offset) * _SPEED_ERRORS, self._hz

        def moved(values: Array, view: str, ratios: Array) -> Array:
            return np.interp(hz[view] * ratios[:, None], hz[view], values).astype(np.float32)

        views = {view: moved(window[view], view, ratios) for view in self.views}
        for view, each in self._by_band(views, np.tile(barred, (len(ratios), 1))).items():
            found[view][row] = np.minimum(found[view][row], each.min(axis=0))
        known = window["tones"] - excess["tones"][row]
        known = np.maximum(known, moved(known, "tones", 1 / ratios).max(axis=0))
        excess["tones"][row] = window["tones"] - known


def peaks(views: Arrays, settings: BandsSettings) -> Arrays:
    """The stacked PEAK_VIEWS, as high as they count in a healthy window."""
    return {
        "tones": widen_tones(views["tones"]),
        "pulses": np.maximum(widen_tones(views["pulses"]), settings.noise_pulse_db),
    }
