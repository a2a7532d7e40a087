"""A machine that is not running. Stopping takes sound away, so the window must be quiet."""

import numpy as np

from asd_core.audio.windows import NEARLY_FULL
from asd_core.model.model import TrainedModel
from asd_core.model.profile import overall_db
from asd_core.verdict.evidence import AtRest
from asd_core.verdict.measure import Measurement
from asd_core.verdict.rules import RULES


def at_rest(model: TrainedModel, heard: Measurement) -> AtRest | None:
    profile, views, top_hz = model.profile, heard.views, heard.band.top_hz
    quieter_db = float(profile.overall_db.min() - overall_db(views))
    if quieter_db > RULES.far_quieter_db:
        # The machine with the gain turned down would have kept its shape.
        unlike_db = (views["steady"] - profile.views["steady"]).std(axis=1).min()
        # The further down it is, the less unlike it needs to be.
        if unlike_db * quieter_db > RULES.other_shape_db * RULES.far_quieter_db:
            return AtRest(quieter_db)
    is_full = heard.window.heard_s >= NEARLY_FULL * model.intake.window_s
    if not is_full or (views["steady"] - profile.loudest_steady_db).max() > 2 * RULES.stands_out_db:
        return None
    striking = (profile.least_crest_db > RULES.strokes_db) & (
        profile.frequencies["impacts"] <= top_hz
    )
    if striking.sum() >= 3 and np.median(profile.crest_db(views)[striking]) < RULES.mere_noise_db:
        # A loud leak drowns the strokes too.
        louder = profile.floor_db(views) - profile.floor_db(profile.views).max(axis=0)
        if np.median(louder[striking]) < RULES.least_change_db:
            return AtRest(quieter_db, "strokes")
    least = profile.least_tones_db
    places = np.flatnonzero(
        (least > RULES.machine_tone_db) & (profile.frequencies["tones"] <= top_hz)
    )
    if len(places) and quieter_db > RULES.stands_out_db:
        # No tone stands out anywhere: at another speed they would only have moved.
        is_heard = views["tones"][places[0] // 2 : 2 * places[-1]].max() > least[places].max() / 2
        return None if is_heard else AtRest(quieter_db, "tones")
    return None
