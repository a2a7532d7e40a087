"""The default detector: each frequency band is matched to its nearest healthy window.

Each view's distances are divided by what is usual among the healthy windows and pooled over
the bands, the totals are standardised, and a soft maximum fuses them. docs/bands.md says why.
"""

from collections.abc import Sequence

import numpy as np
from scipy.special import softmax

from asd_core.arrays import Array, Arrays, nest, spread_evenly, unnest
from asd_core.detectors.bands.settings import BandsSettings
from asd_core.detectors.base import BandEvidence, Detector, Evidence, TrainingData
from asd_core.features.band_matching import (
    BandMatcher,
    highest_among_others,
    is_same_sound,
    representative_windows,
)
from asd_core.features.own_tones import OwnTones, find_own_tones
from asd_core.features.views import (
    LEVEL_VIEWS,
    compute_views,
    find_cliff,
    view_frequencies,
    widen_tones,
)
from asd_core.progress import Progress

_MOST_TO_STANDARDISE = 120
_MOST_AT_ONCE = 32
_EVIDENCE_SHARPNESS = 1.25
_MATCHED = ("steady", "impacts", "fine", "rhythm")
_PEAKS = ("tones", "pulses")
"""These are judged by how far they pass the highest healthy value."""
_LEVELS_OF = {"rhythm": "impacts", "tones": "fine"}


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

    @classmethod
    def expected_spread(cls, groups: int) -> float:
        # As on the real machines: standardising by a few recordings leaves their scores wider.
        return float(np.hypot(0.8, 8.5 / groups))

    def describe(self, window: Array) -> Arrays:
        return compute_views(window, self.setup.rate, self.settings)

    def narrowed(self, features: Arrays, bandwidth_hz: float) -> Arrays:
        return features | {"bandwidth_hz": np.array(bandwidth_hz)}

    def fit(self, data: TrainingData, progress: Progress) -> None:
        kept = representative_windows(data.healthy)
        views = {v: np.stack([data.healthy[i][v] for i in kept]) for v in (*_MATCHED, *_PEAKS)}
        groups = np.unique([data.groups[i] for i in kept], return_inverse=True)[1]
        groups = groups if groups.any() else np.arange(len(kept))
        self._references = {view: views[view] for view in _MATCHED}
        peaks = {view: widen_tones(views[view]) for view in _PEAKS}
        peaks["pulses"] = np.maximum(peaks["pulses"], self.settings.noise_pulse_db)
        self._known = {view: each.max(axis=0) for view, each in peaks.items()}
        cliff = find_cliff(views["fine"].mean(axis=0), self._frequencies["fine"])
        top_hz = min(cliff or np.inf, self.setup.faithful_hz)
        is_full = top_hz >= self.setup.rate / 2
        self._content_hz = np.inf if is_full else self.settings.top_share * top_hz
        self._groups = len(set(groups))
        rows = spread_evenly(len(kept), _MOST_TO_STANDARDISE)
        sample = {view: each[rows] for view, each in views.items()}
        own = find_own_tones(sample["fine"], sample["tones"], len(set(groups[rows])), self.settings)
        self._prepare(*own)

        known_to_others = {v: highest_among_others(each, groups, rows) for v, each in peaks.items()}
        distances = self._distances(sample, groups[rows, None] == groups, known_to_others)
        self._usual = {view: each.mean(axis=0) for view, each in distances.items()}
        self._usual |= {view: _smoothed(self._usual[view]) for view in self._edges}
        totals = np.log(self._totals(distances, self._weights(np.inf)))
        added = np.array([reading.added_variance for reading in self._readings])
        added += self.settings.filtered_variance * data.is_filtered
        self._centres, self._spreads = totals.mean(axis=0), np.sqrt(totals.var(axis=0) + added)
        self._handicaps = self._handicaps_for(views)

    def score(self, features: Arrays) -> float:
        return self.score_each([features])[0]

    def score_each(self, windows: Sequence[Arrays]) -> list[float]:
        scores = []
        for first in range(0, len(windows), _MOST_AT_ONCE):
            standardised = self._standardised(windows[first : first + _MOST_AT_ONCE])[1]
            soft = np.logaddexp.reduce(standardised * self.settings.sharpness, axis=1)
            scores += ((soft - np.log(len(self._readings))) / self.settings.sharpness).tolist()
        return scores

    def evidence(self, features: Arrays) -> Evidence:
        distances, (standardised,) = self._standardised([features])
        # Softer than the score: a reading that would raise the alarm alone is worth telling too.
        level = np.minimum(standardised, self.highest_healthy_score)
        shares = softmax(_EVIDENCE_SHARPNESS * level + np.log1p(standardised - level))
        weights = self._weights(float(features.get("bandwidth_hz", np.inf)))
        excess = {view: each[0] / self._usual[view] - 1 for view, each in distances.items()}
        own = excess["own_tones"] * weights["own_tones"] / weights["own_tones"].sum()
        excess = {view: np.where(weights[view] > 0, each, 0) for view, each in excess.items()}
        fine = self._matchers["fine"]
        excess["own_tones"] = self._own_tones.by_band(own, fine.width, fine.bands)
        return Evidence(
            tuple(
                BandEvidence(
                    view,
                    self._edges.get(view, self._edges["fine"]),
                    each,
                    float(shares[[reading.view == view for reading in self._readings]].sum()),
                )
                for view, each in excess.items()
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
            **nest("known", self._known),
            "own_places": self._own_tones.places,
            "own_weights": self._own_tones.weights,
            "groups": np.array(self._groups),
            "content_hz": np.array(self._content_hz),
            "centres": self._centres,
            "spreads": self._spreads,
            "handicaps": self._handicaps,
        }

    def restore(self, state: Arrays) -> None:
        self._references, self._usual = unnest("references", state), unnest("usual", state)
        self._known, self._content_hz = unnest("known", state), float(state["content_hz"])
        self._centres, self._spreads = state["centres"], state["spreads"]
        self._handicaps, self._groups = state["handicaps"], int(state["groups"])
        self._prepare(state["own_places"], state["own_weights"])

    @property
    def _frequencies(self) -> Arrays:
        return view_frequencies(self.setup.rate, self.settings)

    def _prepare(self, own_places: Array, own_weights: Array) -> None:
        settings = self.settings
        self._widths = widths = {
            "steady": settings.steady_width,
            "impacts": settings.impacts_width,
            "fine": settings.fine_width,
            "rhythm": settings.rhythm_half_octaves,
            "tones": settings.tones_width,
            "pulses": settings.rhythm_half_octaves,
        }
        self._matchers = {v: BandMatcher(self._references[v], widths[v]) for v in _MATCHED}
        self._own_tones = OwnTones(own_places, own_weights, self._references["fine"], settings)
        self._edges = {v: _band_edges(self._frequencies[v], width) for v, width in widths.items()}
        self._readings = settings.readings

    def _distances(self, views: Arrays, barred: Array, known: Arrays) -> Arrays:
        """Each (rows, bands), from (rows, values) views to the references that are not barred."""
        settings = self.settings
        impacts_slack = settings.impacts_slack_db + settings.unheard_impacts_db / self._groups
        distances = {
            view: matcher.nearest(views[view], barred)
            + (impacts_slack if view == "impacts" else settings.slack_db)
            for view, matcher in self._matchers.items()
        }
        distances |= {view: self._new_peaks(view, views[view] - known[view]) for view in _PEAKS}
        return distances | {"own_tones": self._own_tones.distances(views["fine"], barred)}

    def _handicaps_for(self, views: Arrays) -> Array:
        """A view whose levels wander among healthy windows mostly hears the background."""
        wander = {view: np.log(_wander_db(views[view])) for view in LEVEL_VIEWS}
        wander["own_tones"] = wander["pulses"] = average = np.mean(list(wander.values()))
        more = [wander[_LEVELS_OF.get(each.view, each.view)] - average for each in self._readings]
        fixed = [reading.handicap for reading in self._readings]
        return np.add(fixed, np.multiply(self.settings.wander_handicap, more))

    def _new_peaks(self, view: str, excess: Array) -> Array:
        """(rows, bands): by how many dB a band's most novel peak passes any healthy one."""
        width, settings = self._widths[view], self.settings
        above = np.maximum.reduceat(excess, np.arange(excess.shape[1] // width) * width, axis=1)
        least = settings.least_tone_db if view == "tones" else settings.least_pulse_db
        return np.maximum(above, least)

    def _weights(self, bandwidth_hz: float) -> Arrays:
        """Bands that are empty, in healthy sound or in this one, count only for a new tone."""
        shared_hz = min(bandwidth_hz, self._content_hz)
        shared_places = int(np.searchsorted(self._frequencies["fine"], shared_hz))
        weights = {"own_tones": self._own_tones.weights_below(shared_places)}
        for view, edges in self._edges.items():
            top = self.setup.faithful_hz if view == "tones" else shared_hz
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

    def _standardised(self, windows: Sequence[Arrays]) -> tuple[Arrays, Array]:
        """Distances, and (windows, readings), for windows of one bandwidth."""
        views = {view: np.stack([each[view] for each in windows]) for view in self._edges}
        # A training window is scored without itself.
        itself = is_same_sound(self._references["impacts"], views["impacts"])
        distances = self._distances(views, itself, self._known)
        weights = self._weights(float(windows[0].get("bandwidth_hz", np.inf)))
        totals = self._totals(distances, weights)
        standardised = (np.log(totals) - self._centres) / self._spreads
        # A log alone would let a gross fault hide under the wide threshold of a few clips.
        for place, reading in enumerate(self._readings):
            if reading.gross_db is None:
                gross = (totals[:, place] - self.settings.gross_ratio) / self._spreads[place]
            else:
                beyond = distances[reading.view] - 2 * self._usual[reading.view]
                worst = beyond[:, weights[reading.view] > 0].max(axis=1)
                gross = (worst - reading.gross_db) / self.settings.gross_db_a_point
            standardised[:, place] += np.maximum(0, gross)
        return distances, standardised - self._handicaps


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
