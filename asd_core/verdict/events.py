"""Signs in a window of things other than a fault: one brief event, or a machine at rest."""

import numpy as np

from asd_core import limits
from asd_core.arrays import Array, Arrays, runs
from asd_core.audio.windows import Stretch
from asd_core.features.spectra import to_db
from asd_core.features.views import impact_power
from asd_core.model.profile import HealthyProfile, overall_db

LONGEST_EVENT_S = 1.2
_EVENT_DB = 6
_DIED_AWAY_DB = 3
_GAP_S = 0.05

_FAR_QUIETER_DB = 10
_OTHER_SHAPE_DB = 5
_STROKES_DB, _MERE_NOISE_DB = 14, 10.5
_MACHINE_TONE_DB = 8


def lone_event(
    samples: Array, views: Arrays, profile: HealthyProfile, top_hz: float
) -> Stretch | None:
    """The one stretch that is louder than anything healthy and than the rest of the window."""
    inside = profile.frequencies["impacts"] <= top_hz
    healthy = profile.views["impacts"][:, inside]
    usual_peaks = np.quantile(healthy, 0.75, axis=0)
    bands = np.flatnonzero(views["impacts"][inside] - usual_peaks > _EVENT_DB / 2)
    if not len(bands):
        return None
    power, step_s = impact_power(samples, profile.rate, profile.recipe)
    levels = to_db(power[bands])
    excess = (levels - usual_peaks[bands, None]).max(axis=0)
    peak = int(excess.argmax())
    # Its extent is judged where it stands out, against this window's own background.
    loudest = np.flatnonzero(levels[:, peak] - usual_peaks[bands] > excess[peak] - 10)
    raised = (levels[loudest] - np.median(levels[loudest], axis=1, keepdims=True)).mean(axis=0)
    gap = max(1, round(_GAP_S / step_s))
    sounding = np.convolve(raised, np.ones(gap) / gap, "same") > _DIED_AWAY_DB
    sounding[peak] = True
    first, last = next(run for run in runs(sounding) if run[0] <= peak < run[1])
    elsewhere = np.delete(excess, np.s_[max(0, first - gap) : last + gap])
    duration_s = len(excess) * step_s
    if (
        (last - first) * step_s > min(LONGEST_EVENT_S, 0.45 * duration_s)
        or not len(elsewhere)
        or excess[peak] - max(0, elsewhere.max()) < _EVENT_DB / 2
    ):
        return None
    return max(0, first * step_s - 0.01), min(
        len(samples) / profile.rate, (last + (last - first) / 4) * step_s + _GAP_S
    )


def past_quiet_edges(samples: Array, rate: int) -> tuple[int, int]:
    """The first and last sample once a fade or a muted moment at either end is cut off."""
    step = round(_GAP_S / 2 * rate)
    levels = to_db(samples[: len(samples) // step * step].reshape(-1, step).var(axis=1))
    sounding = np.flatnonzero(levels > np.median(levels) - _EVENT_DB)
    longest = min(LONGEST_EVENT_S / 2 * rate / step, len(levels) / 4)
    # A fade goes on for about as long again after it is within a few decibels.
    lead, tail = (
        2 * int(quiet) + 1 if 0 < quiet < longest else 0
        for quiet in (sounding[0], len(levels) - 1 - sounding[-1])
    )
    first, last = lead * step, len(samples) - tail * step
    return (first, last) if last - first >= limits.SHORTEST_CLIP_S * rate else (0, len(samples))


def quieter_than_healthy_db(views: Arrays, profile: HealthyProfile) -> float:
    """By how much the whole sound falls short of the quietest healthy window."""
    return float(profile.overall_db.min() - overall_db(views))


def is_mere_room(views: Arrays, profile: HealthyProfile) -> bool:
    """Far quieter, and unlike the machine with the gain turned down."""
    shortfall = quieter_than_healthy_db(views, profile)
    if shortfall < _FAR_QUIETER_DB:
        return False
    difference = views["steady"] - profile.views["steady"]
    unlike_db = float(difference.std(axis=1).min())
    return unlike_db > _OTHER_SHAPE_DB or shortfall > 2 * _FAR_QUIETER_DB


def missing_signature(views: Arrays, profile: HealthyProfile, top_hz: float) -> str:
    """What every healthy window has and this one wholly lacks: "strokes", "tones" or ""."""
    least_crest, least_tones = profile.least_crest_db, profile.least_tones_db
    striking = (least_crest > _STROKES_DB) & (profile.frequencies["impacts"] <= top_hz)
    if striking.sum() >= 3 and np.median(profile.crest_db(views)[striking]) < _MERE_NOISE_DB:
        # A loud leak drowns the strokes too.
        louder = profile.floor_db(views) - profile.floor_db(profile.views).max(axis=0)
        if np.median(louder[striking]) < 1:
            return "strokes"
    hz = profile.frequencies["tones"]
    places = np.flatnonzero((least_tones > _MACHINE_TONE_DB) & (hz <= top_hz))
    if len(places) and quieter_than_healthy_db(views, profile) > 1:
        # Looked for a little to each side, as the speed may differ.
        found = [views["tones"][int(p * 0.94) : int(p * 1.06) + 2].max() for p in places]
        if np.mean(np.array(found) < least_tones[places] / 2) > 0.8:
            return "tones"
    return ""
