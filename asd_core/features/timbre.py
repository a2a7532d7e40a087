"""The seven timbral features of Ogura and Unoki, per frame and for a whole window.

The first five follow the University of Surrey's timbral models (Pearce et al., AudioCommons
D5.8), whose regressions onto listeners' ratings give the constants here. Each is measured on
short spectra, which are then pooled over a frame or over the window as the models pool a file.
"""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import scipy.fft
from numpy.lib.stride_tricks import sliding_window_view

from asd_core.arrays import Array
from asd_core.audio.sound import resample
from asd_core.features import decay, loudness
from asd_core.features.roughness import peak_roughness, spectral_peaks
from asd_core.features.spectra import frame_length

SOUNDS_LIKE = {
    "boominess": "A deep drone or boom, like a lorry idling outside.",
    "brightness": "How much treble there is: dull when low, hissing or ringing when high.",
    "depth": "A low, weighty, lingering sound, as from something large.",
    "roughness": "A harsh buzz or rasp, made by tones that beat against each other.",
    "sharpness": "A piercing edge, like a squeal or escaping air.",
    "shimmer": "How unsteady the level is from instant to instant: clicks, knocks and rattles.",
    "predominant_frequency": "The pitch of the strongest part of the sound.",
}
FEATURES = tuple(SOUNDS_LIKE)
SHIMMER = FEATURES.index("shimmer")
PREDOMINANT = FEATURES.index("predominant_frequency")

_MODELS_RATE = 44_100
_HIGHEST_RATE = 48_000
_SPECTRUM_S = 4096 / _MODELS_RATE
_ROUGHNESS_S = 0.05
_TARGET_LUFS = -24
_LOWEST_HZ = 20
_TINY = 1e-12


@dataclass(frozen=True)
class TimbreRecipe:
    """Saved in each model, so that its scores outlast these defaults."""

    frame_s: float = 0.256
    hop_s: float = 0.128
    top_share: float = 0.875
    """Of half the sample rate. Resamplers and encoders disturb the rest."""
    cycle_s: float = 0.008

    def times_s(self, frames: int) -> Array:
        """The frames' centres."""
        return self.frame_s / 2 + self.hop_s * np.arange(frames)


DEFAULT_RECIPE = TimbreRecipe()


def timbre_frames(samples: Array, rate: int, recipe: TimbreRecipe = DEFAULT_RECIPE) -> Array:
    """(7, frames) of at least half a second of mono sound, in the order of FEATURES.

    Ten seconds give 77 frames. The recording's level changes nothing. All seven run from about
    0 to 100: the predominant frequency is in semitones above 20 Hz.
    """
    return _Measured(samples, rate, recipe).frames()


def whole_timbre(samples: Array, rate: int) -> Array:
    """(7,): the five as the timbral models give them for a file, the others as frame means."""
    measured = _Measured(samples, rate, DEFAULT_RECIPE)
    five = measured.five(None, decay.mean_decay_s(measured.samples, measured.rate))[:, 0]
    return np.array([*five, measured.shimmer().mean(), measured.predominant().mean()])


def as_hz(semitones: Array | float) -> Array:
    """A value of predominant_frequency as a frequency."""
    return _LOWEST_HZ * 2 ** (np.asarray(semitones) / 12)


