"""Covers stretches of a window with its own other sound, so that times stay as they were."""

import numpy as np

from asd_core.arrays import Array, runs

_FADE_S = 0.008


def cover(samples: Array, unwanted: Array, rate: int) -> Array:
    """(..., n) samples, with those where `unwanted` is true replaced and cross-faded."""
    fade = round(_FADE_S * rate)
    first, last = max(runs(~unwanted), key=lambda run: run[1] - run[0])
    donor = samples[..., first:last]
    fade = min(fade, donor.shape[-1] // 4)
    covered = samples.copy()
    taken = 0
    for start, end in runs(unwanted):
        while start < end:
            room = donor.shape[-1] - 2 * fade
            length = min(end - start, room)
            taken = taken if taken + length <= room else 0
            piece = donor[..., taken : taken + length + 2 * fade]
            _blend(covered, piece, start - fade, fade)
            start, taken = start + length, taken + length
    return covered


def _blend(into: Array, piece: Array, start: int, fade: int) -> None:
    """Equal-power fades, since the two sounds are unrelated."""
    position = np.arange(piece.shape[-1])
    ramp = np.minimum(1, (np.minimum(position, position[::-1]) + 1) / (fade + 1))
    inside = slice(max(0, -start), min(len(ramp), into.shape[-1] - start))
    target = into[..., start + inside.start : start + inside.stop]
    angle = (ramp[inside] * np.pi / 2).astype(np.float32)
    target[:] = target * np.cos(angle) + piece[..., inside] * np.sin(angle)
