"""Sound in memory."""

import io
from dataclasses import dataclass

import numpy as np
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
