"""Samples that the caller already holds in memory."""

import io
import math
from dataclasses import dataclass, field
from numbers import Real

import numpy as np
from numpy.typing import ArrayLike

from asd_core.errors import AsdError

_MOST_CHANNELS = 64
_HIGHEST_RATE = 10_000_000


@dataclass(frozen=True, eq=False)
class Recording:
    """Stands wherever a path does. `name` is read as a file's would be, and tables go by it."""

    samples: ArrayLike = field(repr=False)
    """(samples,) or (channels, samples): floats with full scale at 1, or 8 to 32-bit PCM."""
    rate: int
    name: str | None = None

    def __post_init__(self) -> None:
        rate: object = self.rate
        if not (isinstance(rate, Real) and 1 <= float(rate) <= _HIGHEST_RATE):
            raise AsdError(
                "A Recording takes the samples and then their rate in hertz, such as "
                "Recording(samples, 16000)."
            )
        object.__setattr__(self, "rate", round(float(rate)))
        object.__setattr__(self, "samples", _against_full_scale(self.samples))

    def encoded(self) -> bytes:
        """As a WAV file. libsndfile would stamp it with the time, and so change its hash."""
        from scipy.io import wavfile

        buffer = io.BytesIO()
        wavfile.write(buffer, self.rate, np.transpose(self.samples))
        return buffer.getvalue()


def _against_full_scale(given: ArrayLike) -> ArrayLike:
    try:
        samples = np.asarray(given)
    except (ValueError, TypeError, RuntimeError) as error:
        raise AsdError(f"A Recording's samples could not be made an array: {error}") from error
    channels = math.prod(samples.shape[:-1])
    if samples.ndim not in (1, 2) or not 1 <= channels <= _MOST_CHANNELS:
        raise AsdError(
            f"A Recording's samples are (samples,) or (channels, samples), not {samples.shape}. "
            "Transpose them if the channels come last, and make one Recording for each clip."
        )
    if samples.dtype.kind == "f":
        return samples.astype(np.float32)
    if samples.dtype.kind not in "iu" or samples.itemsize > 4:
        raise AsdError(
            f"Samples of type {samples.dtype} have no known full scale. Give floats from -1 to 1."
        )
    full_scale = 2.0 ** (8 * samples.itemsize - 1)
    return (samples / full_scale - (samples.dtype.kind == "u")).astype(np.float32)
