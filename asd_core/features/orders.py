"""Spectra on a logarithmic frequency axis, along which a change of speed is a shift."""

import numpy as np

from asd_core.arrays import Array
from asd_core.features.spectra import frame_length, power_spectrogram, to_db

STEP = 0.004
"""From one value of a logarithmic axis to the next, as the log of their ratio."""
ENVELOPE_HZ = np.exp(np.arange(np.log(2), np.log(300), STEP))
TONES_HZ = np.exp(np.arange(np.log(30), np.log(4000), STEP))
_ENVELOPE_RATE = 800
_SEGMENT_S = 2.56
_WANDER_STEPS = 3


def envelope_spectrum(samples: Array, rate: int) -> Array:
    """How deeply mono sound swells and fades at each of ENVELOPE_HZ, in dB a hertz.

    The envelope is of the amplitude, not the power, so that one bump does not drown the rest.
    It is divided by its mean, so the gain plays no part.
    """
    block = max(4, round(rate / _ENVELOPE_RATE))
    blocks = samples[: len(samples) // block * block].reshape(-1, block)
    # The deviation within a block leaves out hum that is slower than the block.
    centred = blocks - (blocks @ np.full(block, 1 / block, blocks.dtype))[:, None]
    envelope = np.sqrt(np.einsum("ij,ij->i", centred, centred))
    envelope = envelope / (envelope.mean() + 1e-30) - 1
    size = min(frame_length(_SEGMENT_S, round(rate / block)), len(envelope) // 8 * 2)
    # A mean of decibels, so that what happens in one segment alone counts for little.
    levels = to_db(power_spectrogram(envelope, size=size, hop=size // 4), floor=1e-12).mean(axis=1)
    spacing_hz = rate / block / size
    density = on_log_axis(10 ** (levels / 10) / spacing_hz, spacing_hz, ENVELOPE_HZ)
    return to_db(np.maximum(density, 0), floor=1e-8).astype(np.float32)


def envelope_excess_db(envelope: Array, healthy: Array, steps: int) -> float:
    """The root mean square by which an envelope spectrum passes the nearest of (rows, values)
    healthy ones, when it runs so many steps faster. Those are taken as `widened` gives them."""
    size = len(envelope) - abs(steps)
    excess = envelope[max(steps, 0) :][:size] - healthy[:, max(-steps, 0) :][:, :size]
    np.maximum(excess, 0, out=excess)
    return float(np.sqrt(np.einsum("ij,ij->i", excess, excess).min() / size))


def widened(envelopes: Array) -> Array:
    """The highest value within a few steps, since the speed wanders within a recording."""
    padded = np.pad(envelopes, [(0, 0), (_WANDER_STEPS, _WANDER_STEPS)], "edge")
    size = envelopes.shape[1]
    return np.max([padded[:, at : at + size] for at in range(2 * _WANDER_STEPS + 1)], axis=0)


def on_log_axis(values: Array, spacing_hz: float, axis_hz: Array) -> Array:
    """Values at 0, 1, 2... times `spacing_hz`, averaged around each place of the axis."""
    half = np.maximum(axis_hz * STEP / spacing_hz, 1) / 2
    sums, edges = np.append(0, np.cumsum(values, dtype=float)), np.arange(len(values) + 1) - 0.5
    low, high = (np.interp(axis_hz / spacing_hz + side, edges, sums) for side in (-half, half))
    return (high - low) / (2 * half)


def less_local_mean(values: Array, width: int) -> Array:
    """Each value less the mean of the `width` around it, which is odd."""
    sums = np.cumsum(np.pad(values.astype(float), (width // 2 + 1, width // 2), mode="reflect"))
    return values - (sums[width:] - sums[:-width]) / width
