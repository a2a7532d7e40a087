"""Another gain, or a smooth change of frequency response, as a moved microphone gives."""

from dataclasses import replace

import numpy as np

from asd_core.arrays import Array
from asd_core.audio.sound import filtered
from asd_core.audio.windows import Window
from asd_core.model.model import TrainedModel
from asd_core.verdict.causes.levels import Levels, closeness, compare_levels, octaves
from asd_core.verdict.evidence import SetupChange
from asd_core.verdict.measure import Measurement
from asd_core.verdict.rules import RULES


def changed_response(model: TrainedModel, heard: Measurement) -> tuple[SetupChange, Window] | None:
    """It moves the background, the strokes and the tones alike, which a fault does not."""
    levels = compare_levels(heard.views, model, heard.band.top_hz)
    gain, tilt, colour = (_prior(levels.hz, levels.hz, kinds) for kinds in (1, 2, 3))
    levels, fault = levels.past_stray_noise(colour), _fault_prior(levels)
    # Each reading of the sound: how many kinds of change it has, and their covariance. Beside a
    # fault, only a gain is undone.
    readings = [(0, fault), (1, gain + fault), (1, gain), (2, tilt), (3, colour)]
    fits = [levels.fit(prior) for _, prior in readings]
    likelihoods = np.array([fit[0] for fit in fits])
    evidence = likelihoods - RULES.least_evidence
    # A tilt or a colour must beat the fault by as much, whether or not the gain has changed too.
    evidence[3:] -= max(likelihoods[:2]) - max(evidence[:2])
    best = int(evidence.argmax())
    kinds, grid_hz = readings[best][0], np.geomspace(levels.hz.min(), levels.hz.max(), 100)
    response_db = _prior(grid_hz, levels.hz, kinds) @ fits[best][1]
    at_levels_db = np.interp(levels.hz, grid_hz, response_db)
    bands_db = at_levels_db[levels.views == "steady"]
    gain_db = float(np.median(bands_db))
    is_gain = bands_db.min() * bands_db.max() > 0
    if kinds > 1 and (
        response_db.max() > RULES.most_boost_db
        or (bands_db.min() > -bands_db.max() / 3 and _may_be_noise(levels, colour))
    ):
        return None
    if np.sqrt(np.mean(at_levels_db**2)) < RULES.least_change_db or (
        is_gain and model.recipe.fixed_installation
    ):
        return None
    change = SetupChange(
        gain_db=gain_db * is_gain,
        tilt_db=float(np.polyfit(octaves(grid_hz), response_db, 1)[0]) * (kinds == 2),
        colour_db=float(np.ptp(bands_db)) * (kinds == 3),
    )

    def undoing(hz: Array) -> Array:
        return 10 ** (-np.interp(hz, grid_hz, response_db) / 20)

    samples = filtered(heard.window.samples, model.intake.rate, undoing)
    return change, replace(heard.window, samples=samples)


def _prior(hz: Array, other_hz: Array, kinds: int) -> Array:
    """The covariance of a response made of the first few of: a gain, a tilt, and any colour."""
    terms = (
        np.array(RULES.usual_gain_db**2),
        RULES.usual_tilt_db**2 * np.outer(octaves(hz), octaves(other_hz)),
        RULES.usual_colour_db**2 * closeness(hz, other_hz),
    )
    return sum(terms[:kinds], np.zeros((len(hz), len(other_hz))))


def _fault_prior(levels: Levels) -> Array:
    """The same for a fault, which moves each view in its own way, and each tone too."""
    by_view = (levels.views[:, None] == levels.views) * closeness(levels.hz, levels.hz)
    alone = np.select([levels.views == "fine", levels.views != "steady"], [16, 4])
    return RULES.usual_colour_db**2 * by_view + RULES.least_level_error_db**2 * np.diag(alone)


def _may_be_noise(levels: Levels, colour: Array) -> bool:
    """A new hiss lifts the bands as a response would. Only tones that rise too tell them apart."""
    is_band = levels.views != "fine"
    as_noise = levels.fit(colour * np.outer(is_band, is_band))[0]
    return levels.fit(colour)[0] - as_noise < RULES.least_evidence[-1]
