"""Clipping, or a coarse encoding. Neither can be undone, but each adds only so much noise."""

import numpy as np

from asd_core.arrays import Array, Arrays
from asd_core.audio.quality import Quality
from asd_core.features.spectra import to_db
from asd_core.model.model import TrainedModel
from asd_core.verdict.causes.levels import compare_levels
from asd_core.verdict.evidence import Clipping, CoarseEncoding
from asd_core.verdict.measure import Measurement
from asd_core.verdict.rules import RULES

_EIGHT_BIT_POWER = 2.0**-14 / 12


def distortion(
    model: TrainedModel, heard: Measurement, quality: Quality
) -> Clipping | CoarseEncoding | None:
    """Found only if all that stands clear of its noise is healthy sound, at some gain."""
    profile, sound = model.profile, heard.window.mono
    clipping = RULES.clipping_distortion * heard.window.clipped_share * np.abs(sound).max() ** 2
    coarse = sound.var() * 10 ** (RULES.coarse_distortion_db / 10)
    coarse += _EIGHT_BIT_POWER * quality.encoding.lower().endswith(("u8", "s8"))
    # An encoder with bits to spare leaves no holes, and adds too little noise to matter.
    is_short_of_bits = quality.fidelity == "lossy" and heard.band.highs_missing
    coarse *= (
        quality.fidelity == "coarse" or is_short_of_bits
    ) and quality.fidelity != model.intake.fidelity
    if not clipping + coarse:
        return None
    levels = compare_levels(heard.views, model, heard.band.top_hz)
    peaks_db, healthy_peaks_db = (_peaks_db(views) for views in (heard.views, profile.views))
    # Each view gives power in its own width of band. The loudest moments are distorted most.
    share = (clipping + coarse) / sound.var() * 10 ** (RULES.distortion_spread_db / 10)
    density_db = to_db(share * sound.var() / (profile.rate / 2))
    noise_db = np.select(
        [levels.views == "fine", levels.views == "impacts"],
        [density_db + to_db(profile.frequencies["fine"][0]), peaks_db + to_db(share)],
        density_db,
    )
    is_clear = (levels.level_db > noise_db) & (levels.views != "whole")
    steady = levels.only(is_clear & (levels.views != "impacts"))
    gain_db = RULES.usual_gain_db**2 * steady.fit(np.array(RULES.usual_gain_db**2))[1].sum()
    are_cut = clipping > coarse and peaks_db - gain_db < healthy_peaks_db.min()
    clear = steady if are_cut else levels.only(is_clear)
    deviations = (clear.difference_db - gain_db) / np.sqrt(np.diag(clear.covariance))
    hidden_db = np.abs(levels.difference_db - gain_db)[~is_clear].max(initial=0)
    is_shown = are_cut or max(hidden_db, abs(gain_db)) > RULES.stands_out_db
    # Distortion flattens strokes and pulses. It never makes them stronger.
    if (
        not is_shown
        or clear.misfit(gain_db) > RULES.most_misfit
        or np.abs(deviations).max(initial=0) > RULES.most_band_misfit
        or peaks_db - gain_db > healthy_peaks_db.max() + RULES.stands_out_db
        or profile.envelope_excess_db(heard.views) > RULES.most_envelope_db
    ):
        return None
    return Clipping() if clipping > coarse else CoarseEncoding()


def _peaks_db(views: Arrays) -> Array:
    """The power a bin of the loudest moments."""
    return to_db(np.mean(10 ** (views["impacts"] / 10), axis=-1))
