"""Estimates how a recording's set-up differs from the healthy ones', and undoes that."""

import math
from dataclasses import dataclass, replace

import numpy as np
import scipy.fft

from asd_core.arrays import Array, Arrays
from asd_core.audio.sound import resample
from asd_core.features.own_tones import tone_levels
from asd_core.model.profile import HealthyProfile, overall_db

LEAST_GAIN_DB, MOST_GAIN_DB = 0.35, 100
LEAST_TILT, MOST_TILT = 0.2, 2.5
LEAST_SPEED, MOST_SPEED = 0.002, 0.06
SHORTEST_ECHO_S, LONGEST_ECHO_S = 0.0015, 0.13
"""A sooner echo makes so broad a ripple that a changed resonance could pass for it."""
WEAKEST_ECHO, STRONGEST_ECHO = 0.1, 0.7
_PIVOT_HZ, _LOWEST_TILTED_HZ = 1000, 30
_LOG_STEP = 0.0004
_LEAST_MATCH = 0.15
_NEIGHBOURS = 8
_LEVEL_VARIANCE = 0.5
_LEFT_BY_GAIN, _LEFT_BY_TILT = 0.5, 0.9
_LEFT_BY_TILT_WITH_GAIN = 0.3
"""Losing the highs looks like both at once, and is a common fault: that needs a closer fit."""
_NO_GAIN_DB = 1.2
_MOST_SAY_OF_TONES = 5
_CLEAR_TONES = 1000
"""The weight that one clear and perfectly steady tone has."""


@dataclass(frozen=True)
class SetupChange:
    gain_db: float = 0
    tilt_db: float = 0
    """An octave, about 1 kHz."""
    speed: float = 0
    """0.01 is 1% faster."""
    echo_s: float = 0
    echo_gain: float = 0

    def __bool__(self) -> bool:
        return self != SetupChange()

    def undo(self, samples: Array, rate: int) -> Array:
        if self.speed:
            samples = resample(samples, rate / (1 + self.speed), rate)
        if self.tilt_db or self.echo_gain:
            # Mirrored ends, so that the circular filter puts no click there.
            pad = min(round(0.5 * rate), samples.shape[-1] - 1)
            padded = np.pad(samples, [(0, 0), (pad, pad)], mode="reflect")
            size = scipy.fft.next_fast_len(padded.shape[-1], real=True)
            hz = np.fft.rfftfreq(size, 1 / rate).astype(np.float32)
            response = 10 ** (self.tilt_db * _octaves(hz) / 20)
            if self.echo_gain:
                response = response * (1 + self.echo_gain * np.exp(-2j * np.pi * self.echo_s * hz))
            undone = scipy.fft.irfft(scipy.fft.rfft(padded, size) / response, size)
            samples = undone[:, pad : pad + samples.shape[-1]].astype(np.float32)
        return samples * np.float32(10 ** (-self.gain_db / 20))

    def sentence(self) -> str:
        found, questions = [], []
        moved = bool(self.tilt_db or self.echo_gain)
        if abs(self.gain_db) >= (_NO_GAIN_DB if self.tilt_db else LEAST_GAIN_DB / 2):
            size = f"{abs(self.gain_db):.{0 if abs(self.gain_db) >= 2 else 1}f}"
            found.append(f"{size} dB {'louder' if self.gain_db > 0 else 'quieter'}")
            questions += [] if moved else ["was the gain or the distance changed"]
        if self.speed:
            found.append(f"{abs(self.speed):.1%} {'faster' if self.speed > 0 else 'slower'}")
            questions.append("was the speed changed")
        if self.tilt_db:
            word = "brighter" if self.tilt_db > 0 else "duller"
            found.append(f"{abs(self.tilt_db):.1f} dB an octave {word}")
        if self.echo_gain:
            level = -20 * math.log10(self.echo_gain)
            found.append(f"an echo {level:.0f} dB down after {self.echo_s * 1000:.0f} ms")
        questions += ["was the microphone moved"] * moved
        text = f"{', '.join(found)}, otherwise as usual: {', or '.join(questions)}?"
        return text[0].upper() + text[1:]


