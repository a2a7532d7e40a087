"""The SVD front end of Igoshin et al., "SVD decomposition with autoencoders" (DCASE 2025)."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from asd_core.arrays import Array, Arrays
from asd_core.features.frames import FrameRecipe
from asd_core.features.spectra import istft, power_spectrogram, stft
from asd_core.settings import setting

DB_PER_NEPER = 20 / np.log(10)


@dataclass(frozen=True)
class SvdRecipe(FrameRecipe):
    components: int = setting(32, "How many spectral shapes describe a frame.", low=1, high=128)
    most_bands: int = 512
    """Above 16 kHz neighbouring bins are averaged, so memory does not grow with the rate."""
    noise_kept: float = 0.1
    """Subtraction leaves at least this share of the stationary noise's power."""
    power_floor: float = 1e-13
    """About the rounding noise of 16-bit sound."""

    def band_bins(self, rate: int) -> Array:
        """The bin at which each band starts, and the end of the last. Bin 0 is left out."""
        bins = int(self.top_share * (self.size(rate) // 2))
        return np.arange(1, bins + 2, -(-bins // self.most_bands))

    def edges_hz(self, rate: int) -> Array:
        return np.minimum((self.band_bins(rate) - 0.5) * rate / self.size(rate), rate / 2)


def stationary_noise(power: Array) -> Array:
    """The mean of (bins, frames) power over time, each frame weighted by 1 / its RMS."""
    weights = 1 / np.sqrt(power.sum(axis=0))
    return power @ (weights / weights.sum())


def band_power(samples: Array, rate: int, recipe: SvdRecipe) -> Array:
    """(bands, frames) of mono samples."""
    size, bins = recipe.size(rate), recipe.band_bins(rate)
    power = power_spectrogram(samples, size=size, hop=size // 2)[bins[0] : bins[-1]]
    return power.reshape(len(bins) - 1, -1, power.shape[1]).mean(axis=1) + recipe.power_floor


def log_amplitudes(samples: Array, rate: int, recipe: SvdRecipe) -> Array:
    """(bands, frames) natural logarithm of the amplitude, less the clip's stationary noise."""
    power = band_power(samples, rate, recipe)
    noise = stationary_noise(power)[:, None]
    return 0.5 * np.log(np.maximum(power - noise, recipe.noise_kept * noise))


def apply_gains(samples: Array, rate: int, recipe: SvdRecipe, gains: Array) -> Array:
    """Scales each (band, frame) of the sound, keeping its phase. What is in no band is dropped."""
    size, bins = recipe.size(rate), recipe.band_bins(rate)
    spectra = stft(samples, size=size, hop=size // 2, centre=True)
    # Centred frames start one hop before those of `band_power`, and end after them.
    frames = np.clip(np.arange(spectra.shape[1]) - 1, 0, gains.shape[1] - 1)
    mask = np.zeros(spectra.shape, np.float32)
    mask[bins[0] : bins[-1]] = np.repeat(gains[:, frames], np.diff(bins), axis=0)
    return istft(spectra * mask, hop=size // 2, length=len(samples))


@dataclass(frozen=True)
class Basis:
    """The leading left singular vectors of spectrograms joined along time."""

    shapes: Array
    """(bands, components), orthonormal."""
    singular_values: Array
    """All of them, largest first."""
    variance_kept: Array
    """By the first 1, 2, ... shapes: 1 − squared error / variance about the mean spectrum."""
    mean: Array
    """Of each component over the frames that the basis was fitted to."""
    spread: Array
    """Their standard deviations."""

    def project(self, spectrogram: Array) -> Array:
        """The feature-gram, (components, frames)."""
        return self.shapes.T @ spectrogram.astype(np.float32)

    def rebuild(self, spectrogram: Array, rank: int) -> Array:
        return self.shapes[:, :rank] @ self.project(spectrogram)[:rank]

    def arrays(self) -> Arrays:
        return dict(vars(self))


def fit_basis(spectrograms: Iterable[Array], components: int) -> Basis:
    """From the Gram matrix, a spectrogram at a time, so that memory does not grow with them."""
    gram, total, frames = np.zeros(()), np.zeros(()), 0
    for spectrogram in spectrograms:
        exact = spectrogram.astype(np.float64)
        gram, total = gram + exact @ exact.T, total + exact.sum(axis=1)
        frames += exact.shape[1]
    energies, vectors = np.linalg.eigh(gram)
    energies, shapes = np.maximum(energies[::-1], 0), vectors[:, ::-1][:, :components]
    # A singular vector's sign is arbitrary: make its largest value positive on every computer.
    shapes = shapes * np.sign(shapes[np.abs(shapes).argmax(axis=0), np.arange(shapes.shape[1])])
    variance = max(float(energies.sum() - total @ total / frames), 1e-12)
    kept = np.clip(1 - (energies.sum() - np.cumsum(energies)) / variance, 0, 1)
    mean = total @ shapes / frames
    spread = np.sqrt(np.maximum(energies[: len(mean)] / frames - mean**2, 1e-6))
    return Basis(np.ascontiguousarray(shapes, np.float32), np.sqrt(energies), kept, mean, spread)
