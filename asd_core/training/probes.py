"""Changed copies of held-out healthy windows, which show how a fitted model responds."""

from dataclasses import dataclass

import numpy as np
import scipy.fft

from asd_core import limits
from asd_core.arrays import Array
from asd_core.audio.sound import resample

PLANTED_DB = np.array([-40.0, -30, -20, -10, 0, 10])
_CROP_SHARES = (0.05, 0.125, 0.25, 0.5)
_RESPONSE_DB, _SPEED = 1.0, 0.02
"""How far real machines' spectra and speeds move from one sitting to the next."""


@dataclass(frozen=True)
class Probes:
    """Of one window's (channels, n) samples."""

    samples: Array
    rate: int
    rng: np.random.Generator

    def cut_to(self, seconds: float) -> Array:
        length = min(round(seconds * self.rate), self.samples.shape[1])
        start = self.rng.integers(self.samples.shape[1] - length + 1)
        return self.samples[:, start : start + length]

    def on_another_day(self, scale: float) -> Array:
        """With another smooth response and speed, `scale` times as far off as is usual."""
        count = self.samples.shape[1]
        spectra = scipy.fft.rfft(self.samples)
        corners = np.geomspace(spectra.shape[1] / 256, spectra.shape[1], 9)
        db = scale * _RESPONSE_DB * self.rng.standard_normal(len(corners))
        gains = 10 ** (np.interp(np.arange(spectra.shape[1]), corners, db) / 20)
        coloured = scipy.fft.irfft(spectra * gains.astype(np.float32), count)
        speed = 1 + scale * _SPEED * self.rng.choice([-1, 1])
        moved = resample(coloured, self.rate * speed, self.rate)
        return np.pad(moved, [(0, 0), (0, count // 8)], "reflect")[:, :count]

    def with_hiss(self, top_hz: float) -> list[Array]:
        """With an octave of noise, as of a leak, at each of PLANTED_DB against the whole sound."""
        count = self.samples.shape[1]
        hz, high_hz = np.fft.rfftfreq(count, 1 / self.rate), min(top_hz, 6000)
        noise = scipy.fft.rfft(self.rng.standard_normal(self.samples.shape, np.float32))
        hiss = scipy.fft.irfft(noise * ((hz > high_hz / 2) & (hz < high_hz)), count)
        hiss *= self.samples[0].std() / hiss[0].std()
        return [self.samples + hiss * np.float32(10 ** (db / 20)) for db in PLANTED_DB]


def crop_lengths(window_s: float, *, few: bool = False) -> Array:
    shares = _CROP_SHARES[::2] if few else _CROP_SHARES
    shorter = {max(limits.SHORTEST_CLIP_S, share * window_s) for share in shares}
    return np.array(sorted(shorter | {window_s}))
