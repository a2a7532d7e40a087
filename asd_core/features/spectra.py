"""Short-time spectra and mel filters, without the start-up cost of importing librosa."""

from functools import lru_cache

import numpy as np
import scipy.fft
from numpy.lib.stride_tricks import sliding_window_view

from asd_core.arrays import Array

POWER_FLOOR = 1e-20
_VALUES_AT_ONCE = 2**17
"""Blocks that stay in the cache are four times faster than one large transform."""
_BANDS_AT_ONCE = 32


def frame_length(seconds: float, rate: int) -> int:
    """The fast, even FFT size nearest above `seconds`: 1024 for 64 ms at 16 kHz."""
    return 2 * int(scipy.fft.next_fast_len(round(seconds * rate / 2), real=True))


@lru_cache(maxsize=32)
def hann(size: int) -> Array:
    return np.hanning(size + 1)[:-1].astype(np.float32)


def stft(samples: Array, *, size: int, hop: int, centre: bool = False) -> Array:
    """Hann-windowed spectra of (..., samples), as complex (..., size // 2 + 1, frames).

    With `centre`, frame t is centred on sample t * hop and the ends are mirrored.
    """
    frames = _frames(samples, size, hop, centre)
    spectra: Array = scipy.fft.rfft(frames * hann(size), overwrite_x=True)
    return spectra.swapaxes(-1, -2)


def _frames(samples: Array, size: int, hop: int, centre: bool) -> Array:
    pad = size // 2 if centre else max(0, (size - samples.shape[-1] + 1) // 2)
    if pad:
        samples = np.pad(samples, [(0, 0)] * (samples.ndim - 1) + [(pad, pad)], mode="reflect")
    return sliding_window_view(samples, size, axis=-1)[..., ::hop, :]


def istft(spectra: Array, *, hop: int, length: int) -> Array:
    """Undo a centred `stft` whose hop divides its size, by weighted overlap-add."""
    size, count = 2 * (spectra.shape[-2] - 1), spectra.shape[-1]
    overlap = size // hop
    frames = scipy.fft.irfft(spectra.swapaxes(-1, -2), size) * hann(size)
    pieces = frames.reshape(*frames.shape[:-1], overlap, hop)
    total = np.zeros((*spectra.shape[:-2], count + overlap - 1, hop), frames.dtype)
    weight = np.zeros(total.shape[-2:], frames.dtype)
    for step, squared in enumerate((hann(size) ** 2).reshape(overlap, hop)):
        total[..., step : step + count, :] += pieces[..., step, :]
        weight[step : step + count] += squared
    # The floor keeps the last samples, under one window's thin edge, from being blown up.
    samples: Array = (total / np.maximum(weight, 1e-6)).reshape(*total.shape[:-2], -1)
    return samples[..., size // 2 : size // 2 + length]


def power_spectrogram(
    samples: Array, *, size: int, hop: int, pooling: Array | None = None
) -> Array:
    """(..., bins, frames) power, scaled so that a frame's bins sum to its mean square.

    `pooling` is a (bands, bins) matrix that turns the bins into bands.
    """
    frames = _frames(samples, size, hop, centre=False)
    window = hann(size) * (2 / (size * float(np.sum(hann(size) ** 2)))) ** 0.5
    rows = size // 2 + 1 if pooling is None else len(pooling)
    power = np.empty((*frames.shape[:-1], rows), np.result_type(samples, window))
    step = max(1, _VALUES_AT_ONCE // size)
    pieces = [] if pooling is None else _pieces(pooling)
    for start in range(0, frames.shape[-2], step):
        block = np.abs(scipy.fft.rfft(frames[..., start : start + step, :] * window))
        out = power[..., start : start + step, :]
        if pooling is None:
            np.square(block, out=out)
            continue
        block *= block
        for bands, bins, weights in pieces:
            np.matmul(block[..., bins], weights, out=out[..., bands])
    return power.swapaxes(-1, -2)


def _pieces(pooling: Array) -> list[tuple[slice, slice, Array]]:
    """A few bands at a time, with the bins that they draw on: the rest of the matrix is zeros."""
    pieces = []
    for first in range(0, len(pooling), _BANDS_AT_ONCE):
        bands = slice(first, first + _BANDS_AT_ONCE)
        is_used = np.asarray(pooling[bands].any(axis=0))
        bins = slice(is_used.argmax(), len(is_used) - is_used[::-1].argmax())
        pieces.append((bands, bins, pooling[bands, bins].T))
    return pieces


def to_db(power: Array, *, floor: float = POWER_FLOOR) -> Array:
    """10 log10(power + floor), against full scale, so that level is kept."""
    decibels: Array = 10 * np.log10(power + floor)
    return decibels


def hz_to_mel(hz: Array | float) -> Array:
    """Slaney's mel scale: linear below 1 kHz, logarithmic above."""
    hz = np.asarray(hz, dtype=float)
    return np.where(hz < 1000, hz * 0.015, 15 + 27 * np.log(np.maximum(hz, 1) / 1000) / np.log(6.4))


def mel_to_hz(mel: Array | float) -> Array:
    mel = np.asarray(mel, dtype=float)
    return np.where(mel < 15, mel / 0.015, 1000 * 6.4 ** ((mel - 15) / 27))


def mel_points(bands: int, *, high_hz: float) -> Array:
    """The `bands + 2` corners of the mel triangles, in Hz. The inner ones are band centres."""
    return mel_to_hz(np.linspace(0, hz_to_mel(high_hz), bands + 2))


@lru_cache(maxsize=32)
def mel_filters(rate: int, *, size: int, bands: int, high_hz: float) -> Array:
    """(bands, bins) triangles of unit area, as librosa's default."""
    corners = mel_points(bands, high_hz=high_hz)[:, None]
    bins = np.fft.rfftfreq(size, 1 / rate)
    rising = (bins - corners[:-2]) / (corners[1:-1] - corners[:-2])
    falling = (corners[2:] - bins) / (corners[2:] - corners[1:-1])
    triangles = np.maximum(0, np.minimum(rising, falling))
    filters: Array = (triangles * 2 / (corners[2:] - corners[:-2])).astype(np.float32)
    return filters
