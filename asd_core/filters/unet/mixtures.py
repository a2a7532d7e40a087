"""Training examples: a stretch of the wanted sound, with other sound mixed in at a known SNR."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import scipy.fft

from asd_core.arrays import Array
from asd_core.features.spectra import hz_to_mel
from asd_core.filters.measures import rms

SNR_WINDOWS_DB = ((-30, 30), (-10, 30), (-10, 10), (-5, 5))
ALL_SOURCES = "all together"
_HELD_OUT_SHARE = 0.1
_TRIES_FOR_SOUND = 6
_COLOUR_POINTS = 8
_OTHER_COLOUR_DB = 12

Sounds = Sequence[Array]


@dataclass(frozen=True)
class Candidate:
    """One cell of the sweep."""

    source: str
    snr_db: tuple[int, int]


@dataclass(frozen=True)
class Batch:
    mixtures: Array
    targets: Array
    snr_db: Array

    def turned(self) -> "Batch":
        """The same mixtures, with the other sound as the target."""
        return Batch(self.mixtures, self.mixtures - self.targets, -self.snr_db)


def hold_out(sounds: Sounds) -> tuple[list[Array], list[Array]]:
    """Sound to train on, and the last tenth to validate on. Both are scaled to unit RMS."""
    sounds = [sound / np.float32(rms(sound)) for sound in sounds]
    if len(sounds) > 1:
        held = max(1, round(_HELD_OUT_SHARE * len(sounds)))
        return sounds[:-held], sounds[-held:]
    cut = round((1 - _HELD_OUT_SHARE) * len(sounds[0]))
    return [sounds[0][:cut]], [sounds[0][cut:]]


@dataclass(frozen=True)
class Mixer:
    wanted: Sounds
    sources: Mapping[str, Sounds]
    rate: int
    length: int
    varied: bool = False
    """Changes the sounds' speed and colour, so that a few recordings stand for many."""
    wanted_colour_db: float = 0
    """How much of that the wanted sound gets."""

    def draw(self, candidates: Sequence[Candidate], count: int, rng: np.random.Generator) -> Batch:
        """Examples for the candidates in turn. Each target has unit RMS."""
        targets, others, snr_db = [], [], []
        first = int(rng.integers(len(candidates)))
        for place in range(count):
            candidate = candidates[(first + place) % len(candidates)]
            targets.append(self._stretch(self.wanted, rng, octaves=0))
            others.append(self._other(candidate.source, rng))
            snr_db.append(rng.uniform(*candidate.snr_db))
        target = self._coloured(np.stack(targets), rng, spread_db=self.wanted_colour_db)
        other = self._coloured(np.stack(others), rng, spread_db=_OTHER_COLOUR_DB)
        gains = 10 ** (-np.array(snr_db, np.float32)[:, None] / 20)
        return Batch(target + gains * other, target, np.array(snr_db))

    def _other(self, source: str, rng: np.random.Generator) -> Array:
        names = list(self.sources) if source == ALL_SOURCES else [source]
        other = self._stretch(self.sources[rng.choice(names)], rng, octaves=0.7)
        if self.varied and rng.random() < 0.3:
            second = self._stretch(self.sources[rng.choice(names)], rng, octaves=0.7)
            other = other + second * rng.random()
        return other

    def _stretch(self, sounds: Sounds, rng: np.random.Generator, octaves: float) -> Array:
        """From a random place that is not all but silent. A sound that is too short repeats."""
        speed = 2 ** rng.uniform(-octaves, octaves) if self.varied and octaves else 1
        needed = int(np.ceil(self.length * speed))
        for _ in range(_TRIES_FOR_SOUND):
            sound = sounds[int(rng.integers(len(sounds)))]
            start = rng.integers(max(1, len(sound) - needed + 1))
            stretch = np.resize(sound[start : start + needed], needed)
            if rms(stretch) > 0.2:
                break
        if speed == 1:
            return stretch
        return np.interp(speed * np.arange(self.length), np.arange(needed), stretch)

    def _coloured(self, rows: Array, rng: np.random.Generator, spread_db: float) -> Array:
        """At unit RMS, and if varied, through a random smooth equaliser."""
        rows = rows.astype(np.float32)
        if self.varied and spread_db:
            spectra = scipy.fft.rfft(rows)
            mel = hz_to_mel(np.fft.rfftfreq(self.length, 1 / self.rate))
            points = np.linspace(0, mel[-1], _COLOUR_POINTS)
            for spectrum in spectra:
                gains = 10 ** (rng.normal(0, spread_db * rng.random(), _COLOUR_POINTS) / 20)
                spectrum *= np.interp(mel, points, gains)
            rows = scipy.fft.irfft(spectra, self.length)
        return rows / np.array([[rms(row)] for row in rows], np.float32)
