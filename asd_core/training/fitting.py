"""Fits a model's branches, and refits them whole without each fold to get honest scores."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from asd_core.arrays import Array, Arrays, spread_evenly
from asd_core.audio.sources import Source
from asd_core.batch.parallel import parallel_map
from asd_core.detectors.base import TrainingData
from asd_core.filters.base import Filter, FilterData
from asd_core.model.branch import Branch
from asd_core.model.calibration import HeldOut
from asd_core.part import Setup
from asd_core.progress import Progress, silent, span
from asd_core.training.corpus import Corpus, HealthyWindow, extra_windows
from asd_core.training.plan import FOLDS, MOST_EXTRA_CLIPS, Extras, Plan
from asd_core.training.sittings import Sittings
from asd_core.training.trials import Trial, Trials

_MOST_FILTER_WINDOWS = 64


@dataclass(frozen=True)
class _Described:
    """All training sound as one branch's detector sees it."""

    filter: Filter[Any] | None
    healthy: list[Arrays]
    clean: list[Arrays]
    faults: list[Arrays]
    others: dict[str, list[Arrays]]


_Round = tuple[tuple[Branch, ...], dict[int, Array], list[Trial]]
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
        trials = Trials(
            self.corpus, self.plan.detector, self.sittings, self.setup, np.concatenate(folds)
        )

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
            return branches, scores, trials.run(branches, scores)

        numbers = range(len(rounds))
        done = (one_round(n, span(progress, steps[n], steps[n + 1])) for n in numbers)
        # Other plans keep the cores busy within a round.
        is_light = self.plan.detector.fits_in_a_moment and not self.plan.refits_filter
        results = parallel_map(one_round, numbers, jobs=self.plan.threads) if is_light else done
        tried: list[Trial] = []
        for number, result in enumerate(results):
            branches, scores, more = result
            self.scores_by_window |= scores
            tried += more
            progress(steps[number + 1], "Setting the threshold from held-out recordings")
        return branches, trials.held_out(self.scores_by_window, tried)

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
        fold_of = {g: place % (FOLDS if count == 1 else count) for place, g in enumerate(groups)}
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
            return [samples[0].copy() for samples in self._extra(wanted, MOST_EXTRA_CLIPS)]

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
