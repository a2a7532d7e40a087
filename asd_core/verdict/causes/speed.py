"""A slightly different speed, for a detector or a sound in which it is not allowed for already."""

import math
from dataclasses import replace

import numpy as np
import scipy.fft

from asd_core.audio.sound import resample
from asd_core.audio.windows import Window
from asd_core.features.orders import STEP, less_local_mean
from asd_core.model.model import TrainedModel
from asd_core.verdict.evidence import SetupChange
from asd_core.verdict.measure import Measurement
from asd_core.verdict.rules import RULES


def changed_speed(model: TrainedModel, heard: Measurement) -> tuple[SetupChange, Window] | None:
    """On a log-frequency axis, a change of speed slides the whole pattern of peaks along."""
    if model.recipe.fixed_installation:
        return None
    hz, fine, healthy = model.profile.fine_beside_healthy(heard.views, heard.band.top_hz)
    step = STEP / 10
    grid = np.exp(np.arange(np.log(hz[24]), np.log(hz[-1]), step))
    ours, theirs = (less_local_mean(np.interp(grid, hz, each), 501) for each in (fine, healthy))
    most = int(RULES.most_speed / step)
    size = scipy.fft.next_fast_len(len(grid) + most, real=True)
    match = scipy.fft.irfft(scipy.fft.rfft(ours, size) * scipy.fft.rfft(theirs, size).conj(), size)
    match = np.roll(match, most)[: 2 * most + 1]
    match /= np.linalg.norm(ours) * np.linalg.norm(theirs) + 1e-9
    best = 1 + int(match[1:-1].argmax())
    before, peak, after = match[best - 1 : best + 2]
    if peak < max(RULES.least_speed_match + max(0, match[most]) / 2, before, after):
        return None
    speed = math.expm1((best - most + (before - after) / (2 * (before - 2 * peak + after))) * step)
    if abs(speed) < RULES.least_speed:
        return None
    rate = model.intake.rate
    samples = resample(heard.window.samples, rate / (1 + speed), rate)
    return SetupChange(speed=speed), replace(heard.window, samples=samples, rpm=None)
