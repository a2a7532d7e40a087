"""How long a sound rings on: the time term of depth."""

import numpy as np

from asd_core.arrays import Array
from asd_core.features.spectra import frame_length, mel_filters, power_spectrogram, to_db

BLOCK_S = 256 / 44_100
_DECAYED = 10 ** (-40 / 10)
_ONSET_DB = 3
_ONSET_BANDS = 128
_LEAST_GAP_S = 0.1


def blocks_of(samples: Array, size: int) -> Array:
    return samples[: len(samples) // size * size].reshape(-1, size)


def block_power(samples: Array, rate: int) -> tuple[Array, float]:
    """The energy of each block of about 6 ms, and the blocks' exact length in seconds."""
    blocks = blocks_of(samples, round(BLOCK_S * rate))
    return np.einsum("ij,ij->i", blocks, blocks), blocks.shape[1] / rate


def sounding_share(power: Array) -> Array:
    """The share of each row of (frames, blocks) that is within 40 dB of the row's loudest."""
    return np.mean(power >= _DECAYED * power.max(axis=1, keepdims=True), axis=1)


def mean_decay_s(samples: Array, rate: int) -> float:
    """From each event's loudest moment until it is 40 dB down, or the next event starts."""
    power, block_s = block_power(samples, rate)
    starts = (_onsets_s(samples, rate) / block_s).astype(int)
    lengths = []
    for event in np.split(power, starts)[min(1, len(starts)) :]:
        quiet = event[event.argmax() :] < _DECAYED * power.max()
        lengths.append(quiet.argmax() if quiet.any() else len(quiet))
    return max(float(np.mean(lengths)), 1) * block_s


def _onsets_s(samples: Array, rate: int) -> Array:
    """Where the level jumps by 3 dB in 12 ms, averaged over mel bands up to 22 kHz."""
    from scipy.signal import find_peaks

    size = frame_length(8 * BLOCK_S, rate)
    hop = size // 4
    filters = mel_filters(rate, size=size, bands=_ONSET_BANDS, high_hz=22_050)
    mel = filters[filters.any(axis=1)] @ power_spectrogram(samples, size=size, hop=hop)
    level = to_db(np.maximum(mel, 1e-8 * mel.max()))
    jump = np.maximum(np.diff(level), 0).sum(axis=0) / _ONSET_BANDS
    frames, _ = find_peaks(jump, height=_ONSET_DB, distance=_LEAST_GAP_S * rate / hop)
    return (frames * hop + size / 2) / rate
