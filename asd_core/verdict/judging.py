"""Scores one window, and asks whether something other than a fault explains a high score."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from asd_core import limits
from asd_core.arrays import Arrays
from asd_core.audio.patch import cover
from asd_core.audio.quality import LOSSY_TOP_HZ, Quality
from asd_core.audio.windows import NEARLY_FULL, Stretch, Window
from asd_core.batch.parallel import one_blas_thread
from asd_core.detectors.bands.detector import Bands
from asd_core.errors import UnusableAudioError
from asd_core.features.views import find_cliff
from asd_core.model.branch import Branch, fuse
from asd_core.model.calibration import Calibration
from asd_core.model.model import TrainedModel
from asd_core.model.profile import HealthyProfile
from asd_core.verdict import events
from asd_core.verdict.setup_change import likely_changes

_FADES = "The recording fades in or out; otherwise as usual: was it edited, or the gain automatic?"
_LEAST_SHARED_BAND = 0.1
_BELOW_HEALTHY_DB = 8
_MASKED_DB = 25
_LOWEST_HOLE_HZ = 4000
_MOST_STRAYED_DB = 1
_LEAST_EXPLAINED = 0.15
"""An excuse must account for this share of the score's rise over the usual healthy one."""


@dataclass(frozen=True)
class Excuse:
    cause: Literal["set-up", "event"]
    text: str
    score_without: float
    stretch: Stretch | None = None


@dataclass(frozen=True)
class Judgement:
    window: Window
    """With the excuse, if there is one, undone; the features are of this."""
    branches: tuple[Branch, ...]
    """Those that the recording's channels and bandwidth allow."""
    features: tuple[Arrays, ...]
    views: Arrays
    bandwidth_hz: float | None
    """Where the recording has less than the model, how high it was judged."""
    score: float
    """Of the window as it was recorded."""
    unfiltered_because: str = ""
    excuse: Excuse | None = None
    at_rest: str = ""
    """Why the machine seems not to be running, if it does."""


def judge(model: TrainedModel, window: Window, quality: Quality) -> Judgement:
    with one_blas_thread():
        views = model.profile.describe(window.mono)
        judged = plain = _score(model, window, views, _shared_band(model, views, quality))
        if plain.score > model.check_threshold:
            judged = _excused(model, plain, quality)
    if judged.excuse and judged.excuse.score_without <= model.threshold:
        return judged
    return replace(judged, at_rest=_at_rest(model, plain))


def _score(
    model: TrainedModel, window: Window, views: Arrays, bandwidth_hz: float | None
) -> Judgement:
    branches = model.branches
    if objection := _objection(model, window):
        branches = tuple(branch for branch in branches if not branch.needs_all_channels)
    elif bandwidth_hz is not None and branches[0].filter is None:
        # A filter that has learned the whole band may do anything with part of it.
        branches = branches[:1]
    if not branches:
        raise UnusableAudioError(
            f"{objection}. Record with the microphones as they were for the healthy recordings, "
            "or train without the spatial filter."
        )
    features = []
    for branch in branches:
        is_profiled = branch.filter is None and isinstance(branch.detector, Bands)
        described: Arrays | None = views if is_profiled else branch.describe(window.samples)
        if described is not None and bandwidth_hz is not None:
            described = branch.detector.narrowed(described, bandwidth_hz)
        if described is None:
            raise UnusableAudioError(_too_narrow(model, bandwidth_hz or 0))
        features.append(described)
    scores = [b.detector.score(each) for b, each in zip(branches, features, strict=True)]
    calibration = model.calibration if branches == model.branches else model.fallback_calibration
    score = calibration.as_full_length(float(fuse(np.array(scores))), window.heard_s)
    if not np.isfinite(score):
        raise UnusableAudioError("The sound is too unusual to be measured. Check the recording.")
    score = _moved(score, calibration, model.calibration)
    return Judgement(window, branches, tuple(features), views, bandwidth_hz, score, objection)


def _objection(model: TrainedModel, window: Window) -> str:
    """Why a filter that combines microphones cannot take this window."""
    if len(window.samples) < len(model.intake.channels):
        return "Some of the model's microphones are missing"
    filters = (branch.filter for branch in model.branches if branch.filter)
    return max((each.objection(window.samples) for each in filters), default="")


def _moved(score: float, source: Calibration, target: Calibration) -> float:
    """The score that is as rare on another scale."""
    if source is target:
        return score
    tail = source.tail(score)
    return target.threshold(tail) + score - source.threshold(tail)


