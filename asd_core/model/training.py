"""`train`: from healthy recordings to a calibrated model."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from asd_core.audio.facts import Table
from asd_core.audio.sources import NOTHING_FOUND, Paths, Source, find_sources
from asd_core.audio.windows import Stretch
from asd_core.detectors.bands import representative_windows
from asd_core.detectors.registry import DEFAULT_DETECTOR, detector_class
from asd_core.errors import AsdError
from asd_core.explain.profile import HealthyProfile, stack_views
from asd_core.filters.registry import filter_class
from asd_core.model.branch import fuse
from asd_core.model.corpus import Corpus, read_corpus
from asd_core.model.fitting import Extras, Fitter, Plan
from asd_core.model.grouping import apply_metadata, assign_groups
from asd_core.model.model import Model, checked_false_alarm_rate
from asd_core.model.records import Recipe
from asd_core.model.screening import screen
from asd_core.model.training_warnings import training_warnings
from asd_core.progress import Progress, silent, span
from asd_core.settings import resolve_settings


def train(
    paths: Paths,
    detector: str = DEFAULT_DETECTOR,
    filter: str = "auto",
    *,
    clean: Paths = (),
    noise: Paths = (),
    others: Mapping[str, Paths] | None = None,
    faults: Paths = (),
    interference: Paths = (),
    metadata: "Table | None" = None,
    preset: str = "quick",
    settings: Mapping[str, object] | None = None,
    filter_settings: Mapping[str, object] | None = None,
    keep: Paths = (),
    exclude: Mapping[str, Sequence[Stretch]] | None = None,
    fixed_installation: bool = False,
    progress: Progress | None = None,
    false_alarm_rate: float = 0.05,
    seed: int = 0,
) -> Model:
    """Learns a machine from files, folders or zips of its healthy sound. See docs/python.md."""
    progress = progress or silent
    rate = checked_false_alarm_rate(false_alarm_rate)
    if not 0 <= seed < 2**32:
        raise AsdError(f"The seed is a whole number from 0 to {2**32 - 1}, not {seed}.")
    extras = Extras(
        find_sources(clean),
        find_sources(noise),
        find_sources(faults),
        find_sources(interference),
        {name: find_sources(each) for name, each in (others or {}).items()},
    )
    plan = make_plan(detector, filter, preset, settings, filter_settings)
    plan.detector.check_needs(plan.settings, vars(extras))
    if plan.filter:
        plan.filter.check_needs(plan.filter_settings, vars(extras))
    sources = find_sources(paths)
    if not sources:
        raise AsdError(NOTHING_FOUND)

    corpus = read_corpus(
        sources, {str(k): v for k, v in (exclude or {}).items()}, span(progress, 0, 0.15)
    )
    kept = {source.content_hash() for source in find_sources(keep)}
    for clip in corpus.clips:
        clip.kept = clip.record.content_hash in kept
    least_clips = plan.detector.needs.least_clips
    apply_metadata(corpus, metadata)
    screen(corpus, least_clips)
    provisional = assign_groups(corpus, least_clips)
    reason = ""
    if filter == "auto" and plan.detector.default_filter == "auto":
        from asd_core.filters.auto import choose_filter

        complete = [window for window in corpus.windows if window.has_all_channels]
        enough = len(complete) == len(corpus.windows)
        heard = corpus.thinned(corpus.windows, 16)
        filter, reason = choose_filter([s if enough else s[:1] for s in heard], corpus.intake.rate)
        plan = make_plan(detector, filter, preset, settings, filter_settings)
    _keep_needed_channels(corpus, plan)

    fitter = Fitter(corpus, plan, _without_own_clips(extras, corpus), seed)
    branches, held_out = fitter.fit(span(progress, 0.15, 1))
    for index, scores in fitter.scores_by_window.items():
        clip = corpus.clips[corpus.windows[index].clip]
        worst = max(float(fuse(scores)), clip.record.held_out_score or -np.inf)
        clip.record = replace(clip.record, held_out_score=worst)
    filter_name = plan.filter.name if plan.filter else "none"
    warnings = (*training_warnings(corpus, metadata), *dict.fromkeys(fitter.unread))
    return Model(
        Recipe(
            detector, filter_name, reason, preset, seed, provisional, fixed_installation, warnings
        ),
        corpus.intake,
        branches,
        held_out,
        _profile(corpus),
        tuple(clip.record for clip in corpus.clips),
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
    if filter in ("auto", "none"):
        return Plan(kind, resolved, None, None)
    chosen = filter_class(filter)
    return Plan(
        kind, resolved, chosen, resolve_settings(chosen.Settings, filter_settings or {}, preset)
    )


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
        stack_views([window.views for window in windows]),
        np.array([window.clip for window in windows]),
        np.array([window.start_s for window in windows]),
        corpus.intake.faithful_hz,
    )
