"""The default detector: each frequency band is matched to its nearest healthy window.

Each view's distances are divided by what is usual between healthy sittings and pooled over the
bands, and a soft maximum fuses the logs of these readings. docs/bands.md says why.
"""

from collections.abc import Sequence
from typing import ClassVar

import numpy as np
from scipy.special import softmax

from asd_core.arrays import Array, Arrays, nest, spread_evenly, unnest
from asd_core.detectors.bands.references import References, peaks
from asd_core.detectors.bands.settings import BandsSettings
from asd_core.detectors.base import BandEvidence, Detector, Evidence, ScoreScale, TrainingData
from asd_core.features.band_matching import (
    highest_among_others,
    is_same_sound,
    representative_windows,
)
from asd_core.features.own_tones import find_own_tones
from asd_core.features.speed import line_pattern, speeds_of
from asd_core.features.views import (
    LEVEL_VIEWS,
    ViewRecipe,
    compute_views,
    content_hz,
    stack_views,
    view_frequencies,
)
from asd_core.progress import Progress

_MOST_TO_STANDARDISE = 100
_MOST_AT_ONCE = 32
_LEARNED = ("centres", "spreads", "handicaps", "content_hz", "sittings", "follows_speed", "vouched")


class Bands(Detector[BandsSettings]):
    name = "bands"
    summary = (
        "Compares steady sound, impacts, tones and rhythm with the healthy clips, at any speed."
    )
    Settings = BandsSettings
    default_filter = "auto"
    fits_in_a_moment = True
    quick_to_describe = True
    thread_safe = True
    scale: ClassVar[ScoreScale] = ScoreScale(centre=2, tail=2, highest=9)

    @classmethod
    def estimate_seconds(cls, settings: BandsSettings, audio_s: float) -> float:
        return 0.01 + audio_s / 50_000

    def describe(self, window: Array) -> Arrays:
        return self._with_lines(compute_views(window, self.setup.rate, self.settings))

    def from_views(self, views: Arrays, recipe: ViewRecipe) -> Arrays | None:
        is_own = vars(recipe).items() <= vars(self.settings).items()
        return self._with_lines(views) if is_own else None

    def at_speed(self, features: Arrays, rpm: float) -> Arrays:
        return features | {"rpm": np.array(rpm)}

    def narrowed(self, features: Arrays, bandwidth_hz: float) -> Arrays:
        return features | {"bandwidth_hz": np.array(bandwidth_hz)}

    def fit(self, data: TrainingData, progress: Progress) -> None:
        settings, rate = self.settings, self.setup.rate
        kept = representative_windows(data.healthy)
        windows = [data.healthy[index] for index in kept]
        views = stack_views(windows, settings)
        groups = np.unique([data.groups[index] for index in kept], return_inverse=True)[1]
        groups = groups if groups.any() else np.arange(len(kept))
        vouched = np.isin(kept, data.vouched)
        # What is usual comes from the windows that nobody picked for sounding unusual.
        typical = np.flatnonzero(~vouched)
        typical = typical[spread_evenly(len(typical), _MOST_TO_STANDARDISE)]
        sample = np.union1d(typical, np.flatnonzero(vouched)[-_MOST_TO_STANDARDISE:])
        fine, tones = views["fine"][typical], views["tones"][typical]
        own_tones = find_own_tones(fine, tones, len(set(groups[typical])), settings)
        speeds = speeds_of([windows[row] for row in sample], self._hz["fine"][0])
        self._references = References.of(views, sample, own_tones, speeds, settings, rate)
        self._learned = {
            "content_hz": np.array(content_hz(fine, rate, settings, self.setup.faithful_hz)),
            "sittings": np.array(data.sittings),
            "follows_speed": np.array(not data.fixed_installation),
            "vouched": vouched,
        }

        known = {
            v: highest_among_others(p, groups, typical) for v, p in peaks(views, settings).items()
        }
        distances, _ = self._references.distances(
            [windows[row] for row in typical],
            groups[typical, None] == groups,
            known,
            follow_speed=not data.fixed_installation,
        )
        self._usual = {
            view: each.mean(axis=0) if view == "own_tones" else _smoothed(each.mean(axis=0))
            for view, each in distances.items()
        }
        readings = np.log(self._readings(distances, self._usual, self._weights(np.inf)))
        spreads = [reading.spread for reading in settings.readings]
        self._learned |= {
            "centres": readings.mean(axis=0),
            "spreads": np.hypot(spreads, settings.own_spread_share * readings.std(axis=0))
            * (settings.filtered_spread if data.is_filtered else 1),
            "handicaps": self._handicaps(
                {v: views[v][typical] for v in LEVEL_VIEWS}, data.sittings
            ),
        }

    def score(self, features: Arrays) -> float:
        return self.score_each([features])[0]

    def score_each(self, windows: Sequence[Arrays]) -> list[float]:
        scores, sharpness = [], self.settings.sharpness
        for first in range(0, len(windows), _MOST_AT_ONCE):
            points = self._points(windows[first : first + _MOST_AT_ONCE])[1]
            soft = np.logaddexp.reduce(points * sharpness, axis=1) - np.log(points.shape[1])
            scores += (soft / sharpness).tolist()
        return scores

    def evidence(self, features: Arrays) -> Evidence:
        ratios, (points,) = self._points([features])
        # Softer than the score: a reading that would raise the alarm alone is worth telling too.
        level = np.minimum(points, self.scale.highest)
        shares = softmax(level / self.scale.tail + np.log1p(points - level))
        weights = self._weights(float(features.get("bandwidth_hz", np.inf)))
        found = []
        for view, (ratio,) in ratios.items():
            edges, weight = self._edges(view), weights[view]
            excess = np.where(weight > 0, ratio - 1, 0)
            if view == "own_tones":
                width, by_tone = self._width(view), excess * weight / weight.sum()
                excess = self._references.own_tones.by_band(by_tone, width, len(edges) - 1)
            share = shares[[reading.view == view for reading in self.settings.readings]].sum()
            found.append(BandEvidence(view, edges, excess, float(share)))
        return Evidence(tuple(found))

    def embed(self, features: Arrays) -> Array:
        parts = []
        for view in ("steady", "impacts"):
            usual = np.repeat(self._usual[view], self._width(view))
            parts.append(features[view][: len(usual)] / usual / np.sqrt(len(usual)))
        return np.concatenate(parts)

    def state(self) -> Arrays:
        return {**self._references.state, **nest("usual", self._usual), **self._learned}

    def restore(self, state: Arrays) -> None:
        self._references = References(state, self.settings, self.setup.rate)
        self._usual, self._learned = unnest("usual", state), {n: state[n] for n in _LEARNED}

    @property
    def _hz(self) -> Arrays:
        return view_frequencies(self.setup.rate, self.settings)

    def _with_lines(self, views: Arrays) -> Arrays:
        return views | {"lines": line_pattern(views, self._hz["fine"][0])}

    def _width(self, view: str) -> int:
        return next(reading.width for reading in self.settings.readings if reading.view == view)

    def _edges(self, view: str) -> Array:
        if view == "envelope":
            return np.array([0, self.settings.top_hz(self.setup.rate)])
        centres, width = self._hz["fine" if view == "own_tones" else view], self._width(view)
        cut = centres[: len(centres) // width * width].reshape(-1, width)
        between = (cut[:-1, -1] + cut[1:, 0]) / 2
        return np.concatenate([[0], between, [cut[-1, -1] + cut[-1, 0] - between[-1]]])

    def _handicaps(self, levels: Arrays, sittings: float) -> Array:
        """A view whose levels wander among healthy windows mostly hears the background."""
        wander = {view: np.log(_wander_db(each)) for view, each in levels.items()}
        average = np.mean(list(wander.values()))
        wander |= {"tones": wander["fine"], "spells": wander["steady"]}
        more = [wander.get(reading.view, average) - average for reading in self.settings.readings]
        handicaps = np.multiply(self.settings.background_handicap, more)
        # A few recordings may agree by chance, so a steady view earns its extra say slowly.
        return np.maximum(handicaps, -self.settings.bonus_a_sitting * sittings)

    def _weights(self, bandwidth_hz: float) -> Arrays:
        """Bands that are empty, in healthy sound or in this one, count only for a new tone."""
        shared_hz = min(bandwidth_hz, float(self._learned["content_hz"]))
        weights = {}
        for view in {reading.view for reading in self.settings.readings}:
            edges = self._edges(view)
            top = self.setup.faithful_hz if view == "tones" else shared_hz
            weights[view] = (edges[1:] <= max(top, edges[1])).astype(float)
            if view == "fine":
                weights[view] /= np.maximum(1, edges[1:] / self.settings.knee_hz)
        shared_places = int(np.searchsorted(self._hz["fine"], shared_hz))
        return weights | {"own_tones": self._references.own_tones.weights_below(shared_places)}

    def _readings(self, distances: Arrays, usual: Arrays, weights: Arrays) -> Array:
        """(windows, readings): each one's power mean of distance over usual distance."""
        found = []
        for reading in self.settings.readings:
            weight = weights[reading.view]
            ratios = distances[reading.view].astype(float) / usual[reading.view]
            found.append((ratios**reading.power @ weight / weight.sum()) ** (1 / reading.power))
        return np.stack(found, axis=1)

    def _points(self, windows: Sequence[Arrays]) -> tuple[Arrays, Array]:
        """Distances over usual ones, and (windows, readings) points, at one bandwidth."""
        settings, learned, references = self.settings, self._learned, self._references
        # A training window is scored without itself, unless the user has vouched for it.
        impacts = np.stack([each["impacts"] for each in windows])
        itself = is_same_sound(references.views["impacts"], impacts) & ~learned["vouched"]
        distances, offsets = references.distances(
            windows, itself, references.known, follow_speed=bool(learned["follows_speed"])
        )
        # What other machines show of drift stands in until this one's own sittings do.
        drifts = np.hypot(1 / learned["sittings"], settings.drift_by_speed * np.sqrt(offsets))
        usual = {
            each.view: each.slack_db
            + np.hypot(self._usual[each.view] - each.slack_db, each.drift_db * drifts[:, None])
            for each in settings.readings
        }
        bandwidth_hz = float(windows[0].get("bandwidth_hz", np.inf))
        if "envelope" in usual and bandwidth_hz < self.setup.rate / 4:
            # The envelope of a part of the sound says nothing of the whole's.
            distances["envelope"] = usual["envelope"]
        weights = self._weights(bandwidth_hz)
        readings = self._readings(distances, usual, weights)
        points = (np.log(readings) - learned["centres"]) / learned["spreads"]
        for place, reading in enumerate(settings.readings):
            if reading.gross_db is None:
                gross = (readings[:, place] - settings.gross_ratio) / learned["spreads"][place]
            else:
                beyond = distances[reading.view] - 2 * usual[reading.view]
                worst = beyond[:, weights[reading.view] > 0].max(axis=1)
                gross = (worst - reading.gross_db) / settings.gross_db_a_point
            points[:, place] += np.maximum(0, gross)
        ratios = {view: each / usual[view] for view, each in distances.items()}
        return ratios, points - learned["handicaps"]


def _wander_db(rows: Array, bands: int = 14) -> float:
    """How far the levels of a view's steadier bands differ from window to window."""
    levels = rows[:, : rows.shape[1] // bands * bands].reshape(len(rows), bands, -1).mean(axis=2)
    deviations = np.median(np.abs(levels - np.median(levels, axis=0)), axis=0)
    return float(np.quantile(deviations, 0.25)) + 0.2


def _smoothed(by_band: Array) -> Array:
    """Neighbouring bands vary alike, which steadies an estimate made from a few clips."""
    kernel = np.array([1, 2, 3, 2, 1]) / 9
    return np.convolve(np.pad(by_band, 2, "edge"), kernel, "valid")