def _shared_band(model: TrainedModel, views: Arrays, quality: Quality) -> float | None:
    """How high the recording can be judged, if that is less than the healthy ones allow."""
    profile = model.profile
    hz, top = profile.frequencies["fine"], quality.rate / 2
    if quality.fidelity == "lossy":
        top = min(top, LOSSY_TOP_HZ, _first_hole_hz(profile, views))
    if cliff := find_cliff(views["fine"], hz):
        above = (hz > 1.1 * cliff) & (hz < profile.content_hz)
        # A loud new band of noise has an edge too, but nothing is missing above that one.
        lacking = profile.views["fine"][:, above].min(axis=0) - views["fine"][above]
        if not above.any() or np.median(lacking) > _BELOW_HEALTHY_DB:
            top = min(top, cliff)
    shared = profile.recipe.top_share * top
    if shared >= 0.97 * profile.content_hz:
        return None
    if shared < _LEAST_SHARED_BAND * profile.content_hz:
        raise UnusableAudioError(_too_narrow(model, shared))
    return shared


def _first_hole_hz(profile: HealthyProfile, views: Arrays) -> float:
    """A lossy encoder that is short of bits drops the faint bands between louder ones."""
    healthy = profile.views["steady"]
    is_faint = healthy.max() - np.median(healthy, axis=0) > _MASKED_DB
    is_missing = healthy.min(axis=0) - views["steady"] > _BELOW_HEALTHY_DB / 2
    hz = profile.frequencies["steady"]
    holes = hz[is_faint & is_missing & (hz > _LOWEST_HOLE_HZ)]
    # A recording that is quieter all over has no holes.
    is_quieter = np.median(np.median(healthy, axis=0) - views["steady"]) > _BELOW_HEALTHY_DB / 4
    return float(holes[0]) if len(holes) and not is_quieter else np.inf


def _too_narrow(model: TrainedModel, bandwidth_hz: float) -> str:
    return (
        f"The recording's bandwidth is only {bandwidth_hz / 1000:.1f} kHz, and the model needs "
        f"{model.profile.content_hz / 1000:.1f} kHz. Record at {model.intake.rate:,} Hz without "
        "lossy compression, or train on recordings like this one."
    )


def _excused(model: TrainedModel, plain: Judgement, quality: Quality) -> Judgement:
    """The simplest change that leaves a usual sound; failing that, the one that does best."""
    window, rate = plain.window, model.intake.rate
    top_hz = plain.bandwidth_hz or model.profile.content_hz
    enough = plain.score - _LEAST_EXPLAINED * (plain.score - model.calibration.centre)
    steady_gap_db = _steady_gap_db(model, plain)
    tried = []

    def attempt(changed: Window, excuse: Excuse) -> bool:
        again = _score(model, changed, model.profile.describe(changed.mono), plain.bandwidth_hz)
        # Turning the whole sound down hides loud knocks too, but is no likelier for that.
        strayed = _steady_gap_db(model, again) - steady_gap_db
        if again.score > enough or strayed > _MOST_STRAYED_DB:
            return False
        excuse = replace(excuse, score_without=again.score)
        tried.append((again.score, replace(again, score=plain.score, excuse=excuse)))
        return again.score <= model.check_threshold

    fixed = model.recipe.fixed_installation
    recoded = quality.fidelity != model.intake.fidelity
    for change in likely_changes(plain.views, model.profile, top_hz, fixed=fixed, recoded=recoded):
        changed = replace(window, samples=change.undo(window.samples, rate))
        if attempt(changed, Excuse("set-up", change.sentence(), 0)):
            return tried[-1][1]
    first, last = events.past_quiet_edges(window.mono, rate)
    if last - first < len(window.mono):
        heard_s = min(window.heard_s, (last - first) / rate)
        trimmed = Window(window.samples[:, first:last], window.start_s + first / rate, heard_s)
        if attempt(trimmed, Excuse("set-up", _FADES, 0)):
            return tried[-1][1]
    if stretch := events.lone_event(window.mono, plain.views, model.profile, top_hz):
        unwanted = np.zeros(len(window.mono), bool)
        unwanted[round(stretch[0] * rate) : round(stretch[1] * rate)] = True
        heard_s = max(window.heard_s - (stretch[1] - stretch[0]), limits.SHORTEST_CLIP_S)
        start_s, end_s = (window.start_s + seconds for seconds in stretch)
        text = (
            f"One brief sound at {start_s:.1f} s, such as a slam; otherwise as usual. "
            "Make a second recording to see whether it comes again."
        )
        changed = Window(cover(window.samples, unwanted, rate), window.start_s, heard_s)
        attempt(changed, Excuse("event", text, 0, (start_s, end_s)))
    return min(tried, key=lambda pair: pair[0])[1] if tried else plain


def _steady_gap_db(model: TrainedModel, judged: Judgement) -> float:
    return float(np.abs(model.profile.views["steady"] - judged.views["steady"]).mean(axis=1).min())


def _at_rest(model: TrainedModel, plain: Judgement) -> str:
    profile, views = model.profile, plain.views
    if events.is_mere_room(views, profile):
        shortfall = events.quieter_than_healthy_db(views, profile)
        return f"it is {shortfall:.0f} dB quieter than any healthy recording, and sounds different"
    if plain.window.heard_s < NEARLY_FULL * model.intake.window_s:
        return ""
    missing = events.missing_signature(views, profile, plain.bandwidth_hz or profile.content_hz)
    return f"the {missing} heard in every healthy recording are missing" if missing else ""
