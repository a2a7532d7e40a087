"""Clipping, or a coarse encoding. Neither can be undone, but each adds only so much noise."""

import numpy as np

from asd_core.audio.quality import Quality
from asd_core.features.spectra import to_db
from asd_core.model.model import TrainedModel
from asd_core.verdict.causes.levels import compare_levels
from asd_core.verdict.evidence import Clipping, CoarseEncoding
from asd_core.verdict.measure import Measurement
from asd_core.verdict.rules import RULES


def distortion(
    model: TrainedModel, heard: Measurement, quality: Quality
) -> Clipping | CoarseEncoding | None:
    """Found only if all that stands clear of its noise is healthy sound, at some gain."""
    profile, sound = model.profile, heard.window.mono
    clipping = RULES.clipping_distortion * heard.window.clipped_share * np.abs(sound).max() ** 2
    coarse = max(2.0**-14 / 12, sound.var() * 10 ** (RULES.coarse_distortion_db / 10))
    coarse *= quality.fidelity == "coarse" != model.intake.fidelity
    if not clipping + coarse:
        return None
    levels = compare_levels(heard.views, profile, heard.band.top_hz)
    noise_db = to_db(np.array(clipping + coarse) / (profile.rate / 2)) + RULES.distortion_spread_db
    in_a_bin_db = to_db(profile.frequencies["fine"][0]) * (levels.views == "fine")
    is_clear = np.isin(levels.views, ("steady", "fine")) & (
        levels.level_db > noise_db + in_a_bin_db
    )
    clear = levels.only(is_clear | (levels.views == "whole") & ~is_clear.any())
    gain_db = RULES.usual_gain_db**2 * clear.fit(np.array(RULES.usual_gain_db**2))[1].sum()
    deviations = (clear.difference_db - gain_db) / np.sqrt(np.diag(clear.covariance))
    # Clipping flattens strokes and pulses. It never makes them stronger.
    peaks_db = [
        to_db(np.sum(10 ** (v["impacts"] / 10), axis=-1)) for v in (heard.views, profile.views)
    ]
    if (
        clear.misfit(gain_db) > RULES.most_left_unexplained * levels.misfit()
        or np.abs(deviations).max() > RULES.most_band_misfit
        or peaks_db[0] - gain_db > peaks_db[1].max() + RULES.stands_out_db
        or profile.envelope_excess_db(heard.views) > RULES.most_envelope_db
    ):
        return None
    return Clipping() if clipping > coarse else CoarseEncoding()
