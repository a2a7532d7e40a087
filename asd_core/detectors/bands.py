"""The default detector: each frequency band is matched to its nearest healthy window.

Each view's distances are divided by what is usual among the healthy windows and pooled over
the bands, the totals are standardised, and a soft maximum fuses them. docs/bands.md says why.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from asd_core.arrays import Array, Arrays, nest, spread_evenly, unnest
from asd_core.detectors.band_matching import BandMatcher, is_same_sound, representatives
from asd_core.detectors.base import BandEvidence, Detector, Evidence, TrainingData
from asd_core.features.views import (
    LEVEL_VIEWS,
    ViewRecipe,
    compute_views,
    find_cliff,
    view_frequencies,
    widen_tones,
)
from asd_core.progress import Progress

MOST_REFERENCES = 1000
_MOST_TO_STANDARDISE = 120
_MATCHED = ("steady", "impacts", "fine", "rhythm")
_LEVELS_OF = {"rhythm": "impacts", "tones": "fine"}


@dataclass(frozen=True)
class BandsSettings(ViewRecipe):
    """Recipe only: one setting serves every machine."""

    steady_width: int = 4
    impacts_width: int = 2
    fine_width: int = 14
    tones_width: int = 56
    slack_db: float = 0.2
    """Added to distances, so that a very steady machine is not held to a hair's breadth."""
    impacts_slack_db: float = 0.03
    """Less, since strokes repeat more exactly than noise does, and faults in them are small."""
    least_tone_db: float = 1.5
    """Noise alone lifts single bins this far."""
    broad_power: float = 0.6
    broad_variance: float = 0.05
    narrow_power: float = 8
    narrow_variance: float = 0.25
    narrow_handicap: float = 2
    tones_handicap: float = 0.5
    gross_ratio: float = 6
    gross_slope: float = 1
    """Past this many times the usual distance, a total grows in proportion and not by its log."""
    gross_band_db: float = 14
    gross_tone_db: float = 20
    gross_db_a_point: float = 1.5
    """Likewise for one band that is this far past twice its usual distance."""
    sharpness: float = 2


@dataclass(frozen=True)
class _Reading:
    """One way to pool a view's bands: a power mean, low for broad changes and high for narrow."""

    view: str
    power: float
    added_variance: float
    """Keeps a few healthy clips that happen to agree from making every difference look large."""
    handicap: float = 0
    """The worst of many bands strays further by chance than their average does."""


