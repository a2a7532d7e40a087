"""Synthetic faults of known place and kind, to add to real healthy recordings."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import scipy.fft

from asd_core.arrays import Array
from asd_core.audio.sound import Audio
from asd_core.features.spectra import hz_to_mel, mel_to_hz


@dataclass(frozen=True)
class Fault:
    name: str
    low_hz: float
    high_hz: float
    planted: Callable[[float], Array]
    """The recording with the fault, at a strength from 0 (inaudible) to 1 (gross)."""
    events: tuple[tuple[float, float], ...] = ()
    """Start and end of each, for a fault that is short."""


Planter = Callable[[Audio, float, np.random.Generator], Fault]


def tone(audio: Audio, top_hz: float, rng: np.random.Generator) -> Fault:
    hz = sum(_band(top_hz, rng)) / 2
    wave = np.sin(2 * np.pi * hz * _times(audio))
    return Fault("tone", hz - 1, hz + 1, _adding(audio, wave, hz * 0.95, hz * 1.05, -30, 45))


def band_noise(audio: Audio, top_hz: float, rng: np.random.Generator) -> Fault:
    low, high = _band(top_hz, rng)
    noise = _noise(audio, low, high, rng)
    return Fault("band noise", low, high, _adding(audio, noise, low, high, -15, 45))


def burst(audio: Audio, top_hz: float, rng: np.random.Generator) -> Fault:
    """One puff of band noise."""
    low, high = _band(top_hz, rng)
    length = rng.uniform(0.1, min(0.6, audio.duration_s / 6))
    start = rng.uniform(0.1, audio.duration_s - length - 0.1)
    sound = _noise(audio, low, high, rng) * _gate(audio, start, start + length)
    planted = _adding(audio, sound, low, high, -25, 45)
    return Fault("burst", low, high, planted, ((start, start + length),))


def knocks(audio: Audio, top_hz: float, rng: np.random.Generator) -> Fault:
    """Three to six blows at uneven times, each ringing in a wide band."""
    low, high = _band(top_hz, rng, widths=(0.15, 0.5))
    count, decay_s = rng.integers(3, 7), rng.uniform(0.005, 0.02)
    starts = (np.arange(count) + rng.uniform(0.1, 0.7, count)) * audio.duration_s / count
    since = _times(audio) - starts[:, None]
    ringing = np.where(since >= 0, np.exp(-np.abs(since) / decay_s), 0).sum(axis=0)
    sound = _only(audio, _noise(audio, low, high, rng) * ringing, low, high)
    events = tuple((start, start + 3 * decay_s) for start in starts.tolist())
    return Fault("knocks", low, high, _adding(audio, sound, low, high, -30, 40), events)


def notch(audio: Audio, top_hz: float, rng: np.random.Generator) -> Fault:
    low, high = _band(top_hz, rng)
    band = _only(audio, audio.samples, low, high)

    def planted(strength: float) -> Array:
        return audio.samples - band * (1 - 10 ** (-60 * strength**2 / 20))

    return Fault("notch", low, high, planted)


def rhythm(audio: Audio, top_hz: float, rng: np.random.Generator) -> Fault:
    """One band of the machine's own sound swells and fades, at the same mean power."""
    low, high = _band(top_hz, rng, widths=(0.1, 0.24))
    rate_hz = float(np.exp(rng.uniform(np.log(3), np.log(30))))
    band = _only(audio, audio.samples, low, high)
    swing = np.sin(2 * np.pi * rate_hz * _times(audio))

    def planted(strength: float) -> Array:
        gain = np.exp(3 * strength * swing)
        return audio.samples + band * (gain / np.sqrt(np.mean(gain**2)) - 1)

    return Fault("rhythm", low, high, planted)


FAULTS = (tone, burst, knocks, band_noise, notch, rhythm)
LASTING = (tone, band_noise, notch, rhythm)


def of_any_length(fault: Fault, audio: Audio, rng: np.random.Generator) -> Fault:
    """A lasting fault, for any time from 0.3 s up; one in six or so lasts throughout."""
    length = min(rng.uniform(0.3, 1.2 * audio.duration_s), audio.duration_s)
    start = float(np.clip(rng.uniform(-0.15, 1.15), 0, 1)) * (audio.duration_s - length)
    gate = _gate(audio, start, start + length)

    def planted(strength: float) -> Array:
        return audio.samples + gate * (fault.planted(strength) - audio.samples)

    return replace(fault, planted=planted, events=((start, start + length),))


def _gate(audio: Audio, start_s: float, end_s: float) -> Array:
    times = _times(audio)
    return np.clip(np.minimum(times - start_s, end_s - times) / 0.01, 0, 1)


def _times(audio: Audio) -> Array:
    return np.arange(len(audio.samples)) / audio.rate


def _band(
    top_hz: float, rng: np.random.Generator, widths: tuple[float, float] = (0.05, 0.2)
) -> tuple[float, float]:
    """Anywhere in what the model hears. `widths` are shares of the mel scale."""
    width = rng.uniform(*widths)
    start = rng.uniform(0.03, 0.98 - width)
    low, high = mel_to_hz(np.array([start, start + width]) * hz_to_mel(top_hz))
    return float(low), float(high)


def _only(audio: Audio, samples: Array, low_hz: float, high_hz: float) -> Array:
    hz = np.fft.rfftfreq(len(samples), 1 / audio.rate)
    inside = (hz >= low_hz) & (hz <= high_hz)
    return scipy.fft.irfft(scipy.fft.rfft(samples) * inside, len(samples))


def _noise(audio: Audio, low_hz: float, high_hz: float, rng: np.random.Generator) -> Array:
    return _only(audio, rng.standard_normal(len(audio.samples)), low_hz, high_hz)


def _adding(
    audio: Audio, sound: Array, low_hz: float, high_hz: float, least_db: float, most_db: float
) -> Callable[[float], Array]:
    """Strength runs between two levels of `sound`, against the recording's own in that band."""
    matched = sound * _only(audio, audio.samples, low_hz, high_hz).std() / sound.std()
    return lambda strength: (
        audio.samples + matched * 10 ** ((least_db + strength * (most_db - least_db)) / 20)
    )