def likely_changes(
    views: Arrays, profile: HealthyProfile, top_hz: float, *, fixed: bool, recoded: bool
) -> list[SetupChange]:
    """Changes that would bring a window's views closer to healthy ones, the simplest first.

    In a `fixed` installation, level and speed are not among them. Where the file is `recoded`, a
    slight gain is: MP3 encoders turn the level down by half a decibel.
    """
    levels = _LevelFit(views, profile, top_hz)
    healthy_fine = profile.views["fine"][levels.closest(_NEIGHBOURS)].mean(axis=0)
    hz = profile.frequencies["fine"]
    band = slice(int(np.searchsorted(hz, top_hz)))
    fine, healthy_fine, hz = views["fine"][band], healthy_fine[band], hz[band]
    speed = 0.0 if fixed else _speed(fine, healthy_fine, hz)
    echo = _echo(np.interp(hz * (1 + speed), hz, fine) - healthy_fine, hz)
    shapes = [SetupChange(speed=speed), echo, replace(echo, speed=speed)]
    shapes = [shape for shape in dict.fromkeys(shapes) if shape]
    gains = levels.changes(allow_gain=not fixed)
    if recoded and not gains and LEAST_GAIN_DB / 2 <= abs(levels.gain_db) <= _NO_GAIN_DB:
        gains = [SetupChange(gain_db=levels.gain_db)]
    both = [replace(s, gain_db=g.gain_db, tilt_db=g.tilt_db) for s in shapes[-1:] for g in gains]
    return [*gains[:1], *shapes, *gains[1:], *both]


class _LevelFit:
    """Weighted least squares of a gain and a tilt against every healthy window at once.

    A gain moves everything alike, so the overall level has a say too: the steadier it is among
    healthy windows, the more. That keeps a fault in part of the spectrum from passing as gain.
    The machine's own tones have one as well, since the background hides all else.
    """

    def __init__(self, views: Arrays, profile: HealthyProfile, top_hz: float) -> None:
        power = 10 ** (views["fine"] / 10)
        overall = profile.overall_db[:, None]
        differences = [overall_db(views) - overall]
        octaves = [np.atleast_1d(_octaves(profile.frequencies["fine"]) @ power / power.sum())]
        weights = [np.atleast_1d(1 / (overall.var() + _LEVEL_VARIANCE))]
        for name in ("steady", "impacts"):
            hz = profile.frequencies[name]
            inside = hz <= max(top_hz, hz[1])
            healthy = profile.views[name][:, inside]
            differences.append(views[name][inside] - healthy)
            steadiness = 1 / (healthy.var(axis=0) + 1)
            steadiness /= steadiness.sum()
            weights.append(steadiness / (np.var(healthy @ steadiness) + _LEVEL_VARIANCE))
            octaves.append(_octaves(hz[inside]))
        places, steadiness = profile.own_tones
        hz = profile.frequencies["fine"][places]
        healthy = tone_levels(profile.views["fine"], places)
        differences.append(tone_levels(views["fine"][None], places) - healthy)
        weights.append(_MOST_SAY_OF_TONES * steadiness / max(steadiness.sum(), _CLEAR_TONES))
        weights[-1] *= hz <= top_hz
        octaves.append(_octaves(hz))
        difference, weight, octave = np.hstack(differences), np.hstack(weights), np.hstack(octaves)
        weight /= weight.sum()
        self._middle = float(octave @ weight)
        octave = octave - self._middle
        self._gains = difference @ weight
        self._tilts = difference @ (weight * octave) / (weight @ octave**2)
        self._as_is = np.square(difference) @ weight
        self._after_gain = self._as_is - self._gains**2
        self._after_tilt = self._after_gain - self._tilts**2 * (weight @ octave**2)
        self.gain_db = float(self._gains[np.argsort(self._after_gain)[:3]].mean())

    def closest(self, count: int) -> Array:
        return np.argsort(self._after_tilt)[:count]

    def changes(self, *, allow_gain: bool) -> list[SetupChange]:
        """Each is offered only if it explains much of what the simpler one leaves."""
        found = []
        gain = self.gain_db
        if (
            allow_gain
            and LEAST_GAIN_DB <= abs(gain) <= MOST_GAIN_DB
            and self._after_gain.min() < _LEFT_BY_GAIN * self._as_is.min()
        ):
            found.append(SetupChange(gain_db=gain))
        best = self.closest(3)
        tilt, gain = float(self._tilts[best].mean()), float(self._gains[best].mean())
        at_pivot = gain - tilt * self._middle
        with_gain = abs(at_pivot) > _NO_GAIN_DB
        left = _LEFT_BY_TILT_WITH_GAIN if with_gain else _LEFT_BY_TILT
        if (
            LEAST_TILT <= abs(tilt) <= MOST_TILT
            and min(abs(gain), abs(at_pivot)) <= (MOST_GAIN_DB if allow_gain else _NO_GAIN_DB)
            and self._after_tilt.min() < left * self._after_gain.min()
        ):
            found.append(SetupChange(gain_db=at_pivot, tilt_db=tilt))
        return found


