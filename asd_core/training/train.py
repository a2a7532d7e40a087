"""From healthy recordings to a calibrated model."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from asd_core.audio.sources import NOTHING_FOUND, Source
from asd_core.detectors.companion import Companion
from asd_core.detectors.registry import DEFAULT_DETECTOR, detector_class
from asd_core.errors import AsdError
from asd_core.features.band_matching import representative_windows
from asd_core.features.views import stack_views
from asd_core.filters.registry import filter_class
from asd_core.model.branch import fuse
from asd_core.model.model import TrainedModel, checked_false_alarm_rate
from asd_core.model.profile import HealthyProfile
from asd_core.model.records import Recipe
from asd_core.progress import Progress, silent, span
from asd_core.settings import resolve_settings
from asd_core.training.corpus import Corpus, HealthyRecording, read_corpus
from asd_core.training.fitting import Fitter
from asd_core.training.joining import Fitted, join
from asd_core.training.outliers import screen
from asd_core.training.plan import Extras, Plan
from asd_core.training.sittings import find_sittings
from asd_core.training.states import name_states
from asd_core.training.warnings import training_warnings


@dataclass(frozen=True)
class Method:
    """How a model is to be trained. docs/python.md describes each field."""

    detector: str = DEFAULT_DETECTOR
    filter: str = "auto"
    preset: str = "quick"
    settings: Mapping[str, object] | None = None
    filter_settings: Mapping[str, object] | None = None
    fixed_installation: bool = False
    false_alarm_rate: float = 0.05
    seed: int = 0
    channel: int | None = None
    as_written: bool = False
    """As the papers train: no recording is screened out, and each is one window."""

    def plan(self) -> Plan:
        return make_plan(
            self.detector, self.filter, self.preset, self.settings, self.filter_settings
        )


def train_on(
    healthy: Sequence[HealthyRecording],
    method: Method,
    extras: Extras,
    progress: Progress = silent,
    warnings: Sequence[str] = (),
) -> TrainedModel:
    """`warnings` are the caller's own, for the model to keep beside those of training."""
    rate, seed = checked_false_alarm_rate(method.false_alarm_rate), method.seed
    if not 0 <= seed < 2**32:
        raise AsdError(f"The seed is a whole number from 0 to {2**32 - 1}, not {seed}.")
    plan = method.plan()
    plan.detector.check_needs(plan.settings, vars(extras))
    if plan.filter:
        plan.filter.check_needs(plan.filter_settings, vars(extras))
    if not healthy:
        raise AsdError(NOTHING_FOUND)

    corpus = read_corpus(healthy, method.channel, span(progress, 0, 0.15), whole=method.as_written)
    least_clips = plan.detector.needs.least_clips
    if not method.as_written:
        screen(corpus, least_clips)
        name_states(corpus)
    sittings = find_sittings(corpus, least_clips)
    reason = ""
    if method.filter == "auto" and plan.detector.default_filter == "auto" and not method.channel:
        from asd_core.filters.auto import choose_filter

        complete = [window for window in corpus.windows if window.has_all_channels]
        enough = len(complete) == len(corpus.windows)
        heard = corpus.thinned(corpus.windows, 16)
        filter, reason = choose_filter([s if enough else s[:1] for s in heard], corpus.intake.rate)
        plan = replace(method, filter=filter).plan()
    _keep_needed_channels(corpus, plan)

    extras, unread = _without_own_clips(extras, corpus), []

    def fit(plan: Plan, start: float, end: float) -> Fitted:
        fitter = Fitter(corpus, plan, extras, sittings, seed, method.fixed_installation)
        branches, held_out = fitter.fit(span(progress, start, end))
        unread.extend(fitter.unread)
        return Fitted(branches, held_out, fitter.scores_by_window)

    first = issubclass(plan.detector, Companion) and plan.detector.beside(plan.settings)
    if first:
        fitted = join(fit(make_plan(first, "none"), 0.15, 0.2), fit(plan, 0.2, 1))
    else:
        fitted = fit(plan, 0.15, 1)
    for index, scores in fitted.scores_by_window.items():
        clip = corpus.clips[corpus.windows[index].clip]
        worst = max(float(fuse(scores)), clip.record.held_out_score or -np.inf)
        clip.record = replace(clip.record, held_out_score=worst)
    filter_name = plan.filter.name if plan.filter else "none"
    warnings = (*training_warnings(corpus), *warnings, *dict.fromkeys(unread))
    return TrainedModel(
        Recipe(
            method.detector,
            filter_name,
            reason,
            method.preset,
            seed,
            method.fixed_installation,
            warnings,
        ),
        corpus.intake,
        fitted.branches,
        fitted.held_out,
        _profile(corpus),
        tuple(clip.record for clip in corpus.clips),
        sittings.heard,
        rate,
        healthy_sources={clip.record.content_hash: clip.source for clip in corpus.clips},
    )


def make_plan(
    detector: str,
    filter: str = "auto",
    preset: str = "quick",
    settings: Mapping[str, object] | None = None,
    filter_settings: Mapping[str, object] | None = None,
) -> Plan:
    """What `train` will fit. A filter that the recordings are still to decide counts as none."""
    kind = detector_class(detector)
    resolved = resolve_settings(kind.Settings, settings or {}, preset)
    filter = kind.default_filter if filter == "auto" else filter
    chosen = None if filter in ("auto", "none") else filter_class(filter)
    its_settings = chosen and resolve_settings(chosen.Settings, filter_settings or {}, preset)
    plan = Plan(kind, resolved, chosen, its_settings)
    # A cap on the other machines alone would give this one too much of the timbre paper's mixture.
    return replace(plan, most_extra_clips=None) if preset == "paper" else plan


def _keep_needed_channels(corpus: Corpus, plan: Plan) -> None:
    if plan.filter and plan.filter.needs_all_channels:
        lacking = [
            corpus.clips[w.clip].record.name for w in corpus.windows if not w.has_all_channels
        ]
        if lacking:
            raise AsdError(
                f"{plan.filter.name} needs the same microphones in every clip, but {lacking[0]} "
                "lacks some. Leave it out, or choose another filter."
            )
        return
    corpus.intake = replace(corpus.intake, channels=corpus.intake.channels[:1])
    for window in corpus.windows:
        window.samples = None if window.samples is None else window.samples[:1]


def _without_own_clips(extras: Extras, corpus: Corpus) -> Extras:
    """A user may hand over every machine as `others`, this one included."""
    own = {clip.record.content_hash for clip in corpus.clips}

    def is_own(sources: Sequence[Source]) -> bool:
        try:
            return any(source.content_hash() in own for source in sources)
        except AsdError:
            return False

    return replace(extras, others={n: s for n, s in extras.others.items() if not is_own(s)})


def _profile(corpus: Corpus) -> HealthyProfile:
    kept = representative_windows([window.views for window in corpus.windows])
    windows = [corpus.windows[index] for index in kept]
    return HealthyProfile(
        corpus.intake.rate,
        corpus.recipe,
        stack_views([window.views for window in windows], corpus.recipe),
        np.array([window.clip for window in windows]),
        np.array([window.start_s for window in windows]),
        corpus.intake.faithful_hz,
        np.array([window.rpm or np.nan for window in windows]),
    )
