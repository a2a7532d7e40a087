"""Removes a recording's offset, also one that settles after the recorder is switched on."""

import numpy as np

from asd_core.arrays import Array

_BLOCK_S = 0.02
_TIME_CONSTANTS_S = np.geomspace(0.02, 30, 300)
_LEAST_EXPLAINED = 0.8


def without_offset(samples: Array, rate: int) -> Array:
    """Changes (channels, n) samples in place."""
    block = round(_BLOCK_S * rate)
    count = samples.shape[1] // block
    for row in samples:
        means = row[: count * block].reshape(count, block) @ np.full(block, 1 / block, row.dtype)
        means = means - means.mean(dtype=float)
        # A settling offset hardly changes from one block to the next, where sound does.
        if np.diff(means).var() >= means.var():
            continue
        decays = np.exp(-np.arange(count) * block / rate / _TIME_CONSTANTS_S[:, None])
        decays -= decays.mean(axis=1, keepdims=True)
        sizes = decays @ means / np.square(decays).sum(axis=1)
        explained = sizes * (decays @ means)
        if explained.max() > _LEAST_EXPLAINED * (means @ means):
            best = explained.argmax()
            decay = np.exp(-np.arange(len(row)) / rate / _TIME_CONSTANTS_S[best])
            row -= sizes[best] * decay / decay[:block].mean()
    samples -= samples.mean(axis=1, keepdims=True)
    return samples
