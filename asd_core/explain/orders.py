"""Order tracking without a tacho: resamples a sound evenly in shaft angle, so that a wandering
speed no longer smears its tones. An order is a frequency in multiples of the shaft's rate."""

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import map_coordinates, maximum_filter1d, median_filter

from asd_core.arrays import Array
from asd_core.audio.sound import Audio
from asd_core.explain.signals import POINTS_A_BIN, mean_spectrum, tone_power
from asd_core.explain.suspects import smoothed
from asd_core.features.spectra import frame_length, to_db
from asd_core.features.views import prominence

_FRAME_S = 0.25
_HOPS_A_FRAME = 4
_FOLLOWED_HZ = (40, 3000)
_STEP = 0.001
"""Of the logarithmic frequency grid, on which a change of speed is a shift."""
_MOST_STEPS_A_HOP = 15
_MEMORY = 0.9
_LEAST_TONE_DB = 6
_AROUND_A_TONE = 31 * POINTS_A_BIN
_CLEAREST_TONES = 4
_LEAST_SHARPENING_DB = 1.5


@dataclass(frozen=True)
class Tracked:
    audio: Audio
    """As it would sound at its mean speed throughout."""
    speeds: Array
    """Against the mean, at even steps from start to end."""

    def turned(self, shares: Array) -> Array:
        """The share of all turns that is done after each share of the time."""
        turns = np.concatenate([[0], np.cumsum(self.speeds[1:] + self.speeds[:-1])])
        return np.interp(shares, np.linspace(0, 1, len(turns)), turns / turns[-1])


def track(audio: Audio) -> Tracked:
    """The speed counts as steady unless following it sharpens the tones."""
    steady = Tracked(audio, np.ones(2))
    if audio.duration_s < 4 * _FRAME_S:
        return steady
    speeds = _follow(audio)
    followed = Tracked(audio, speeds / speeds.mean())
    shares = np.linspace(0, 1, len(audio.samples))
    moments = np.interp(shares, followed.turned(shares), shares)
    # A spline is faithful only well below half the rate.
    doubled = audio.resampled(2 * audio.rate).samples
    samples = map_coordinates(doubled, [moments * (len(doubled) - 2)], np.float32, mode="mirror")
    evened = Audio(samples, audio.rate)
    is_sharper = _sharpening_db(audio, evened) > _LEAST_SHARPENING_DB
    return Tracked(evened, followed.speeds) if is_sharper else steady


def _follow(audio: Audio) -> Array:
    """Each frame's tones are slid until they best match those of the frames before it."""
    size = frame_length(_FRAME_S, audio.rate)
    hz = np.fft.rfftfreq(POINTS_A_BIN * size, 1 / audio.rate)
    hz = hz[hz <= _FOLLOWED_HZ[1]]
    grid = np.exp(np.arange(np.log(_FOLLOWED_HZ[0]), np.log(hz[-1]), _STEP))
    padded = np.pad(audio.samples, size // 2)
    known, shifts = np.zeros(len(grid)), [0.0]
    for block in tone_power(padded, size=size, hop=size // _HOPS_A_FRAME):
        for levels in to_db(block[:, : len(hz)]):
            tones = np.maximum(prominence(levels, bins=_AROUND_A_TONE) - _LEAST_TONE_DB, 0)
            # High tones cover fewer steps of the grid than low ones, but tell the speed better.
            heard = np.interp(grid * np.exp(shifts[-1]), hz, tones, right=0) * np.sqrt(grid)
            fits = np.correlate(np.pad(heard, _MOST_STEPS_A_HOP), known, "valid")
            shifts.append(shifts[-1] + _STEP * _peak_offset(fits))
            heard = np.interp(grid * np.exp(shifts[-1]), hz, tones, right=0) * np.sqrt(grid)
            known = _MEMORY * known + heard
    return np.exp(smoothed(median_filter(shifts[1:], 3, mode="nearest"), 3))


def _peak_offset(values: Array) -> float:
    """From the middle, to a part of a step. Silence gives 0."""
    peak = 1 + int(np.argmax(values[1:-1]))
    before, at, after = values[peak - 1 : peak + 2]
    if at <= max(before, after):
        return 0.0 if at <= 0 else peak - len(values) // 2
    return float(peak - len(values) // 2 + (after - before) / (2 * (2 * at - before - after)))


def _sharpening_db(before: Audio, after: Audio) -> float:
    """How much further the clearest tones stand above the background."""
    heights = []
    for audio in (before, after):
        spectrum = mean_spectrum(audio, 1 / (2 * _FRAME_S)).between(*_FOLLOWED_HZ)
        tones = prominence(spectrum.values, bins=2 * _AROUND_A_TONE + 1)
        peaks = tones * (tones == maximum_filter1d(tones, _AROUND_A_TONE))
        heights.append(np.sort(peaks)[-_CLEAREST_TONES:].mean())
    return float(heights[1] - heights[0])
