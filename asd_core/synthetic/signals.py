"""Building blocks of synthetic sound. Nothing is made above half the rate, so nothing aliases."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import scipy.fft

from asd_core.arrays import Array

_CYCLE_SAMPLES = 2**16


def unit_rms(samples: Array) -> Array:
    return (samples / (np.sqrt(np.mean(np.square(samples))) + 1e-12)).astype(np.float32)


def gain(decibels: float) -> float:
    return float(10 ** (decibels / 20))


def bump(hz: Array, centre_hz: float, octaves: float) -> Array:
    """A resonance, as a bell over log frequency."""
    return np.exp(-0.5 * np.square(np.log2(hz / np.float32(centre_hz)) / np.float32(octaves)))


def roll_off(hz: Array, corner_hz: float, db_an_octave: float) -> Array:
    """Flat between 30 Hz and the corner, falling beyond."""
    return (1 + np.square(hz / corner_hz)) ** (-db_an_octave / 12.04) * hz / (hz + 30)


@dataclass(frozen=True)
class Canvas:
    """One clip's length and rate, and the chance that goes into it."""

    rng: np.random.Generator
    rate: int
    size: int

    @property
    def duration_s(self) -> float:
        return self.size / self.rate

    @property
    def seconds(self) -> Array:
        return np.arange(self.size) / self.rate

    def around(self, value: float, spread: float) -> float:
        """`value`, off by about the share `spread`."""
        return float(value * np.exp(spread * self.rng.standard_normal()))

    def noise(self, shape: Callable[[Array], Array]) -> Array:
        """Gaussian noise of unit RMS whose amplitude spectrum is `shape(hz)`."""
        size = scipy.fft.next_fast_len(self.size, real=True)
        hz = np.maximum(np.fft.rfftfreq(size, 1 / self.rate), 0.1).astype(np.float32)
        spectrum = self.rng.standard_normal(2 * len(hz), np.float32).view(np.complex64)
        return unit_rms(scipy.fft.irfft(spectrum * shape(hz).astype(np.float32), size)[: self.size])

    def band(self, centre_hz: float, octaves: float) -> Array:
        return self.noise(lambda hz: bump(hz, min(centre_hz, 0.4 * self.rate), octaves))

    def wander(self, hz: float) -> Array:
        """A curve of about unit spread that changes `hz` times a second."""
        knots = self.rng.standard_normal(int(self.duration_s * hz) + 2)
        return np.interp(self.seconds * hz, np.arange(len(knots)), knots).astype(np.float32)

    def turns(self, hz: float | Array, unsteadiness: float = 0.0) -> Array:
        """The revolutions made so far by a shaft whose speed wanders by a share."""
        speed = hz * (1 + unsteadiness * self.wander(0.7).astype(float))
        return self.rng.random() + np.cumsum(speed) / self.rate

    def harmonics(self, turns: Array, amplitudes: Array) -> Array:
        """Harmonics 1, 2, ... of a shaft, each at its RMS amplitude, read from one stored cycle."""
        fastest = np.diff(turns[::16]).max(initial=1e-9) / 16
        amplitudes = amplitudes[: int(0.47 / fastest)]
        spectrum = np.zeros(_CYCLE_SAMPLES // 2 + 1, np.complex64)
        phases = np.exp(2j * np.pi * self.rng.random(len(amplitudes)))
        spectrum[1 : 1 + len(amplitudes)] = amplitudes * phases * _CYCLE_SAMPLES / np.sqrt(2)
        cycle = scipy.fft.irfft(spectrum)
        return cycle[(turns * _CYCLE_SAMPLES).astype(np.int64) % _CYCLE_SAMPLES]

    def ring(self, modes_hz: Sequence[float] | Array, decay_s: float, rasp: float = 0.3) -> Array:
        """A struck body's answer, of unit energy: decaying modes, and a burst of noise."""
        seconds = np.arange(max(8, round(7 * decay_s * self.rate))) / self.rate
        sound = rasp * self.rng.standard_normal(len(seconds)) * np.exp(-2 * seconds / decay_s)
        for hz in modes_hz:
            if hz < 0.47 * self.rate:
                sound += np.sin(2 * np.pi * hz * seconds) * np.exp(-seconds / decay_s)
        return (sound / np.sqrt(np.sum(np.square(sound)) / self.rate)).astype(np.float32)

    def strikes(self, times_s: Array, answer: Array, spread: float = 0.1) -> Array:
        """`answer` at each time, its strength varying by a share. One a second has unit RMS."""
        sound = np.zeros(self.size + len(answer), np.float32)
        starts = np.round(times_s[(times_s >= 0) & (times_s < self.duration_s)] * self.rate)
        strengths = np.exp(spread * self.rng.standard_normal(len(starts), np.float32))
        for start, strength in zip(starts.astype(int), strengths, strict=True):
            sound[start : start + len(answer)] += strength * answer
        return sound[: self.size]

    def at_random(self, a_second: float) -> Array:
        """Times of at least one event."""
        count = max(1, self.rng.poisson(a_second * self.duration_s))
        return self.rng.uniform(0, self.duration_s, count)

    def when_whole(self, turns: Array) -> Array:
        """The times at which each revolution is completed."""
        return np.flatnonzero(np.diff(np.floor(turns)) > 0) / self.rate


def make_canvas(seed: Sequence[int], rate: int, duration_s: float) -> Canvas:
    return Canvas(np.random.default_rng(list(seed)), rate, round(duration_s * rate))


def gate(turns: Array, start: float, end: float, edge: float = 0.02) -> Array:
    """1 between two shares of each revolution and 0 outside them, with soft edges."""
    share = (turns - start) % 1
    return np.clip(np.minimum(share, end - start - share) / edge, 0, 1).astype(np.float32)