class _Measured:
    """A window's short spectra at the models' standard loudness, and what is pooled from them."""

    def __init__(self, samples: Array, rate: int, recipe: TimbreRecipe) -> None:
        self.rate, self.recipe = min(rate, _HIGHEST_RATE), recipe
        samples = resample(np.asarray(samples, np.float32), rate, self.rate)
        # Squares of very loud or very quiet floats would leave float32's range.
        self.samples = samples / (np.abs(samples).max() or np.float32(1))
        count = int((len(samples) / self.rate - recipe.frame_s) / recipe.hop_s + 1e-6) + 1
        self.centres_s = recipe.times_s(max(count, 1))
        size = frame_length(_SPECTRUM_S, self.rate)
        self.weights = _weights(self.rate, size, recipe.top_share)
        magnitudes, self.times_s = self._spectra(size, size)
        self.power = np.square(magnitudes) * float(2 / (size * np.sum(_hamming(size) ** 2)))
        heard = self.power @ self.weights.k
        lufs = loudness.integrated_lufs(heard, hop_s=size / 2 / self.rate)
        self.gain = min(10 ** ((_TARGET_LUFS - lufs) / 20), 1.0)

    def frames(self) -> Array:
        power, block_s = decay.block_power(self.samples, self.rate)
        sounding_s = self.recipe.frame_s * decay.sounding_share(self._framed(power, block_s))
        five = self.five(self.centres_s, sounding_s)
        return np.vstack([five, self.shimmer(), self.predominant()]).astype(np.float32)

    def five(self, centres_s: Array | None, decay_s: Array | float) -> Array:
        """(5, frames) around `centres_s`, or (5, 1) for the whole window."""
        pool = self._pool(self.times_s, centres_s)
        spectrum = pool @ self.power
        boominess, sharpness = self._from_loudness(pool)
        brightness, depth = (
            _brightness(spectrum, self.weights),
            _depth(spectrum, decay_s, self.weights),
        )
        return np.stack([boominess, brightness, depth, self._roughness(centres_s), sharpness])

    def shimmer(self) -> Array:
        """The mean change of peak amplitude from one cycle to the next, in dB above 1%.

        It is amplified twice: treble is raised by 6 dB an octave, so that rumble hides no click,
        and the change is set against the window's usual amplitude rather than the frame's own.
        """
        size = round(self.recipe.cycle_s * self.rate)
        slopes = np.abs(_slopes(self.samples, self.recipe.top_share))
        peaks = decay.blocks_of(slopes, size).max(axis=1)
        changes = np.abs(np.diff(self._framed(peaks, size / self.rate))).mean(axis=1)
        usual = np.median(peaks) + 1e-4 * peaks.max() + _TINY
        return 20 * np.log10(1 + 100 * changes / usual)

    def predominant(self) -> Array:
        """The mean pitch of a spectrum whose peaks are amplified by squaring its power."""
        spectrum = (self._pool(self.times_s, self.centres_s) @ self.power) * self.weights.k
        amplified = np.square(spectrum / (spectrum.max(axis=1, keepdims=True) + 1e-30)) + _TINY
        semitones = 12 * np.log2(np.maximum(self.weights.hz / _LOWEST_HZ, 1))
        return amplified @ semitones / amplified.sum(axis=1)

    def _from_loudness(self, pool: Array) -> tuple[Array, Array]:
        pattern = loudness.specific_loudness(self.weights.thirds @ self.power.T * self.gain**2)
        total = pattern.sum(axis=0) + _TINY
        energy = self.power.sum(axis=1) + _TINY**2

        def by_energy(values: Array) -> Array:
            return np.log10(pool @ (values * energy) / (pool @ energy) + 1e-3)

        level = 10 * np.log10(
            np.exp(pattern * _BOOM_WEIGHTS[:, None] * np.log(10) / 10).sum(axis=0)
        )
        booming = by_energy(level * pattern[_BARK_HZ < 280].sum(axis=0) / total)
        low_level = np.log10(pool @ (_LOW_WEIGHTS @ pattern[: len(_LOW_WEIGHTS)]) + 1e-3)
        acum = 0.11 * (_SHARP_WEIGHTS @ pattern) / total
        return (
            43.674027 * booming - 10.900547 * low_level + 26.836531,
            102.505089 * by_energy(acum) + 34.432655,
        )

    def _roughness(self, centres_s: Array | None) -> Array:
        size = frame_length(_SPECTRUM_S, self.rate)
        magnitudes, times_s = self._spectra(round(_ROUGHNESS_S * self.rate), size)
        # A pair's roughness grows as amplitude^0.2, and the models' spectra are sums at 44.1 kHz.
        scale = (self.gain * _MODELS_RATE / self.rate) ** 0.2
        beating = self._pool(times_s, centres_s) @ peak_roughness(magnitudes, self.weights.hz)
        return np.maximum(13.987796 * np.log10(scale * beating + _TINY) + 48.976066, 0)

    def _spectra(self, length: int, size: int) -> tuple[Array, Array]:
        """(count, bins) magnitudes of half-overlapping Hamming windows, and their centres."""
        pieces = sliding_window_view(self.samples, length)[:: length // 2]
        spectra = scipy.fft.rfft(pieces * _hamming(length), size)[:, : len(self.weights.hz)]
        return np.abs(spectra), (np.arange(len(pieces)) * (length // 2) + length / 2) / self.rate

    def _pool(self, times_s: Array, centres_s: Array | None) -> Array:
        """(frames, times): each frame's mean over the short pieces that lie in it."""
        if centres_s is None:
            return np.full((1, len(times_s)), 1 / len(times_s), np.float32)
        outside_s = np.abs(times_s - centres_s[:, None]) - self.recipe.frame_s / 2
        inside = np.clip(0.5 - outside_s / (times_s[1] - times_s[0]), 0, 1)
        return (inside / inside.sum(axis=1, keepdims=True)).astype(np.float32)

    def _framed(self, values: Array, step_s: float) -> Array:
        """(frames, steps) of a series with one value every `step_s`."""
        runs = sliding_window_view(values, min(round(self.recipe.frame_s / step_s), len(values)))
        starts = np.round((self.centres_s - self.recipe.frame_s / 2) / step_s).astype(int)
        return runs[np.minimum(starts, len(runs) - 1)]


@dataclass(frozen=True)
class _Weights:
    """Power responses, by bin."""

    hz: Array
    k: Array
    thirds: Array
    audible: Array
    above_100: Array
    above_2000: Array
    below_500: Array
    below_2000: Array


@lru_cache(maxsize=8)
def _weights(rate: int, size: int, top_share: float) -> _Weights:
    hz = np.fft.rfftfreq(size, 1 / rate)
    hz = hz[hz <= top_share * rate / 2]

    def passed(corner_hz: float, *, high: bool) -> Array:
        """By three second-order Butterworth filters in a row, at the models' rate."""
        warped = np.tan(np.pi * np.minimum(hz, 22_000) / _MODELS_RATE)
        low = 1 / (1 + (warped / np.tan(np.pi * corner_hz / _MODELS_RATE)) ** 4)
        response = (1 - low if high else low) ** 3
        return np.where(response > _TINY, response, 0)

    audible = passed(20, high=True)
    responses = (
        hz,
        loudness.k_weighting(hz),
        loudness.third_octave_filters(hz),
        audible,
        *(audible * passed(corner, high=True) for corner in (100, 2000)),
        *(audible * passed(corner, high=False) for corner in (500, 2000)),
    )
    return _Weights(*(response.astype(np.float32) for response in responses))


@lru_cache(maxsize=16)
def _hamming(length: int) -> Array:
    return np.hamming(length).astype(np.float32)


def _slopes(samples: Array, top_share: float) -> Array:
    """The first difference of the sound below `top_share` of half the rate."""
    cutoff, reach = top_share - 0.05, 20
    low_pass = cutoff * np.sinc(cutoff * np.arange(-reach, reach + 1)) * _hamming(2 * reach + 1)
    taps = np.diff(low_pass, prepend=0, append=0).astype(np.float32)
    return np.convolve(
        np.pad(samples, (reach + 1, reach), "reflect", reflect_type="odd"), taps, "valid"
    )


def _centroid(spectrum: Array, response: Array, hz: Array) -> Array:
    return spectrum @ (response * hz) / (spectrum @ response + 1e-30)


def _brightness(spectrum: Array, weights: _Weights) -> Array:
    high_share = spectrum @ weights.above_2000 / (spectrum @ weights.audible + 1e-30)
    centroid = np.maximum(_centroid(spectrum, weights.above_100, weights.hz), 20)
    return 4.613128 * np.log10(high_share + 1e-9) + 17.378889 * np.log10(centroid) + 17.434734


def _depth(spectrum: Array, decay_s: Array | float, weights: _Weights) -> Array:
    audible = spectrum * weights.audible
    low_share = spectrum @ weights.below_500 / (audible.sum(axis=1) + 1e-30)
    centroid = np.minimum(_centroid(spectrum, weights.below_2000, weights.hz), 2000)
    rows, bins = spectral_peaks(audible, 0.01 * audible.max(axis=1, keepdims=True) + 1e-30)
    lowest = audible.argmax(axis=1)
    np.minimum.at(lowest, rows, bins)
    ringing = 4.750863 + 3.878234 * low_share - 0.854483 * low_share**10 / (low_share**10 + 0.2)
    return (
        66.695344
        - 0.004370357 * centroid
        + 32.837432 * low_share
        - 14.217439 * np.log10(weights.hz[np.maximum(lowest, 1)])
        + ringing * np.log10(decay_s)
    )


_BARK_HZ = 600 * np.sinh(loudness.BARK / 6)
# Hatano and Hashimoto's booming weights, by third octave from 25 Hz.
_BOOM_WEIGHTS = 2.13 * np.exp(-0.151 * (np.log(_BARK_HZ / 25) / np.log(31.5 / 25) + 1))
_BOOM_WEIGHTS[:4] = 0.8, 1.05, 1.1, 1.18
# Fastl's weights, which rise above 14 Bark, times the place.
_SHARP_WEIGHTS = loudness.BARK * np.where(
    loudness.BARK > 14, np.polyval([0.00012, -0.0056, 0.1, -0.81, 3.5], loudness.BARK), 1
)
_LOW_WEIGHTS = 1 - (np.arange(70) / 35 - 1) ** 2
