"""One window set against a machine's healthy profile."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from asd_core.arrays import Array
from asd_core.audio.sound import Audio
from asd_core.explain.change import Gap
from asd_core.explain.suspects import smoothed
from asd_core.features.spectra import to_db
from asd_core.features.views import impact_edges, impact_power
from asd_core.model.profile import HealthyProfile

_MOST_SIMILAR = 5
_STEADY_SMOOTHING_S = 0.1
_SAME_WINDOW_DB = 1e-4


@dataclass(frozen=True)
class HealthyRange:
    """One view of a window, and the lowest and highest healthy level at each frequency, in dB."""

    hz: Array
    level: Array
    lowest: Array
    highest: Array


class Comparison:
    """Above `bandwidth_hz`, where the recording may lack sound, it is never found quieter."""

    def __init__(
        self,
        profile: HealthyProfile,
        samples: Array,
        start_s: float = 0,
        bandwidth_hz: float | None = None,
    ) -> None:
        self.profile, self.start_s = profile, start_s
        self.audio = Audio(samples, profile.rate)
        self.hz = profile.frequencies
        self.top_hz = bandwidth_hz or profile.recipe.top_hz(profile.rate)
        self.views = profile.describe(samples)
        if bandwidth_hz:
            for view, values in self.views.items():
                unheard = self.hz[view] > bandwidth_hz
                usual = np.median(profile.views[view][:, unheard], axis=0)
                is_rhythm = view in ("rhythm", "pulses", "envelope", "spells")
                values[unheard] = usual if is_rhythm else np.maximum(values[unheard], usual)
        power, self.step_s = impact_power(samples, profile.rate, profile.recipe)
        self.plane = to_db(power)
        """(impact bands, frames) in dB."""
        # The impacts view leaves out the ends, where encoders and record buttons click.
        edge, median = round(profile.recipe.edge_s / self.step_s), np.median(self.plane, axis=1)
        for end in (self.plane[:, :edge], self.plane[:, self.plane.shape[1] - edge :]):
            np.minimum(end, median[:, None], out=end)
        self.above_median = self.plane - median[:, None]
        distances = profile.distances(self.views)
        order = np.argsort(distances, kind="stable")
        self.others = order[distances[order] > _SAME_WINDOW_DB]
        """The profile's windows, nearest first. A training clip is not compared with itself."""
        self.similar = self.others[: np.clip(len(self.others) // 2, 1, _MOST_SIMILAR)]

    def usual(self, view: str) -> Array:
        return np.median(self.profile.views[view][self.similar], axis=0)

    def difference(self, view: str) -> Array:
        return self.views[view] - self.usual(view)

    @property
    def typical_difference(self) -> float:
        """In dB, of the steady sound at most frequencies: a narrow fault does not move it."""
        heard = self.inside("steady", 0, min(self.top_hz, self.profile.content_hz))
        return float(np.median(np.abs(self.difference("steady")[heard])))

    def inside(self, view: str, low_hz: float, high_hz: float) -> slice:
        """A view's values in a band: the nearest one, if the band is too narrow to hold any."""
        hz = self.hz[view]
        first, last = np.searchsorted(hz, low_hz), np.searchsorted(hz, high_hz, side="right")
        if first < last:
            return slice(int(first), int(last))
        nearest = int(np.argmin(np.abs(hz - (low_hz + high_hz) / 2)))
        return slice(nearest, nearest + 1)

    def edges(self, view: str, values: slice) -> tuple[float, float]:
        """The band that some of a view's values stand for."""
        hz = self.hz[view]
        padded = np.concatenate([[2 * hz[0] - hz[1]], hz, [2 * hz[-1] - hz[-2]]])
        edges = (padded[:-1] + padded[1:]) / 2
        return max(0.0, float(edges[values.start])), float(edges[values.stop])

    def healthy(self, view: str, values: slice) -> Array:
        """(windows, values), the nearest window first."""
        return self.profile.views[view][self.others, values]

    def gap(self, view: str, values: slice) -> Gap:
        return self.gap_of(self.views[view][values].mean(), self.healthy(view, values).mean(axis=1))

    def gap_of(self, level: float, healthy: Array) -> Gap:
        usual = float(np.median(healthy[: len(self.similar)]))
        low, high = float(healthy.min()), float(healthy.max())
        beyond = float(level - np.clip(level, low, high))
        return Gap(float(level) - usual, beyond, (low - usual, high - usual))

    def healthy_range(self, view: str) -> HealthyRange:
        heard = self.inside(view, 0, self.top_hz)
        levels = np.vstack([self.views[view][heard], self.healthy(view, heard)])
        if view == "fine":
            # The window spreads a tone over three bins, whose sum is its level to within 0.1 dB.
            power = np.pad(10 ** (levels / 10), ((0, 0), (1, 1)), mode="edge")
            levels = to_db(power[:, :-2] + power[:, 1:-1] + power[:, 2:])
        own, healthy = levels[0], levels[1:]
        return HealthyRange(self.hz[view][heard], own, healthy.min(axis=0), healthy.max(axis=0))

    def time_s(self, frame: float) -> float:
        """Of the centre of a frame of `plane`, in the recording."""
        return self.start_s + (frame + 2) * self.step_s

    def steady_course(self, bands: slice, gap: Gap) -> Array:
        """Some impact bands' level over time, in dB from healthy, without its flicker."""
        level = self.above_median[bands].mean(axis=0)
        return smoothed(level, round(_STEADY_SMOOTHING_S / self.step_s)) + gap.usual

    @cached_property
    def steady_change(self) -> Array:
        """The steady view's difference, in the impacts view's bands."""
        hz = self.hz["steady"]
        edges = impact_edges(self.profile.rate, self.profile.recipe)
        bands = [self.inside("steady", low, high) for low, high in pairwise(edges)]
        own, usual = (
            10 ** (levels.astype(float) / 10) * np.gradient(hz)
            for levels in (self.views["steady"], self.usual("steady"))
        )
        return np.array([10 * np.log10(own[band].sum() / usual[band].sum()) for band in bands])

    @cached_property
    def usual_crest(self) -> Array:
        """By impact band: how far healthy peaks stand above the healthy background, in dB."""
        return self.usual("impacts") - (np.median(self.plane, axis=1) - self.steady_change)
