"""Loudness from power spectra: ITU-R BS.1770's level, and Zwicker's pattern (DIN 45631)."""

from functools import cache

import numpy as np

from asd_core.arrays import Array

BARK = np.arange(1, 241) / 10
"""Where specific loudness is given."""

_THIRD_OCTAVES_HZ = 1000 * 2.0 ** (np.arange(-16, 12) / 3)
_FULL_SCALE_DB_SPL = 100

# The standard's tables. Equal-loudness corrections of the 11 lowest third octaves, by level:
_LEVEL_STEPS_DB = np.array([45, 55, 65, 71, 80, 90, 100, 120])
_LOW_CORRECTIONS_DB = np.array(
    [
        [-32, -24, -16, -10, -5, 0, -7, -3, 0, -2, 0],
        [-29, -22, -15, -10, -4, 0, -7, -2, 0, -2, 0],
        [-27, -19, -14, -9, -4, 0, -6, -2, 0, -2, 0],
        [-25, -17, -12, -9, -3, 0, -5, -2, 0, -2, 0],
        [-23, -16, -11, -7, -3, 0, -4, -1, 0, -1, 0],
        [-20, -14, -10, -6, -3, 0, -4, -1, 0, -1, 0],
        [-18, -12, -9, -6, -2, 0, -3, -1, 0, -1, 0],
        [-15, -10, -8, -4, -2, 0, -3, -1, 0, -1, 0],
    ]
)
# For each critical band:
_QUIET_DB = np.array([30, 18, 12, 8, 7, 6, 5, 4] + [3] * 12)
_EAR_LOSS_DB = np.array([0] * 10 + [-0.5, -1.6, -3.2, -5.4, -5.6, -4, -1.5, 2, 5, 12])
_WIDTH_DB = np.array(
    "-0.25 -0.6 -0.8 -0.8 -0.5 0 0.5 1.1 1.5 1.7 1.8 1.8 1.7 1.6 1.4 1.2 0.8 0.5 0 -0.5".split(),
    float,
)
_TOPS_DECIBARK = np.array(
    [9, 18, 28, 35, 44, 54, 66, 79, 92, 106, 123, 138, 152, 167, 181, 193, 206, 218, 227, 236, 240]
)
# The masking flank's steepness, in sone/Bark a Bark, above a specific loudness and by band.
_FLANKS = {
    0: [0.06, 0.05, 0.03, 0.02, 0.02, 0.02, 0.02, 0.02],
    0.035: [0.09, 0.08, 0.07, 0.06, 0.06, 0.06, 0.06, 0.05],
    0.1: [0.12, 0.11, 0.1, 0.08, 0.08, 0.08, 0.08, 0.08],
    0.15: [0.16, 0.15, 0.14, 0.12, 0.11, 0.11, 0.11, 0.11],
    0.22: [0.27, 0.21, 0.2, 0.18, 0.17, 0.17, 0.17, 0.17],
    0.3: [0.4, 0.33, 0.26, 0.24, 0.24, 0.22, 0.22, 0.22],
    0.42: [0.59, 0.53, 0.51, 0.5, 0.42, 0.42, 0.42, 0.42],
    0.82: [0.72, 0.67, 0.64, 0.63, 0.62, 0.62, 0.62, 0.62],
    1.36: [1.5, 1.2, 0.94, 0.86, 0.82, 0.82, 0.82, 0.82],
    2.13: [1.95, 1.45, 1.3, 1.15, 1.1, 1.1, 1.1, 1.1],
    3.1: [2.4, 1.7, 1.5, 1.35, 1.3, 1.3, 1.3, 1.3],
    4.4: [2.9, 2.3, 2.1, 1.9, 1.8, 1.7, 1.7, 1.7],
    6.1: [3.7, 3.0, 2.8, 2.35, 2.2, 2.2, 2.2, 2.2],
    9: [4.5, 3.8, 3.6, 3.2, 2.9, 2.7, 2.7, 2.7],
    11.5: [6.2, 5.4, 4.6, 4.0, 3.5, 3.2, 3.2, 3.2],
    15.1: [7.8, 6.7, 5.6, 4.9, 4.4, 3.9, 3.9, 3.9],
    18: [9.0, 7.5, 6.0, 5.1, 4.5, 4.5, 4.5, 4.5],
    21.5: [13.0, 8.2, 6.3, 5.5, 5.5, 5.5, 5.5, 5.5],
}


