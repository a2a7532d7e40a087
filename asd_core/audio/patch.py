"""Covers stretches of a window with its own other sound, so that times stay as they were."""

import numpy as np
import scipy.fft

from asd_core.arrays import Array, runs

_FADE_S = 0.03
_MOST_ALIGNED = 30


def cover(samples: Array, unwanted: Array, rate: int) -> Array:
    """(channels, n) samples, with those where `unwanted` is true replaced and cross-faded."""
    first, last = max(runs(~unwanted), key=lambda run: run[1] - run[0])
    donor = samples[:, first:last]
    fade = min(round(_FADE_S * rate), donor.shape[1] // 8)
    longest = max(1, donor.shape[1] * 3 // 4 - 2 * fade)
    covered = np.pad(np.where(unwanted, 0, samples), [(0, 0), (fade, fade)])
    pieces = [
        (at, min(end, at + longest))
        for start, end in runs(unwanted)
        for at in range(start, end, longest)
    ]
    for number, (start, end) in enumerate(pieces):
        target = covered[:, start : end + 2 * fade]
        room = donor.shape[1] - target.shape[1] + 1
        at = _best_fit(target[0], donor[0]) if number < _MOST_ALIGNED else start % room
        _blend(target, donor[:, at : at + target.shape[1]], fade)
    covered = covered[:, fade : covered.shape[1] - fade]
    return covered - covered.mean(axis=1, keepdims=True)


def _best_fit(target: Array, donor: Array) -> int:
    """Where the donor runs in step with the sound around the gap: a jump would smear tones."""
    size = scipy.fft.next_fast_len(len(donor), real=True)
    match = scipy.fft.irfft(scipy.fft.rfft(donor, size) * scipy.fft.rfft(target, size).conj(), size)
    energy = np.cumsum(np.square(donor, dtype=float))
    energy = energy[len(target) - 1 :] - np.append(0, energy[: -len(target)])
    return int(np.argmax(match[: len(energy)] / np.sqrt(energy + 1e-30)))


def _blend(target: Array, piece: Array, fade: int) -> None:
    """Fades that keep the level steady, however alike the two sounds are."""
    position = np.arange(piece.shape[1])
    ramp = np.minimum(1, (np.minimum(position, position[::-1]) + 1) / (fade + 1))
    new = np.sin(ramp * np.pi / 2) ** 2
    ours, theirs = target[0, new < 1], piece[0, new < 1]
    alike = max(0, ours @ theirs / (np.linalg.norm(ours) * np.linalg.norm(theirs) + 1e-30))
    level = np.sqrt(new**2 + (1 - new) ** 2 + 2 * alike * new * (1 - new))
    target[:] = (target * (1 - new) + piece * new) / level
