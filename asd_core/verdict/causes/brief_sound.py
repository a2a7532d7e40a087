"""One brief sound, such as a slam."""

from dataclasses import replace

import numpy as np

from asd_core.arrays import runs
from asd_core.audio.patch import cover
from asd_core.audio.windows import Window
from asd_core.features.spectra import to_db
from asd_core.features.views import impact_power
from asd_core.model.model import TrainedModel
from asd_core.verdict.evidence import BriefSound
from asd_core.verdict.measure import Measurement
from asd_core.verdict.rules import RULES


def brief_sound(model: TrainedModel, heard: Measurement) -> tuple[BriefSound, Window] | None:
    """The one stretch that is louder than anything healthy, and than the rest of the window."""
    profile, window, rate = model.profile, heard.window, model.intake.rate
    above = heard.views["impacts"] - profile.usual_peaks_db
    bands = (above > RULES.stands_out_db) & (profile.frequencies["impacts"] <= heard.band.top_hz)
    if not bands.any():
        return None
    power, step_s = impact_power(window.mono, rate, profile.recipe)
    over_healthy = to_db(power[bands]) - profile.usual_peaks_db[bands, None]
    excess = over_healthy.max(axis=0)
    peak = int(excess.argmax())
    # Its extent is judged where it stands out, against this window's own background.
    loudest = over_healthy[over_healthy[:, peak] > excess[peak] - 10]
    raised = (loudest - np.median(loudest, axis=1, keepdims=True)).mean(axis=0)
    gap = max(1, round(RULES.moment_s / step_s))
    sounding = np.convolve(raised, np.ones(gap) / gap, "same") > RULES.stands_out_db
    sounding[peak] = True
    first, last = next(run for run in runs(sounding) if run[0] <= peak < run[1])
    elsewhere = np.delete(excess, np.s_[max(0, first - gap) : last + gap])
    if (last - first) * step_s > min(RULES.longest_brief_s, 0.45 * len(window.mono) / rate) or (
        excess[peak] - elsewhere.max(initial=0) < RULES.stands_out_db
    ):
        return None
    start_s = max(0, first * step_s - RULES.moment_s / 5)
    end_s = min(len(window.mono) / rate, (last + (last - first) / 4) * step_s + RULES.moment_s)
    unwanted = np.zeros(len(window.mono), bool)
    unwanted[round(start_s * rate) : round(end_s * rate)] = True
    covered = replace(window, samples=cover(window.samples, unwanted, rate))
    rest = np.delete(power, np.s_[first:last], axis=1).mean(axis=1).sum()
    level_db = float(to_db(power[bands, first:last].sum(axis=0).max() / rest))
    return BriefSound(window.start_s + start_s, window.start_s + end_s, level_db), covered
