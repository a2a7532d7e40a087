"""Fits a model's branches, and refits them whole without each fold to get honest scores."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from asd_core.arrays import Array, Arrays, spread_evenly
from asd_core.audio.sources import Source
from asd_core.batch.parallel import parallel_map
from asd_core.detectors.base import Detector, TrainingData
from asd_core.features.views import content_hz
from asd_core.filters.base import Filter, FilterData
from asd_core.model.branch import Branch, fuse
from asd_core.model.calibration import HeldOut
from asd_core.part import Setup
from asd_core.progress import Progress, silent, span
from asd_core.training.corpus import Corpus, HealthyWindow, extra_windows
from asd_core.training.probes import PLANTED_DB, Probes, crop_lengths
from asd_core.training.sittings import Sittings

_FOLDS = 5
_FOLDS_WHERE_CHEAP = 10
_MOST_GROUPS_FOR_MORE_FOLDS = 200
"""With more, a model that lacks a fifth of them scores much as the whole one does."""
_MOST_GROUPS_FOR_COSTLY_FOLDS = 100
_MOST_GROUPS_FOR_FILTER_FOLDS = 100
_MOST_FILTER_WINDOWS = 64
_MOST_EXTRA_CLIPS = 200
_MOST_CROPPED = 40
_MOST_PLANTED = 3
_MOST_CROPPED_WHERE_COSTLY = 5
_LEAST_OCCASIONS_WITHOUT_DRIFT = 10


@dataclass(frozen=True)
class Plan:
    detector: type[Detector[Any]]
    settings: Any
    filter: type[Filter[Any]] | None
    filter_settings: Any
    most_extra_clips: int | None = _MOST_EXTRA_CLIPS
    """Of each kind and of each other machine, for the detector. None takes them all."""

    @property
    def threads(self) -> int | None:
        """How many may call the detector at once. None leaves it to the cores."""
        return None if self.detector.thread_safe else 1

    @property
    def refits_filter(self) -> bool:
        return self.filter is not None and self.filter.learns_from_healthy

    def fold_count(self, groups: int) -> int:
        """1 stands for a single holdout of a fifth."""
        if not self.detector.cheap_to_refit:
            return min(groups, _FOLDS) if groups <= _MOST_GROUPS_FOR_COSTLY_FOLDS else 1
        if self.refits_filter:
            return min(groups, _FOLDS) if groups <= _MOST_GROUPS_FOR_FILTER_FOLDS else 1
        takes_more = self.detector.fits_in_a_moment and groups <= _MOST_GROUPS_FOR_MORE_FOLDS
        return min(groups, _FOLDS_WHERE_CHEAP if takes_more else _FOLDS)

    def estimate_seconds(self, clips: int, audio_s: float) -> float:
        """Rough time to train on two cores."""
        folds = self.fold_count(clips)
        fits = 1 if folds == 1 else folds + 1
        seconds = audio_s / 1000 + fits * self.detector.estimate_seconds(self.settings, audio_s)
        if self.filter:
            once = self.filter.estimate_seconds(self.filter_settings, audio_s)
            seconds += once * (fits if self.refits_filter else 1)
        return seconds


@dataclass(frozen=True)
class Extras:
    """Recordings other than the healthy ones."""

    clean: Sequence[Source] = ()
    noise: Sequence[Source] = ()
    faults: Sequence[Source] = ()
    interference: Sequence[Source] = ()
    others: Mapping[str, Sequence[Source]] = field(default_factory=dict)


@dataclass(frozen=True)
class _Described:
    """All training sound as one branch's detector sees it."""

    filter: Filter[Any] | None
    healthy: list[Arrays]
    clean: list[Arrays]
    faults: list[Arrays]
    others: dict[str, list[Arrays]]


@dataclass
class _Trials:
    """Scores, a value a branch, of changed copies of held-out windows."""

    cropped: list[Array] = field(default_factory=list)
    planted: list[Array] = field(default_factory=list)
    drift_rises: list[float] = field(default_factory=list)


_Round = tuple[tuple[Branch, ...], dict[int, Array], _Trials]
"""Branches fitted without a fold, and their scores of its windows."""


