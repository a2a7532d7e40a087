"""How close a filter's output is to the sound that it should have found."""

import numpy as np

from asd_core.arrays import Array

_TINY = 1e-20


def si_sdr(estimate: Array, target: Array) -> Array:
    """Scale-invariant signal-to-distortion ratio in dB (Le Roux et al., 2019), on the last axis."""
    estimate, target = estimate.astype(float), target.astype(float)
    energy = np.vecdot(target, target) + _TINY
    scale = np.vecdot(estimate, target) / energy
    error = estimate - scale[..., None] * target
    return 10 * np.log10(scale**2 * energy / (np.vecdot(error, error) + _TINY) + _TINY)


def rms(samples: Array) -> float:
    return float(np.sqrt(np.mean(np.square(samples)) + _TINY))
