"""Measurements of one sound, as a vibration analyser gives them."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import scipy.fft
from numpy.lib.stride_tricks import sliding_window_view

from asd_core.arrays import Array
from asd_core.audio.sound import Audio
from asd_core.features.spectra import frame_length, hann, to_db

POINTS_A_BIN = 4
"""A tone between two bins reads up to 1.4 dB low; between two of these points, 0.09 dB."""
_FASTEST_RHYTHM_HZ = 1000.0
_VALUES_AT_ONCE = 2**20


@dataclass(frozen=True)
class Spectrum:
    hz: Array
    values: Array

    def between(self, low_hz: float, high_hz: float) -> "Spectrum":
        inside = (self.hz >= low_hz) & (self.hz <= high_hz)
        return Spectrum(self.hz[inside], self.values[inside])


def tone_power(samples: Array, *, size: int, hop: int) -> Iterator[Array]:
    """(frames, points) of Hann-windowed spectra, a few frames at a time.

    Scaled as an analyser's RMS spectrum: a sine's peak is its mean square, at any frequency.
    """
    frames = sliding_window_view(np.pad(samples, (0, max(0, size - len(samples)))), size)[::hop]
    window = hann(size) * (2**0.5 / float(hann(size).sum()))
    step = max(1, _VALUES_AT_ONCE // (POINTS_A_BIN * size))
    for start in range(0, len(frames), step):
        spectra = scipy.fft.rfft(frames[start : start + step] * window, POINTS_A_BIN * size)
        yield np.square(np.abs(spectra))


def mean_spectrum(audio: Audio, resolution_hz: float) -> Spectrum:
    """In dBFS, with bins as near to `resolution_hz` as the sound's length allows."""
    size = frame_length(min(1 / resolution_hz, audio.duration_s), audio.rate)
    total, count = np.zeros(POINTS_A_BIN * size // 2 + 1), 0
    for power in tone_power(audio.samples, size=size, hop=size // 2):
        total += power.sum(axis=0)
        count += len(power)
    return Spectrum(np.fft.rfftfreq(POINTS_A_BIN * size, 1 / audio.rate), to_db(total / count))


def envelope(audio: Audio, low_hz: float, high_hz: float) -> Audio:
    """The amplitude of one band over time, at a rate just high enough for that band."""
    count = scipy.fft.next_fast_len(len(audio.samples), real=True)
    first, last = (int(hz * count / audio.rate) for hz in (low_hz, high_hz))
    band = scipy.fft.rfft(audio.samples, count)[first : max(last, first + 2)]
    rate = int(np.ceil(2 * len(band) * audio.rate / count / 100)) * 100
    size = round(rate * count / audio.rate)
    amplitude = np.abs(scipy.fft.ifft(band, size)) * (2 * size / count)
    return Audio(amplitude[: max(2, round(audio.duration_s * rate))], rate)


def envelope_spectrum(audio: Audio, low_hz: float, high_hz: float) -> Spectrum:
    """How deeply the band's amplitude swings at each rate: 1 is from nothing to twice its mean."""
    amplitude = envelope(audio, low_hz, high_hz)
    swing = amplitude.samples / (amplitude.samples.mean() + 1e-20)
    taper = np.hanning(len(swing) + 2)[1:-1]
    size = scipy.fft.next_fast_len(POINTS_A_BIN * len(swing), real=True)
    depth = np.abs(scipy.fft.rfft((swing - swing.mean()) * taper, size)) * 2 / taper.sum()
    return Spectrum(np.fft.rfftfreq(size, 1 / amplitude.rate), depth).between(0, _FASTEST_RHYTHM_HZ)
