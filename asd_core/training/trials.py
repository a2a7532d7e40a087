"""Scores changed copies of held-out windows, and gathers all that calibration needs."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from asd_core.arrays import Array, spread_evenly
from asd_core.detectors.base import Detector
from asd_core.features.views import content_hz
from asd_core.model.branch import Branch, fuse
from asd_core.model.calibration import HeldOut
from asd_core.part import Setup
from asd_core.training.corpus import Corpus
from asd_core.training.probes import PLANTED_DB, Probes, crop_lengths
from asd_core.training.sittings import Sittings

_MOST_TRIED, _MOST_TRIED_WHERE_COSTLY = 40, 5
_MOST_PLANTED = 3
_LEAST_OCCASIONS_WITHOUT_DRIFT = 10


@dataclass(frozen=True)
class Trial:
    """How one held-out window scores when it is cut short, with a fault, and on another day."""

    cropped: Array
    """(lengths, branches)"""
    planted: Array | None
    """(levels, branches)"""
    drift_rise: float | None


class Trials:
    def __init__(
        self,
        corpus: Corpus,
        detector: type[Detector[Any]],
        sittings: Sittings,
        setup: Setup,
        held: Array,
    ) -> None:
        """`held` lists the windows that some fold holds out."""
        self._corpus, self._scale, self._sittings, self._setup = (
            corpus,
            detector.scale,
            sittings,
            setup,
        )
        is_quick = detector.quick_to_describe
        self._crop_s = crop_lengths(setup.window_s, few=not is_quick)
        self._tried = held[
            spread_evenly(len(held), _MOST_TRIED if is_quick else _MOST_TRIED_WHERE_COSTLY)
        ]
        self._planted = self._tried[
            spread_evenly(len(self._tried), _MOST_PLANTED if is_quick else 1)
        ]

    def run(self, branches: Sequence[Branch], scores: Mapping[int, Array]) -> list[Trial]:
        """For one fold: its branches, and their scores of the windows that it holds out."""
        return [
            self._try(branches, index, own) for index, own in scores.items() if index in self._tried
        ]

    def held_out(self, scores_by_window: Mapping[int, Array], tried: Sequence[Trial]) -> HeldOut:
        scale, prior = self._scale, np.zeros(0)
        scores = np.stack(list(scores_by_window.values()))
        if scale:
            scores, prior = np.minimum(scores, scale.highest), np.array([scale.centre, scale.tail])
        elif rises := [each.drift_rise for each in tried if each.drift_rise is not None]:
            own = fuse(scores)
            # A logistic's scale is 0.55 deviations. A third more allows for their being few.
            tail = 0.75 * np.hypot(own.std(ddof=1), np.std(rises))
            prior = np.array([own.mean() + max(0.0, float(np.mean(rises))), tail])
        planted = fuse(np.array([each.planted for each in tried if each.planted is not None]))
        return HeldOut(
            scores,
            len({self._corpus.windows[index].group for index in scores_by_window}),
            self._crop_s,
            np.stack([each.cropped for each in tried], axis=1),
            scale.tail if scale else 0,
            prior,
            round(self._sittings.worth),
            PLANTED_DB,
            np.median(planted, axis=0),
        )

    def _try(self, branches: Sequence[Branch], index: int, own: Array) -> Trial:
        window, setup, recipe = self._corpus.windows[index], self._setup, self._corpus.recipe
        rng = np.random.default_rng([setup.seed, index])
        probes = Probes(self._corpus.samples(window), setup.rate, rng)

        def scores(samples: Array) -> Array:
            return np.array(
                [branch.detector.score(branch.describe(samples)) for branch in branches]
            )

        cropped = np.array(
            [*(scores(probes.cut_to(seconds)) for seconds in self._crop_s[:-1]), own]
        )
        planted, rise, occasions = None, None, self._sittings.worth
        if index in self._planted:
            top_hz = content_hz(window.views["fine"][None], setup.rate, recipe, setup.faithful_hz)
            hissing = probes.with_hiss(min(top_hz, recipe.top_hz(setup.rate)))
            planted = np.array(list(map(scores, hissing)))
        if not self._scale and occasions < _LEAST_OCCASIONS_WITHOUT_DRIFT:
            rise = float(fuse(scores(probes.on_another_day(1 / occasions))) - fuse(own))
        return Trial(cropped, planted, rise)