def _octaves(hz: Array) -> Array:
    return np.log2(np.maximum(hz, _LOWEST_TILTED_HZ) / _PIVOT_HZ)


def _detrended(values: Array, width: int) -> Array:
    sums = np.cumsum(np.pad(values.astype(float), (width // 2 + 1, width // 2), mode="reflect"))
    width = width // 2 * 2 + 1
    return values - (sums[width:] - sums[:-width]) / width


def _speed(fine: Array, healthy: Array, hz: Array) -> float:
    """On a log-frequency axis, a change of speed slides the whole pattern of peaks along."""
    grid = np.exp(np.arange(np.log(hz[24]), np.log(hz[-1]), _LOG_STEP))
    ours, theirs = (_detrended(np.interp(grid, hz, each), 500) for each in (fine, healthy))
    most = int(MOST_SPEED / _LOG_STEP)
    size = scipy.fft.next_fast_len(len(grid) + most, real=True)
    match = scipy.fft.irfft(scipy.fft.rfft(ours, size) * scipy.fft.rfft(theirs, size).conj(), size)
    match = np.roll(match, most)[: 2 * most + 1]
    match /= np.linalg.norm(ours) * np.linalg.norm(theirs) + 1e-9
    best = int(match.argmax())
    if best in (0, 2 * most) or match[best] < max(_LEAST_MATCH, match[most] + 0.03):
        return 0.0
    before, peak, after = match[best - 1 : best + 2]
    lag = best - most + 0.5 * (before - after) / (before - 2 * peak + after)
    speed = math.expm1(lag * _LOG_STEP)
    return speed if abs(speed) >= LEAST_SPEED else 0.0


def _echo(difference_db: Array, hz: Array) -> SetupChange:
    """An echo ripples the spectrum evenly, which is one peak in the difference's cepstrum."""
    size = scipy.fft.next_fast_len(16 * len(hz), real=True)
    ripple = np.append(0, _detrended(difference_db, len(hz) // 4))
    cepstrum = 2 * scipy.fft.rfft(ripple, size).real / len(hz) * math.log(10) / 20
    delays = np.arange(len(cepstrum)) / (size * hz[0])
    cepstrum[(delays < SHORTEST_ECHO_S) | (delays > LONGEST_ECHO_S)] = 0
    best = int(cepstrum.argmax())
    # The analysis window overlaps its own echo only in part: the Hann window's autocorrelation.
    lag = delays[best] * hz[0]
    overlap = (1 - lag) * (2 + np.cos(2 * np.pi * lag)) / 3 + np.sin(2 * np.pi * lag) / (2 * np.pi)
    gain = float(cepstrum[best] / overlap)
    stands_out = cepstrum[best] > 5 * np.sqrt(np.mean(np.square(cepstrum[cepstrum != 0])))
    if stands_out and WEAKEST_ECHO <= gain <= STRONGEST_ECHO:
        return SetupChange(echo_s=float(delays[best]), echo_gain=gain)
    return SetupChange()
