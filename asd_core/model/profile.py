"""What a machine's healthy windows sound like, kept in every model whatever its detector."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from asd_core.arrays import Array, Arrays, spread_evenly
from asd_core.features.orders import STEP, envelope_excess_db, widened
from asd_core.features.own_tones import OwnToneRecipe, find_own_tones
from asd_core.features.spectra import to_db
from asd_core.features.speed import HeardSpeeds, SpeedMatch, line_pattern, speeds_of
from asd_core.features.views import (
    LEVEL_VIEWS,
    ViewRecipe,
    compute_views,
    content_hz,
    view_frequencies,
    widen_tones,
)

_MOST_SAMPLED = 100
_MOST_AVERAGED = 8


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
    rpm: Array | None = None
    """Each window's stated speed, or NaN."""

    @property
    def frequencies(self) -> Arrays:
        return view_frequencies(self.rate, self.recipe)

    @cached_property
    def content_hz(self) -> float:
        """How high the healthy recordings hold sound that can be relied on."""
        found = content_hz(self.views["fine"], self.rate, self.recipe, self.faithful_hz)
        return min(found, self.recipe.top_hz(self.rate))

    @cached_property
    def speeds(self) -> HeardSpeeds:
        rows = spread_evenly(len(self.clip), _MOST_SAMPLED)
        windows = [{name: each[row] for name, each in self.views.items()} for row in rows]
        for row, window in zip(rows, windows, strict=True):
            window["rpm"] = np.array(np.nan) if self.rpm is None else self.rpm[row]
        return speeds_of(windows, self.frequencies["fine"][0])

    def speed(self, views: Arrays, rpm: float | None = None) -> SpeedMatch:
        return self.speeds.match(line_pattern(views, self.frequencies["fine"][0]), rpm or np.nan)

    @cached_property
    def overall_db(self) -> Array:
        return overall_db(self.views)

    @cached_property
    def median_fine_db(self) -> Array:
        return np.median(self.views["fine"], axis=0)

    @cached_property
    def loudest_steady_db(self) -> Array:
        return self.views["steady"].max(axis=0)

    @cached_property
    def usual_peaks_db(self) -> Array:
        return np.quantile(self.views["impacts"], 0.75, axis=0)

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
        rows = spread_evenly(len(self.clip), _MOST_SAMPLED)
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

    def most_alike(self, views: Arrays, count: int) -> Array:
        """The healthy windows whose spectra have the closest shape, whatever the gain and tilt."""
        unlike = np.zeros(len(self.clip))
        for view in ("steady", "impacts"):
            differences = (views[view] - self.views[view]).T
            terms = np.vander(np.log(self.frequencies[view]), 2)
            unlike += (differences - terms @ (np.linalg.pinv(terms) @ differences)).var(axis=0)
        return np.argsort(unlike)[:count]

    def fine_beside_healthy(self, views: Arrays, top_hz: float) -> tuple[Array, Array, Array]:
        """Up to `top_hz`: frequencies, a window's fine view, and similar healthy ones' mean."""
        band = slice(int(np.searchsorted(self.frequencies["fine"], top_hz)))
        healthy = self.views["fine"][self.most_alike(views, _MOST_AVERAGED), band].mean(axis=0)
        return self.frequencies["fine"][band], views["fine"][band], healthy

    def envelope_excess_db(self, views: Arrays) -> float:
        """How far a window's envelope passes the nearest healthy one. 0 in a profile without."""
        if "envelope" not in views:
            return 0.0
        healthy = self.views["envelope"][self.most_alike(views, _MOST_SAMPLED)]
        shifts = {0, round(self.speed(views).offset / STEP)}
        return min(envelope_excess_db(views["envelope"], widened(healthy), each) for each in shifts)

    def nearest(self, views: Arrays) -> int:
        """The closest healthy window, other than the window itself."""
        distances = self.distances(views)
        return int(np.argmin(np.where(distances > 1e-4, distances, np.inf)))


def overall_db(views: Arrays) -> Array:
    """The level of the whole sound, in dBFS."""
    return to_db(np.sum(10 ** (views["fine"] / 10), axis=-1))
