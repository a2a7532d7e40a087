"""Beating between neighbouring spectral peaks, after Vassilakis and Plomp and Levelt."""

import numpy as np

from asd_core.arrays import Array

_REACH_BINS = 20
_NEIGHBOURS = 12
"""Peaks further apart than this add next to nothing."""


def spectral_peaks(spectra: Array, prominence: Array | float) -> tuple[Array, Array]:
    """The row and bin of every peak of (rows, bins) that stands out by `prominence`, in order.

    As `scipy.signal.find_peaks` gives them, which takes half a second to import.
    """
    padded = np.zeros((len(spectra), spectra.shape[1] + 1), spectra.dtype)
    np.divide(spectra, prominence, out=padded[:, :-1])
    levels, inner = padded.ravel(), padded.ravel()[1:-1]
    places = 1 + np.flatnonzero((inner >= 1) & (inner > levels[:-2]) & (inner >= levels[2:]))
    for side in (-1, 1):
        places = places[_falls_by_one(levels, places, side)]
    rows, bins = np.divmod(places, padded.shape[1])
    return rows, bins


def _falls_by_one(levels: Array, peaks: Array, side: int) -> Array:
    """For each peak: whether the level to that side falls so far before it passes the peak's."""
    falls, undecided = np.zeros(len(peaks), bool), np.arange(len(peaks))
    for distance in range(1, _REACH_BINS + 1):
        places = peaks[undecided]
        fall = levels[places] - levels.take(places + side * distance, mode="clip")
        falls[undecided] = fall >= 1
        undecided = undecided[np.flatnonzero((fall >= 0) & (fall < 1))]
        if not len(undecided):
            break
    return falls


def peak_roughness(magnitudes: Array, hz: Array) -> Array:
    """One value for each row of (frames, bins): the sum over its pairs of peaks.

    A pair adds (a b)^0.1 × (2 max(a, b) / (a + b))^3.11 / 2 × (e^(−3.51 x) − e^(−5.75 x)),
    where x is its distance in Hz times 0.24 / (0.0207 × the lower frequency + 18.96).
    """
    frames, bins = spectral_peaks(magnitudes, 0.01 * float(magnitudes.max()) + 1e-30)
    level, frequency = magnitudes[frames, bins], hz[bins].astype(np.float32)
    weight, per_hz = level**0.1, 0.24 / (0.0207 * frequency + 18.96)
    owner = frames.astype(np.int32)
    total = np.zeros(len(level), np.float32)
    for gap in range(1, min(_NEIGHBOURS + 1, len(level))):
        low, high = slice(None, -gap), slice(gap, None)
        # A pair from two frames gets the distance 0, at which nothing beats.
        x = (frequency[high] - frequency[low]) * per_hz[low] * (owner[low] == owner[high])
        np.minimum(x, 8, out=x)
        balance = 3.11 * np.log(
            2 * np.maximum(level[low], level[high]) / (level[low] + level[high])
        )
        total[low] += weight[high] * (np.exp(balance - 3.51 * x) - np.exp(balance - 5.75 * x))
    return np.bincount(frames, total * weight / 2, len(magnitudes))