class Bands(Detector[BandsSettings]):
    name = "bands"
    summary = (
        "Compares steady sound, impacts, tones and rhythm with the healthy clips, band by band."
    )
    Settings = BandsSettings
    default_filter = "auto"
    keeps_unfiltered = True
    highest_healthy_score = 6.0

    @classmethod
    def estimate_seconds(cls, settings: BandsSettings, audio_s: float) -> float:
        return 0.01 + audio_s / 50_000

    def describe(self, window: Array) -> Arrays:
        return compute_views(window, self.setup.rate, self.settings)

    def narrowed(self, features: Arrays, bandwidth_hz: float) -> Arrays:
        return features | {"bandwidth_hz": np.array(bandwidth_hz)}

    def fit(self, data: TrainingData, progress: Progress) -> None:
        kept = representative_windows(data.healthy)
        views = {v: np.stack([data.healthy[i][v] for i in kept]) for v in (*_MATCHED, "tones")}
        groups = np.unique([data.groups[i] for i in kept], return_inverse=True)[1]
        groups = groups if groups.any() else np.arange(len(kept))
        tones = views.pop("tones")
        self._references = views
        widened = widen_tones(tones)
        self._known_tones = widened.max(axis=0)
        cliff = find_cliff(views["fine"].mean(axis=0), self._frequencies["fine"])
        top_hz = min(cliff or np.inf, self.setup.faithful_hz)
        is_full = top_hz >= self.setup.rate / 2
        self._content_hz = np.inf if is_full else self.settings.top_share * top_hz
        self._prepare()

        rows = spread_evenly(len(kept), _MOST_TO_STANDARDISE)
        own = groups[rows, None] == groups
        distances = {v: self._distances(v, views[v][rows], own) for v in _MATCHED}
        holder = groups[widened.argmax(axis=0)]
        runner_up = np.where(groups[:, None] == holder, -np.inf, widened).max(axis=0)
        known_to_others = np.where(groups[rows, None] == holder, runner_up, self._known_tones)
        distances["tones"] = self._new_tones(tones[rows], known_to_others)
        self._usual = {view: _smoothed(each.mean(axis=0)) for view, each in distances.items()}
        totals = np.log(self._totals(distances, self._weights(np.inf)))
        added = [reading.added_variance for reading in self._readings]
        self._centres, self._spreads = totals.mean(axis=0), np.sqrt(totals.var(axis=0) + added)
        # A view whose levels wander among healthy windows mostly hears the background.
        wander = {view: np.log(_wander_db(views[view])) for view in LEVEL_VIEWS}
        average = np.mean(list(wander.values()))
        self._handicaps = np.array(
            [r.handicap + wander[_LEVELS_OF.get(r.view, r.view)] - average for r in self._readings]
        )

    def score(self, features: Arrays) -> float:
        sharpened = self._standardised(features)[1] * self.settings.sharpness
        soft_maximum = np.logaddexp.reduce(sharpened) - np.log(len(sharpened))
        return float(soft_maximum / self.settings.sharpness)

    def evidence(self, features: Arrays) -> Evidence:
        distances, standardised = self._standardised(features)
        sharpened = standardised * self.settings.sharpness
        shares = np.exp(sharpened - np.logaddexp.reduce(sharpened))
        weights = self._weights(float(features.get("bandwidth_hz", np.inf)))
        return Evidence(
            tuple(
                BandEvidence(
                    view,
                    self._edges[view],
                    np.where(weights[view] > 0, each[0] / self._usual[view] - 1, 0),
                    float(shares[[reading.view == view for reading in self._readings]].sum()),
                )
                for view, each in distances.items()
            )
        )

    def embed(self, features: Arrays) -> Array:
        parts = []
        for view, matcher in self._matchers.items():
            usual = np.repeat(self._usual[view], matcher.width)
            parts.append(features[view][: len(usual)] / usual / np.sqrt(len(usual)))
        return np.concatenate(parts)

    def state(self) -> Arrays:
        return {
            **nest("references", self._references),
            **nest("usual", self._usual),
            "known_tones": self._known_tones,
            "content_hz": np.array(self._content_hz),
            "centres": self._centres,
            "spreads": self._spreads,
            "handicaps": self._handicaps,
        }

    def restore(self, state: Arrays) -> None:
        self._references, self._usual = unnest("references", state), unnest("usual", state)
        self._known_tones, self._content_hz = state["known_tones"], float(state["content_hz"])
        self._centres, self._spreads = state["centres"], state["spreads"]
        self._handicaps = state["handicaps"]
        self._prepare()

    @property
    def _frequencies(self) -> Arrays:
        return view_frequencies(self.setup.rate, self.settings)

    def _prepare(self) -> None:
        settings = self.settings
        widths = {
            "steady": settings.steady_width,
            "impacts": settings.impacts_width,
            "fine": settings.fine_width,
            "rhythm": settings.rhythm_half_octaves,
            "tones": settings.tones_width,
        }
        self._matchers = {v: BandMatcher(self._references[v], widths[v]) for v in _MATCHED}
        self._edges = {v: _band_edges(self._frequencies[v], width) for v, width in widths.items()}
        self._readings = [
            *(_Reading(v, settings.broad_power, settings.broad_variance) for v in _MATCHED),
            *(
                _Reading(view, settings.narrow_power, settings.narrow_variance, handicap)
                for view, handicap in (
                    ("steady", settings.narrow_handicap),
                    ("impacts", settings.narrow_handicap),
                    ("rhythm", settings.narrow_handicap),
                    ("tones", settings.tones_handicap),
                )
            ),
        ]

    def _distances(self, view: str, rows: Array, barred: Array) -> Array:
        slack = self.settings.impacts_slack_db if view == "impacts" else self.settings.slack_db
        return self._matchers[view].nearest(rows, barred) + slack

    def _new_tones(self, tones: Array, known: Array) -> Array:
        """(rows, bands): by how many dB a band's most novel tone passes any healthy one."""
        width = self.settings.tones_width
        starts = np.arange(tones.shape[1] // width) * width
        above = np.maximum.reduceat(tones - known, starts, axis=1)
        return np.maximum(above, self.settings.least_tone_db)

    def _weights(self, bandwidth_hz: float) -> Arrays:
        """Bands that are empty, in healthy sound or in this one, count only for a new tone."""
        weights = {}
        for view, edges in self._edges.items():
            top = min(bandwidth_hz, self._content_hz)
            top = self.setup.faithful_hz if view == "tones" else top
            weights[view] = (edges[1:] <= max(top, edges[1])).astype(float)
        weights["fine"] /= np.maximum(1, self._edges["fine"][1:] / self.settings.knee_hz)
        return weights

    def _totals(self, distances: Arrays, weights: Arrays) -> Array:
        """(rows, readings): each reading's power mean of distance over usual distance."""
        totals = []
        for reading in self._readings:
            usual, weight = self._usual[reading.view], weights[reading.view]
            ratios = distances[reading.view].astype(float) / usual
            totals.append((ratios**reading.power @ weight / weight.sum()) ** (1 / reading.power))
        return np.stack(totals, axis=1)

    def _standardised(self, features: Arrays) -> tuple[Arrays, Array]:
        # A training window is scored without itself.
        itself = is_same_sound(self._references["impacts"], features["impacts"])[None]
        distances = {v: self._distances(v, features[v][None], itself) for v in _MATCHED}
        distances["tones"] = self._new_tones(features["tones"][None], self._known_tones)
        weights = self._weights(float(features.get("bandwidth_hz", np.inf)))
        totals = self._totals(distances, weights)[0]
        standardised = (np.log(totals) - self._centres) / self._spreads
        settings = self.settings
        # A log alone would let a gross fault hide under the wide threshold of a few clips.
        for place, reading in enumerate(self._readings):
            if reading.power == settings.broad_power:
                gross = settings.gross_slope * (totals[place] - settings.gross_ratio)
                gross /= self._spreads[place]
            else:
                beyond = distances[reading.view][0] - 2 * self._usual[reading.view]
                least = (
                    settings.gross_tone_db if reading.view == "tones" else settings.gross_band_db
                )
                gross = (
                    beyond[weights[reading.view] > 0].max() - least
                ) / settings.gross_db_a_point
            standardised[place] += max(0, gross)
        return distances, standardised - self._handicaps


def representative_windows(windows: Sequence[Arrays]) -> Array:
    """Which windows to keep, so that scoring does not slow down as the training set grows."""
    if len(windows) <= MOST_REFERENCES:
        return np.arange(len(windows))
    outlines = np.stack([np.append(each["steady"][::2], each["impacts"]) for each in windows])
    return representatives(outlines, MOST_REFERENCES)


def _wander_db(rows: Array, bands: int = 14) -> float:
    """How far the levels of a view's steadier bands differ from window to window."""
    levels = rows[:, : rows.shape[1] // bands * bands].reshape(len(rows), bands, -1).mean(axis=2)
    deviations = np.median(np.abs(levels - np.median(levels, axis=0)), axis=0)
    return float(np.quantile(deviations, 0.25)) + 0.2


def _smoothed(by_band: Array) -> Array:
    """Neighbouring bands vary alike, which steadies an estimate made from a few clips."""
    kernel = np.array([1, 2, 3, 2, 1]) / 9
    return np.convolve(np.pad(by_band, 2, "edge"), kernel, "valid")


def _band_edges(centres: Array, width: int) -> Array:
    cut = centres[: len(centres) // width * width].reshape(-1, width)
    between = (cut[:-1, -1] + cut[1:, 0]) / 2
    return np.concatenate([[0], between, [cut[-1, -1] + cut[-1, 0] - between[-1]]])
