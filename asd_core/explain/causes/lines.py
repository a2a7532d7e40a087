"""Spectra in which to look for lines, and the search for a family of them."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np
import scipy.fft
import scipy.special

from asd_core.arrays import Array
from asd_core.audio.sound import Audio
from asd_core.explain.causes.records import Line
from asd_core.explain.signals import POINTS_A_BIN, Spectrum, tone_power
from asd_core.features.spectra import frame_length, to_db
from asd_core.features.views import prominence

_SEGMENT_S = 2.56
"""Longer segments gain nothing: a real machine's speed wanders, and smears the lines."""
_FLOOR_BINS = 81
_LOWEST_RINGING_HZ = 300
_FASTEST_PULSE_HZ = 4000
_SUB_BANDS = 4
_CHANCE = 0.002
"""How often noise may pass for a line, at one place."""


@dataclass(frozen=True, eq=False)
class LineSpectrum:
    """How far each frequency stands above those around it."""

    db: Array
    level_db: Array
    step_hz: float
    averages: float
    """How many independent segments were averaged. More make the noise smoother."""
    band_hz: tuple[float, float] | None = None
    """The band whose pulsing this is the spectrum of. None for the sound's own spectrum."""

    @property
    def hz(self) -> Array:
        return np.arange(len(self.db)) * self.step_hz

    @property
    def resolution_hz(self) -> float:
        return POINTS_A_BIN * self.step_hz

    @cached_property
    def least_line_db(self) -> float:
        return self.noise_db(_CHANCE)

    def noise_db(self, chance: float, lines: int = 1) -> float:
        """The height that the mean power of some places in noise passes with this chance."""
        top = scipy.special.gammainccinv(lines * self.averages, chance) / lines
        return float(10 * np.log10(top / scipy.special.gammainccinv(self.averages, 0.5)))

    def at(self, hz: Array | float) -> Array:
        return np.asarray(np.interp(np.divide(hz, self.step_hz), self._bins, self.db, right=0))

    def peak(self, hz: float, reach_hz: float = 0) -> tuple[float, float]:
        """The frequency and height of the highest point within reach, or half a bin at least."""
        reach = max(reach_hz, self.resolution_hz / 2)
        first, last = (max(0, round((hz + side) / self.step_hz)) for side in (-reach, reach))
        if last >= len(self.db):
            return hz, 0.0
        top = first + int(np.argmax(self.db[first : last + 1]))
        return top * self.step_hz, float(self.db[top])

    def level(self, hz: float) -> float:
        """In dB, to set against other lines' levels."""
        return float(np.interp(self.peak(hz)[0] / self.step_hz, self._bins, self.level_db))

    def median_level(self, low_hz: float, high_hz: float) -> float:
        return float(np.median(self._levels(low_hz, high_hz)))

    def highest_level(self, low_hz: float, high_hz: float) -> float:
        return float(self._levels(low_hz, high_hz).max())

    def rates(self, low_hz: float, high_hz: float, harmonics: int) -> Array:
        """Close enough together that no family's highest harmonic falls between two."""
        return np.arange(low_hz, high_hz + self.step_hz / harmonics, self.step_hz / harmonics)

    def harmonics(self, rate_hz: float, name: str, multiples: Iterable[float]) -> tuple[Line, ...]:
        """Those that stand out."""
        return self.lines({f"{k:g} × " * (k != 1) + name: k * rate_hz for k in multiples})

    def lines(self, wanted: Mapping[str, float]) -> tuple[Line, ...]:
        found = (Line(label, *self.peak(hz)) for label, hz in wanted.items())
        return tuple(line for line in found if line.db >= self.least_line_db)

    def shown(self, top_hz: float, low_hz: float = 0) -> Spectrum:
        return Spectrum(self.hz, self.db.astype(np.float32)).between(low_hz, top_hz)

    def levels_shown(self, top_hz: float) -> Spectrum:
        """Over one floor for all, which leaves broad humps in."""
        levels = self.level_db - self.median_level(0, top_hz)
        return Spectrum(self.hz, levels.astype(np.float32)).between(0, top_hz)

    def _levels(self, low_hz: float, high_hz: float) -> Array:
        first, last = (min(round(hz / self.step_hz), len(self.db) - 1) for hz in (low_hz, high_hz))
        return self.level_db[first : last + 1]

    @cached_property
    def _bins(self) -> Array:
        return np.arange(len(self.db), dtype=float)


def tone_spectrum(audio: Audio) -> LineSpectrum:
    return _line_spectrum(audio.samples, audio.rate, audio.rate / 2)


def pulse_spectra(audio: Audio, top_hz: float) -> list[LineSpectrum]:
    """Envelope spectra of the whole sound up to `top_hz`, and then of each quarter of it.

    The sound is whitened first, so that faint ringing counts as much as loud tones.
    """
    count = scipy.fft.next_fast_len(len(audio.samples), real=True)
    spectrum = scipy.fft.rfft(audio.samples, count)
    spectrum /= np.abs(spectrum) + 1e-30
    edges = np.linspace(min(_LOWEST_RINGING_HZ, top_hz / 4), top_hz, _SUB_BANDS + 1).tolist()
    found = []
    for low, high in [(edges[0], edges[-1]), *pairwise(edges)]:
        band = spectrum[int(low * count / audio.rate) : int(high * count / audio.rate)]
        size = scipy.fft.next_fast_len(2 * len(band))
        power = np.abs(scipy.fft.ifft(band, size)[: size * len(audio.samples) // count]) ** 2
        fastest = min(_FASTEST_PULSE_HZ, 0.75 * (high - low))
        swing = power / (power.mean() + 1e-30)
        found.append(_line_spectrum(swing, size * audio.rate / count, fastest, (low, high)))
    return found


def _line_spectrum(
    signal: Array, rate: float, top_hz: float, band_hz: tuple[float, float] | None = None
) -> LineSpectrum:
    size = min(frame_length(_SEGMENT_S, round(rate)), len(signal))
    hops = int(np.ceil(2 * (len(signal) / size - 1)))
    hop = max(1, (len(signal) - size) // max(hops, 1))
    power = np.concatenate(list(tone_power(signal - signal.mean(), size=size, hop=hop)))
    step_hz = rate / size / POINTS_A_BIN
    kept = int(top_hz / step_hz)
    level = to_db(power[:, :kept].mean(axis=0))
    coarse = level[::POINTS_A_BIN]
    floor = coarse - prominence(coarse, bins=_FLOOR_BINS)
    height = level - np.interp(np.arange(kept), np.arange(kept)[::POINTS_A_BIN], floor)
    averages = 1 + 1.8 * (len(signal) / size - 1)
    return LineSpectrum(height, level, step_hz, averages, band_hz)
