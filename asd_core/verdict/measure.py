"""From one window to numbers: its views, its speed and its score. No threshold plays a part."""

from dataclasses import dataclass

import numpy as np

from asd_core.arrays import Arrays
from asd_core.audio.quality import Quality
from asd_core.audio.windows import Window
from asd_core.errors import UnusableAudioError
from asd_core.model.branch import Branch, fuse
from asd_core.model.model import TrainedModel
from asd_core.verdict.bandwidth import SharedBand, shared_band, too_narrow


@dataclass(frozen=True)
class Measurement:
    window: Window
    views: Arrays
    band: SharedBand
    branches: tuple[Branch, ...]
    """Those that the recording's channels and bandwidth allow."""
    features: tuple[Arrays, ...]
    score: float
    unfiltered_because: str = ""


def measure(model: TrainedModel, window: Window, quality: Quality) -> Measurement:
    views = model.profile.describe(window.mono)
    return _scored(model, window, views, shared_band(model, views, quality))


def measure_again(model: TrainedModel, before: Measurement, changed: Window) -> Measurement:
    return _scored(model, changed, model.profile.describe(changed.mono), before.band)


def _scored(model: TrainedModel, window: Window, views: Arrays, band: SharedBand) -> Measurement:
    branches, objection = model.branches, _objection(model, window)
    if objection:
        branches = tuple(branch for branch in branches if not branch.needs_all_channels)
    elif band.is_narrow and branches[0].filter is None:
        # A filter that has learned the whole band may do anything with part of it.
        branches = branches[:1]
    if not branches:
        raise UnusableAudioError(
            f"{objection}. Record with the microphones as they were for the healthy recordings, "
            "or train without the spatial filter."
        )
    features = tuple(_features(model, branch, window, views, band) for branch in branches)
    scores = [b.detector.score(each) for b, each in zip(branches, features, strict=True)]
    score = float(fuse(np.array(scores)))
    if not np.isfinite(score):
        raise UnusableAudioError("The sound is too unusual to be measured. Check the recording.")
    score = model.on_own_scale(score, window.heard_s, len(branches))
    return Measurement(window, views, band, branches, features, score, objection)


def _features(
    model: TrainedModel, branch: Branch, window: Window, views: Arrays, band: SharedBand
) -> Arrays:
    detector = branch.detector
    at_hand = None if branch.filter else detector.from_views(views, model.profile.recipe)
    features = at_hand or branch.describe(window.samples)
    if window.rpm:
        features = detector.at_speed(features, window.rpm)
    narrowed = detector.narrowed(features, band.top_hz) if band.is_narrow else features
    if narrowed is None:
        raise too_narrow(model, band.top_hz)
    return narrowed


def _objection(model: TrainedModel, window: Window) -> str:
    """Why a filter that combines microphones cannot take this window."""
    if len(window.samples) < len(model.intake.channels):
        return "Some of the model's microphones are missing"
    filters = (branch.filter for branch in model.branches if branch.filter)
    return max((each.objection(window.samples) for each in filters), default="")
