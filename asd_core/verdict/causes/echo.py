"""One new echo, as from a wall that the microphone has come near."""

import math
from dataclasses import replace

import numpy as np
import scipy.fft

from asd_core.arrays import Array
from asd_core.audio.sound import filtered
from asd_core.audio.windows import Window
from asd_core.features.orders import less_local_mean
from asd_core.model.model import TrainedModel
from asd_core.verdict.evidence import SetupChange
from asd_core.verdict.measure import Measurement
from asd_core.verdict.rules import RULES


def new_echo(model: TrainedModel, heard: Measurement) -> tuple[SetupChange, Window] | None:
    """An echo ripples the spectrum evenly, which is one peak in the difference's cepstrum."""
    hz, fine, healthy = model.profile.fine_beside_healthy(heard.views, heard.band.top_hz)
    size = scipy.fft.next_fast_len(16 * len(hz), real=True)
    ripple = np.append(0, less_local_mean(fine - healthy, len(hz) // 4 | 1))
    cepstrum = 2 * scipy.fft.rfft(ripple, size).real / len(hz) * math.log(10) / 20
    delays = np.arange(len(cepstrum)) / (size * hz[0])
    inside = (delays >= RULES.echo_s[0]) & (delays <= RULES.echo_s[1])
    cepstrum, delays = cepstrum[inside], delays[inside]
    delay_s = float(delays[cepstrum.argmax()])
    # The analysis window overlaps its own echo only in part: the Hann window's autocorrelation.
    lag = delay_s * hz[0]
    overlap = (1 - lag) * (2 + np.cos(2 * np.pi * lag)) / 3 + np.sin(2 * np.pi * lag) / (2 * np.pi)
    gain = float(cepstrum.max() / overlap)
    is_clear = cepstrum.max() > RULES.least_echo_clarity * cepstrum.std()
    if not (is_clear and RULES.echo_gain[0] <= gain <= RULES.echo_gain[1]):
        return None

    def undoing(hz: Array) -> Array:
        return 1 / (1 + gain * np.exp(-2j * np.pi * delay_s * hz))

    samples = filtered(heard.window.samples, model.intake.rate, undoing)
    return SetupChange(echo_s=delay_s, echo_gain=gain), replace(heard.window, samples=samples)
