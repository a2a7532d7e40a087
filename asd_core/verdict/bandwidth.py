"""How high a recording can be judged."""

from dataclasses import dataclass

import numpy as np

from asd_core.arrays import Arrays
from asd_core.audio.quality import LOSSY_TOP_HZ, Quality
from asd_core.errors import UnusableAudioError
from asd_core.features.views import find_cliff
from asd_core.model.model import TrainedModel
from asd_core.model.profile import HealthyProfile
from asd_core.verdict.rules import RULES


@dataclass(frozen=True)
class SharedBand:
    top_hz: float
    is_narrow: bool = False
    """It ends lower than the healthy recordings do."""
    highs_missing: bool = False
    """And lower than its file's format explains."""


def shared_band(model: TrainedModel, views: Arrays, quality: Quality) -> SharedBand:
    profile, is_lossy = model.profile, quality.fidelity == "lossy"
    by_format = min(quality.rate / 2, LOSSY_TOP_HZ if is_lossy else np.inf)
    by_sound = min(
        _cut_off_hz(profile, views), _first_hole_hz(profile, views) if is_lossy else np.inf
    )
    top_hz = profile.recipe.top_share * min(by_format, by_sound)
    if top_hz >= 0.97 * profile.content_hz:
        return SharedBand(profile.content_hz)
    if top_hz < RULES.least_shared_band * profile.content_hz:
        raise too_narrow(model, top_hz)
    return SharedBand(top_hz, True, by_sound < profile.recipe.top_share * by_format)


def too_narrow(model: TrainedModel, bandwidth_hz: float) -> UnusableAudioError:
    return UnusableAudioError(
        f"The recording's bandwidth is only {bandwidth_hz / 1000:.1f} kHz, and the model needs "
        f"{model.profile.content_hz / 1000:.1f} kHz. Record at {model.intake.rate:,} Hz without "
        "lossy compression, or train on recordings like this one."
    )


def _cut_off_hz(profile: HealthyProfile, views: Arrays) -> float:
    """Where the sound falls away as only a resampler or an encoder makes it."""
    hz = profile.frequencies["fine"]
    cliff = find_cliff(views["fine"], hz) or np.inf
    above = (hz > 1.1 * cliff) & (hz < profile.content_hz)
    if not above.any():
        return cliff
    lacking = np.median(profile.median_fine_db[above] - views["fine"][above])
    # A faint sound cannot fall far before it meets the rounding noise of 16 bits.
    rounding_db = 10 * np.log10(2.0**-30 / 4 * 2 * hz[0] / profile.rate)
    is_empty = np.median(views["fine"][above]) < rounding_db + RULES.stands_out_db
    return (
        cliff if lacking > (RULES.far_quieter_db if is_empty else RULES.recorder_cut_db) else np.inf
    )


def _first_hole_hz(profile: HealthyProfile, views: Arrays) -> float:
    """A lossy encoder that is short of bits drops the faint bands between louder ones."""
    healthy, hz = profile.views["steady"], profile.frequencies["steady"]
    usual = np.median(healthy, axis=0)
    gain_db = np.median(views["steady"] - usual)
    is_faint = usual.max() - usual > -RULES.coarse_distortion_db
    is_missing = healthy.min(axis=0) + min(gain_db, 0) - views["steady"] > RULES.codec_hole_db
    holes = hz[is_faint & is_missing & (hz > LOSSY_TOP_HZ / 4)]
    return float(holes[0]) if len(holes) else np.inf
