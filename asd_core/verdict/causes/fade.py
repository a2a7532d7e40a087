"""A fade, or a muted moment, at either end of a window."""

from dataclasses import replace

import numpy as np

from asd_core import limits
from asd_core.audio.windows import Window
from asd_core.features.spectra import to_db
from asd_core.model.model import TrainedModel
from asd_core.verdict.evidence import Fade
from asd_core.verdict.measure import Measurement
from asd_core.verdict.rules import RULES


def faded_ends(model: TrainedModel, heard: Measurement) -> tuple[Fade, Window] | None:
    """An end that is quieter than even the quiet moments of the rest."""
    window, rate = heard.window, model.intake.rate
    step, count = round(RULES.moment_s / 2 * rate), len(window.mono)
    levels = to_db(window.mono[: count // step * step].reshape(-1, step).var(axis=1))
    longest = int(min(RULES.longest_brief_s / 2 * rate / step, len(levels) / 4))
    quiet_db = np.quantile(levels[longest:-longest], 0.1) - 2 * RULES.stands_out_db
    sounding = np.flatnonzero(levels > quiet_db)
    # A fade goes on for about as long again after it is within a few decibels.
    lead, tail = (
        (2 * int(quiet) + 1) * step if 0 < quiet < longest else 0
        for quiet in (sounding[0], len(levels) - 1 - sounding[-1])
    )
    heard_s = min(window.heard_s, (count - lead - tail) / rate)
    if not (lead or tail) or heard_s < limits.SHORTEST_CLIP_S:
        return None
    samples, start_s = window.samples[:, lead : count - tail], window.start_s + lead / rate
    return Fade(), replace(window, samples=samples, start_s=start_s, heard_s=heard_s)
