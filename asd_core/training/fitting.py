"""Fits a model's branches, and refits them whole without each fold to get honest scores."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from asd_core import limits
from asd_core.arrays import Array, Arrays, spread_evenly
from asd_core.audio.sources import Source
from asd_core.batch.parallel import parallel_map
from asd_core.detectors.bands.detector import Bands
from asd_core.detectors.base import Detector, TrainingData
from asd_core.filters.base import Filter, FilterData
from asd_core.model.branch import Branch
from asd_core.model.model import HeldOut
from asd_core.part import Setup
from asd_core.progress import Progress, silent, span
from asd_core.training.corpus import Corpus, HealthyWindow, extra_windows

_FOLDS = 5
_FOLDS_WHERE_CHEAP = 10
_MOST_GROUPS_FOR_MORE_FOLDS = 200
"""With more, a model that lacks a fifth of them scores much as the whole one does."""
_MOST_GROUPS_FOR_COSTLY_FOLDS = 100
_MOST_GROUPS_FOR_FILTER_FOLDS = 100
_MOST_FILTER_WINDOWS = 64
_MOST_EXTRA_CLIPS = 200
_LEAST_UNPICKED = 10
_MOST_CROPPED = 40
_CROP_SHARES = (0.05, 0.125, 0.25, 0.5)


@dataclass(frozen=True)
class Plan:
    detector: type[Detector[Any]]
    settings: Any
    filter: type[Filter[Any]] | None
    filter_settings: Any

    @property
    def refits_filter(self) -> bool:
        return self.filter is not None and self.filter.learns_from_healthy

    def fold_count(self, groups: int) -> int:
        """1 stands for a single holdout of a fifth."""
        if not self.detector.cheap_to_refit:
            return min(groups, _FOLDS) if groups <= _MOST_GROUPS_FOR_COSTLY_FOLDS else 1
        if self.refits_filter:
            return min(groups, _FOLDS) if groups <= _MOST_GROUPS_FOR_FILTER_FOLDS else 1
        takes_more = self.detector is Bands and groups <= _MOST_GROUPS_FOR_MORE_FOLDS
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


_Round = tuple[tuple[Branch, ...], dict[int, Array], list[list[Array]]]
"""Branches fitted without a fold, their scores of its windows, and of some of those cut short."""


class Fitter:
    def __init__(self, corpus: Corpus, plan: Plan, extras: Extras, seed: int) -> None:
        self.corpus, self.plan, self.extras = corpus, plan, extras
        intake = corpus.intake
        self.setup = Setup(intake.rate, intake.window_s, seed, intake.faithful_hz)
        self.unread: list[str] = []
        self.scores_by_window: dict[int, Array] = {}

    def fit(self, progress: Progress) -> tuple[tuple[Branch, ...], HeldOut]:
        everything = np.arange(len(self.corpus.windows))
        folds = self._folds()
        fixed_share = 0.8 if self.plan.filter and not self.plan.refits_filter else 0.15
        fixed = self._describe_once(span(progress, 0, fixed_share))
        # After one holdout, the model that was measured is the model that is kept.
        rounds = folds if len(folds) == 1 else [*folds, everything[:0]]
        steps = np.linspace(fixed_share, 1, len(rounds) + 1)
        to_crop = np.concatenate(folds)
        to_crop = to_crop[spread_evenly(len(to_crop), _MOST_CROPPED)]
        crop_s = self._crop_lengths()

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
            cropped = np.intersect1d(held, to_crop)
            crops = [[*self._crop_scores(branches, i, crop_s), scores[i]] for i in cropped]
            return branches, scores, crops

        numbers = range(len(rounds))
        done = (one_round(n, span(progress, steps[n], steps[n + 1])) for n in numbers)
        # Other plans keep the cores busy within a round.
        is_light = self.plan.detector is Bands and not self.plan.refits_filter
        crops = []
        for number, result in enumerate(parallel_map(one_round, numbers) if is_light else done):
            branches, scores, more_crops = result
            self.scores_by_window |= scores
            crops += more_crops
            progress(steps[number + 1], "Setting the threshold from held-out recordings")
        groups = {self.corpus.windows[index].group for index in self.scores_by_window}
        all_scores = np.stack(list(self.scores_by_window.values()))
        all_scores = np.minimum(all_scores, self.plan.detector.highest_healthy_score)
        spread = self.plan.detector.expected_spread(len(groups))
        return branches, HeldOut(all_scores, len(groups), crop_s, np.stack(crops, axis=1), spread)

    def _folds(self) -> list[Array]:
        """Whole groups, dealt so that each operating condition is spread over the folds."""
        windows, clips = self.corpus.windows, self.corpus.clips
        domain_of = {window.group: clips[window.clip].record.domain for window in windows}
        groups = list(domain_of)
        # Clips that a user vouches for were picked for sounding unusual, so they are no sample
        # of healthy sound: counting them would lift the threshold after every correction.
        unpicked = list(dict.fromkeys(w.group for w in windows if not clips[w.clip].kept))
        groups = unpicked if len(unpicked) >= max(_LEAST_UNPICKED, len(groups) / 2) else groups
        np.random.default_rng(self.setup.seed).shuffle(groups)
        groups.sort(key=domain_of.__getitem__)
        count = self.plan.fold_count(len(groups))
        fold_of = {g: place % (_FOLDS if count == 1 else count) for place, g in enumerate(groups)}
        folds = np.array([fold_of.get(window.group, -1) for window in windows])
        return [np.flatnonzero(folds == fold) for fold in range(count)]

    def _describe_once(self, progress: Progress) -> list[_Described]:
        plan, described = self.plan, []
        if plan.filter is None or plan.detector.keeps_unfiltered:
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
            return [samples[0].copy() for samples in self._extra(wanted)]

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

    def _extra(self, sources: Sequence[Source]) -> Iterable[Array]:
        thinned = [sources[index] for index in spread_evenly(len(sources), _MOST_EXTRA_CLIPS)]
        return extra_windows(thinned, self.corpus.intake, self.unread)

    def _describe(self, filter: Filter[Any] | None, progress: Progress) -> _Described:
        corpus, kind = self.corpus, self.plan.detector
        branch = Branch(filter, kind(self.plan.settings, self.setup))

        def describe_healthy(window: HealthyWindow) -> Arrays:
            return branch.describe(corpus.samples(window))

        def describe_extra(samples: Array) -> Arrays:
            # Another machine's recordings may not have this one's microphones.
            fits = not branch.needs_all_channels or len(samples) == len(corpus.intake.channels)
            return branch.describe(samples) if fits else branch.detector.describe(samples[0])

        def extra(argument: str, sources: Sequence[Source]) -> list[Arrays]:
            wanted = sources if kind.needs.takes(argument) else ()
            return list(parallel_map(describe_extra, self._extra(wanted)))

        if filter is None and kind is Bands:
            healthy = [window.views for window in corpus.windows]
        else:
            healthy = []
            for features in parallel_map(describe_healthy, corpus.windows):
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
            [window.group for window in windows],
            [self.corpus.clips[window.clip].record.domain for window in windows],
            described.clean,
            described.faults,
            described.others,
            is_filtered=described.filter is not None,
        )
        detector.fit(data, progress)
        return Branch(described.filter, detector)

    def _crop_lengths(self) -> Array:
        window_s = self.setup.window_s
        shorter = {max(limits.SHORTEST_CLIP_S, share * window_s) for share in _CROP_SHARES}
        return np.array(sorted(shorter | {window_s}))

    def _crop_scores(self, branches: Sequence[Branch], index: int, crop_s: Array) -> Array:
        """(lengths - 1, branches): how a held-out window scores when it is cut short."""
        samples = self.corpus.samples(self.corpus.windows[index])
        rng = np.random.default_rng([self.setup.seed, index])
        rows = []
        for seconds in crop_s[:-1]:
            length = min(round(seconds * self.setup.rate), samples.shape[1])
            start = rng.integers(samples.shape[1] - length + 1)
            crop = samples[:, start : start + length]
            rows.append([branch.detector.score(branch.describe(crop)) for branch in branches])
        return np.array(rows)