def k_weighting(hz: Array) -> Array:
    """BS.1770's power response, from its analogue form: a 4 dB shelf and a 38 Hz high-pass."""
    s, gain = 1j * hz / 1500, 10 ** (4 / 40)
    damping = np.sqrt(2 * gain) * s
    shelf = gain * (gain * s**2 + damping + 1) / (s**2 + damping + gain)
    return np.abs(shelf) ** 2 * (hz**2 / (hz**2 + 38**2)) ** 2


def integrated_lufs(weighted_power: Array, *, hop_s: float) -> float:
    """Of K-weighted frame powers, leaving out 400 ms blocks that are 10 dB below the mean."""
    length = min(len(weighted_power), round(0.4 / hop_s))
    blocks = np.convolve(weighted_power, np.ones(length) / length, "valid")
    return float(10 * np.log10(blocks[blocks >= blocks.mean() / 10].mean() + 1e-30) - 0.691)


def third_octave_filters(hz: Array) -> Array:
    """(28, bins): the power responses of fourth-order Butterworth bands, 25 Hz to 12.5 kHz."""
    ratio = np.maximum(hz, 1) / _THIRD_OCTAVES_HZ[:, None]
    detuning = (ratio - 1 / ratio) / (2 ** (1 / 6) - 2 ** (-1 / 6))
    response = 1 / (1 + detuning**8)
    # Denormal products would slow the matrix product many times over.
    return np.where(response > 1e-12, response, 0)


def specific_loudness(third_octave_power: Array) -> Array:
    """(240, frames) in sone/Bark, from (28, frames) mean squares; full scale is 100 dB SPL."""
    core = _core_loudness(third_octave_power.astype(float) * 10 ** (_FULL_SCALE_DB_SPL / 10))
    pattern = np.zeros((len(BARK), core.shape[1]))
    pattern[: _TOPS_DECIBARK[0]] = core[0]
    loudness, barks_to_zero = _flank_curves()
    for band in range(1, len(_TOPS_DECIBARK)):
        start, end = _TOPS_DECIBARK[band - 1 : band + 1]
        curve = barks_to_zero[min(band - 1, len(barks_to_zero) - 1)]
        left = np.interp(pattern[start - 1], loudness, curve) - BARK[: end - start, None]
        flank = np.interp(left, curve, loudness)
        pattern[start:end] = np.maximum(flank, core[band]) if band < len(core) else flank
    return pattern


def _core_loudness(intensity: Array) -> Array:
    """(20, frames): each critical band's own loudness, before it masks those above."""
    low = intensity[: _LOW_CORRECTIONS_DB.shape[1]]
    limits = 10 ** ((_LEVEL_STEPS_DB[:, None] - _LOW_CORRECTIONS_DB)[:-1, :, None] / 10)
    step = (low > limits).sum(axis=0)
    corrected = low * np.take_along_axis(10 ** (_LOW_CORRECTIONS_DB.T / 10), step, axis=1)
    bands = np.vstack([np.add.reduceat(corrected, [0, 6, 9]), intensity[len(low) :]])
    above_quiet = bands / 10 ** ((_EAR_LOSS_DB + _WIDTH_DB + _QUIET_DB)[:, None] / 10)
    scale = 0.0635 * 10 ** (0.025 * _QUIET_DB[:, None])
    core = scale * np.maximum(np.sqrt(np.sqrt(0.75 + 0.25 * above_quiet)) - 1, 0)
    core[0] *= np.minimum(0.4 + 0.32 * core[0] ** 0.2, 1)
    return core


@cache
def _flank_curves() -> tuple[Array, Array]:
    """How many Bark a flank needs to fall from each loudness to nothing, for each band.

    Following a flank is then a look-up on this curve, for all frames at once.
    """
    loudness = np.array([*_FLANKS, 1000.0])
    widths = np.diff(loudness) / np.array(list(_FLANKS.values())).T
    return loudness, np.pad(widths.cumsum(axis=1), ((0, 0), (1, 0)))
