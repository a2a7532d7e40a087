"""What several microphones have in common, frequency by frequency."""

from collections.abc import Sequence

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from asd_core.arrays import Array
from asd_core.batch.parallel import parallel_map
from asd_core.features.spectra import POWER_FLOOR, stft


def adjoint(matrices: Array) -> Array:
    return matrices.conj().swapaxes(-1, -2)


def covariances(windows: Sequence[Array], size: int) -> Array:
    """(windows, bins, channels, channels), from (channels, samples) windows."""

    def of_window(samples: Array) -> Array:
        spectra = np.ascontiguousarray(stft(samples, size=size, hop=size // 2).swapaxes(0, 1))
        return spectra @ adjoint(spectra) / spectra.shape[-1]

    return np.array(list(parallel_map(of_window, windows)), dtype=complex)


def loaded(matrices: Array, share: float) -> Array:
    """As if each microphone added noise of its own, at `share` of their mean power."""
    count = matrices.shape[-1]
    power = np.trace(matrices, axis1=-2, axis2=-1).real / count
    return matrices + (share * power + POWER_FLOOR)[..., None, None] * np.eye(count)


def steadiness(windows: Sequence[Array], size: int) -> float:
    """About 0 where the microphones move between windows, and up to 1 where they stay put.

    A room's echoes leave a fine ripple over frequency on the coherence between two microphones,
    which a move of some centimetres changes. This is the median correlation of that ripple between
    windows. Its smooth part is left out: that follows the microphones' spacing, wherever they are.
    """
    matrices = loaded(covariances(windows, size), 1e-4)
    level = np.sqrt(np.diagonal(matrices, axis1=-2, axis2=-1).real)
    first, second = np.triu_indices(level.shape[-1], 1)
    coherence = matrices[..., first, second] / (level[..., first] * level[..., second])
    smooth = sliding_window_view(coherence, 5, axis=1).mean(axis=-1)
    ripple = coherence[:, 2:-2] - smooth
    # Every frequency gets one vote, unless its ripple is tiny, as between copies of one signal.
    votes = (ripple / (np.abs(ripple) + 0.01)).reshape(len(windows), -1)
    votes /= np.sqrt(np.sum(np.abs(votes) ** 2 + 0.05, axis=1, keepdims=True))
    return float(np.median((votes @ adjoint(votes)).real[np.triu_indices(len(windows), 1)]))