class Fitter:
    def __init__(
        self,
        corpus: Corpus,
        plan: Plan,
        extras: Extras,
        sittings: Sittings,
        seed: int,
        fixed_installation: bool,
    ) -> None:
        self.sittings, self.fixed_installation = sittings, fixed_installation
        self.corpus, self.plan, self.extras = corpus, plan, extras
        intake = corpus.intake
        self.setup = Setup(intake.rate, intake.window_s, seed, intake.faithful_hz)
        self.unread: list[str] = []
        self.scores_by_window: dict[int, Array] = {}
        self.crop_s = crop_lengths(intake.window_s, few=not plan.detector.quick_to_describe)

    def fit(self, progress: Progress) -> tuple[tuple[Branch, ...], HeldOut]:
        everything = np.arange(len(self.corpus.windows))
        folds = self._folds()
        is_quick = self.plan.detector.quick_to_describe
        is_front_heavy = (self.plan.filter or not is_quick) and not self.plan.refits_filter
        fixed_share = 0.8 if is_front_heavy else 0.15
        fixed = self._describe_once(span(progress, 0, fixed_share))
        # After one holdout, the model that was measured is the model that is kept.
        rounds = folds if len(folds) == 1 else [*folds, everything[:0]]
        steps = np.linspace(fixed_share, 1, len(rounds) + 1)
        to_crop = np.concatenate(folds)
        most_cropped = _MOST_CROPPED if is_quick else _MOST_CROPPED_WHERE_COSTLY
        to_crop = to_crop[spread_evenly(len(to_crop), most_cropped)]
        to_plant = to_crop[spread_evenly(len(to_crop), _MOST_PLANTED if is_quick else 1)]

        def one_round(number: int, step: Progress = silent) -> _Round:
            held = rounds[number]
            used = np.setdiff1d(everything, held)
            described = list(fixed)
            if self.plan.refits_filter:
                described.append(self._describe(self._fit_filter(used, silent), span(step, 0, 0.5)))
                step = span(step, 0.5, 1)
            branches = tuple(self._fit_branch(each, used, step) for each in described)
            by_branch = [
                branch.detector.score_each([each.healthy[index] for index in held])
                for branch, each in zip(branches, described, strict=True)
            ]
            scores = dict(zip(held.tolist(), np.transpose(by_branch), strict=True))
            trials = _Trials()
            for index in np.intersect1d(held, to_crop):
                self._try(branches, index, scores[index], index in to_plant, trials)
            return branches, scores, trials

        numbers = range(len(rounds))
        done = (one_round(n, span(progress, steps[n], steps[n + 1])) for n in numbers)
        # Other plans keep the cores busy within a round.
        is_light = self.plan.detector.fits_in_a_moment and not self.plan.refits_filter
        results = parallel_map(one_round, numbers, jobs=self.plan.threads) if is_light else done
        trials = []
        for number, result in enumerate(results):
            branches, scores, more_trials = result
            self.scores_by_window |= scores
            trials.append(more_trials)
            progress(steps[number + 1], "Setting the threshold from held-out recordings")
        return branches, self._held_out(trials)

    def _held_out(self, trials: Sequence[_Trials]) -> HeldOut:
        scale, prior = self.plan.detector.scale, np.zeros(0)
        scores = np.stack(list(self.scores_by_window.values()))
        if scale:
            scores, prior = np.minimum(scores, scale.highest), np.array([scale.centre, scale.tail])
        elif rises := [rise for each in trials for rise in each.drift_rises]:
            own = fuse(scores)
            # A logistic's scale is 0.55 deviations. A third more allows for their being few.
            tail = 0.75 * np.hypot(own.std(ddof=1), np.std(rises))
            prior = np.array([own.mean() + max(0.0, float(np.mean(rises))), tail])
        planted = fuse(np.array([scores for each in trials for scores in each.planted]))
        return HeldOut(
            scores,
            len({self.corpus.windows[index].group for index in self.scores_by_window}),
            self.crop_s,
            np.stack([scores for each in trials for scores in each.cropped], axis=1),
            scale.tail if scale else 0,
            prior,
            round(self.sittings.worth),
            PLANTED_DB,
            np.median(planted, axis=0),
        )

    @cached_property
    def _vouched(self) -> Array:
        """True for windows that a user picked for sounding unusual. They are no sample of healthy
        sound: counting them would blunt the model with every correction."""
        windows, clips = self.corpus.windows, self.corpus.clips
        picked = np.array([clips[window.clip].record.kept for window in windows])
        others = {window.group for window, kept in zip(windows, picked, strict=True) if not kept}
        return picked & (len(others) >= self.plan.detector.needs.least_clips)

    def _folds(self) -> list[Array]:
        """Whole groups, dealt so that each operating condition is spread over the folds."""
        windows, clips = self.corpus.windows, self.corpus.clips
        typical = [windows[index] for index in np.flatnonzero(~self._vouched)]
        domain_of = {
            w.group: clips[w.clip].record.domain + clips[w.clip].record.state for w in typical
        }
        groups = list(domain_of)
        np.random.default_rng(self.setup.seed).shuffle(groups)
        groups.sort(key=domain_of.__getitem__)
        count = self.plan.fold_count(len(groups))
        fold_of = {g: place % (_FOLDS if count == 1 else count) for place, g in enumerate(groups)}
        folds = np.array([fold_of.get(window.group, -1) for window in windows])
        return [np.flatnonzero((folds == fold) & ~self._vouched) for fold in range(count)]

    def _describe_once(self, progress: Progress) -> list[_Described]:
        plan, described = self.plan, []
        if plan.filter is None or plan.detector.scale:
            described.append(self._describe(None, span(progress, 0, 0.05 if plan.filter else 1)))
        if plan.filter and not plan.refits_filter:
            everything = range(len(self.corpus.windows))
            fitted = self._fit_filter(everything, span(progress, 0.05, 0.9))
            described.append(self._describe(fitted, span(progress, 0.9, 1)))
        return described

    def _fit_filter(self, used: Iterable[int], progress: Progress) -> Filter[Any]:
        assert self.plan.filter is not None
        kind, extras = self.plan.filter, self.extras
        healthy = self.corpus.thinned([self.corpus.windows[i] for i in used], _MOST_FILTER_WINDOWS)

        def mono(argument: str, sources: Sequence[Source]) -> list[Array]:
            wanted = sources if kind.needs.takes(argument) else ()
            return [samples[0].copy() for samples in self._extra(wanted, _MOST_EXTRA_CLIPS)]

        other_clips = [source for sources in extras.others.values() for source in sources]
        interference = {
            "other machines": mono("others", other_clips),
            "your sounds": mono("interference", extras.interference),
        }
        data = FilterData(
            healthy if kind.needs_all_channels else [samples[:1] for samples in healthy],
            mono("clean", extras.clean),
            mono("noise", extras.noise),
            {name: sounds for name, sounds in interference.items() if sounds},
        )
        fitted = kind(self.plan.filter_settings, self.setup)
        fitted.fit(data, progress)
        return fitted

    def _extra(self, sources: Sequence[Source], most: int | None) -> Iterable[Array]:
        thinned = [sources[index] for index in spread_evenly(len(sources), most or len(sources))]
        return extra_windows(thinned, self.corpus.intake, self.unread)

    def _describe(self, filter: Filter[Any] | None, progress: Progress) -> _Described:
        corpus, kind = self.corpus, self.plan.detector
        branch = Branch(filter, kind(self.plan.settings, self.setup))

        def describe_healthy(window: HealthyWindow) -> Arrays:
            views = None if filter else branch.detector.from_views(window.views, corpus.recipe)
            features = branch.describe(corpus.samples(window)) if views is None else views
            return branch.detector.at_speed(features, window.rpm) if window.rpm else features

        def describe_extra(samples: Array) -> Arrays:
            # Another machine's recordings may not have this one's microphones.
            fits = not branch.needs_all_channels or len(samples) == len(corpus.intake.channels)
            return branch.describe(samples) if fits else branch.detector.describe(samples[0])

        def extra(argument: str, sources: Sequence[Source]) -> list[Arrays]:
            wanted = sources if kind.needs.takes(argument) else ()
            windows = self._extra(wanted, self.plan.most_extra_clips)
            return list(parallel_map(describe_extra, windows, jobs=self.plan.threads))

        healthy = []
        first = corpus.windows[0].views
        is_at_hand = not filter and branch.detector.from_views(first, corpus.recipe)
        for features in parallel_map(
            describe_healthy, corpus.windows, jobs=1 if is_at_hand else self.plan.threads
        ):
            healthy.append(features)
            progress(len(healthy) / len(corpus.windows), "Measuring the healthy recordings")
        others = {name: extra("others", sources) for name, sources in self.extras.others.items()}
        return _Described(
            filter,
            healthy,
            extra("clean", self.extras.clean),
            extra("faults", self.extras.faults),
            {name: features for name, features in others.items() if features},
        )

    def _fit_branch(self, described: _Described, used: Array, progress: Progress) -> Branch:
        windows = [self.corpus.windows[index] for index in used]
        detector = self.plan.detector(self.plan.settings, self.setup)
        data = TrainingData(
            [described.healthy[index] for index in used],
            [window.sitting for window in windows],
            [self.corpus.clips[window.clip].record.domain for window in windows],
            described.clean,
            described.faults,
            described.others,
            described.filter is not None,
            self.sittings.worth,
            np.flatnonzero(self._vouched[used]).tolist(),
            self.fixed_installation,
        )
        detector.fit(data, progress)
        return Branch(described.filter, detector)

    def _try(
        self, branches: Sequence[Branch], index: int, own: Array, plant: bool, trials: _Trials
    ) -> None:
        """How a held-out window scores when it is cut short, on another day, and with a fault."""
        window, setup = self.corpus.windows[index], self.setup
        rng = np.random.default_rng([setup.seed, index])
        probes = Probes(self.corpus.samples(window), setup.rate, rng)

        def scores(samples: Array) -> list[float]:
            return [branch.detector.score(branch.describe(samples)) for branch in branches]

        crops = (probes.cut_to(seconds) for seconds in self.crop_s[:-1])
        trials.cropped.append(np.array([*map(scores, crops), own]))
        if plant:
            recipe = self.corpus.recipe
            top_hz = content_hz(window.views["fine"][None], setup.rate, recipe, setup.faithful_hz)
            hissing = probes.with_hiss(min(top_hz, recipe.top_hz(setup.rate)))
            trials.planted.append(np.array(list(map(scores, hissing))))
        if not self.plan.detector.scale and self.sittings.worth < _LEAST_OCCASIONS_WITHOUT_DRIFT:
            drifted = np.array(scores(probes.on_another_day(1 / self.sittings.worth)))
            trials.drift_rises.append(float(fuse(drifted) - fuse(own)))
