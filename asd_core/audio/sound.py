"""Sound in memory."""

import io
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import scipy.fft
import soundfile
import soxr

from asd_core.arrays import Array


@dataclass(frozen=True)
class Audio:
    samples: Array
    """Float32 against full scale: (samples,) for mono, or (channels, samples)."""
    rate: int

    @property
    def duration_s(self) -> float:
        return float(self.samples.shape[-1] / self.rate)

    def resampled(self, rate: int) -> "Audio":
        return Audio(resample(self.samples, self.rate, rate), rate)

    def encoded(self, format: str = "WAV", subtype: str = "FLOAT") -> bytes:
        """File contents, at the level that the sound has."""
        buffer = io.BytesIO()
        soundfile.write(buffer, self.samples.T, self.rate, format=format, subtype=subtype)
        return buffer.getvalue()


def resample(samples: Array, from_rate: float, to_rate: float) -> Array:
    if from_rate == to_rate:
        return samples
    return np.ascontiguousarray(soxr.resample(samples.T, from_rate, to_rate).T)


def filtered(samples: Array, rate: int, response: Callable[[Array], Array]) -> Array:
    """(channels, n) samples through a filter, given as its gain at any frequencies."""
    # Mirrored ends, so that the circular filter puts no click there.
    pad = min(rate // 4, samples.shape[-1] - 1)
    padded = np.pad(samples, [(0, 0), (pad, pad)], mode="reflect")
    size = scipy.fft.next_fast_len(padded.shape[-1], real=True)
    spectra = scipy.fft.rfft(padded, size)
    spectra *= response(np.fft.rfftfreq(size, 1 / rate).astype(np.float32))
    return scipy.fft.irfft(spectra, size)[:, pad : pad + samples.shape[-1]]
