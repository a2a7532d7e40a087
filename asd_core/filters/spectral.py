"""An instant Wiener filter that takes out no more noise than the healthy recordings held."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from asd_core.arrays import Array, Arrays
from asd_core.features.spectra import (
    POWER_FLOOR,
    frame_length,
    hann,
    istft,
    power_spectrogram,
    stft,
)
from asd_core.filters.base import Filter, FilterData
from asd_core.part import Needs
from asd_core.progress import Progress
from asd_core.settings import setting

_PEAK_BINS = 11


@dataclass(frozen=True)
class SpectralSettings:
    most_cut_db: float = setting(25.0, "The most that any sound is turned down.", low=0, high=60)
    window_s: float = 0.064
    machine_quantile: float = 0.25
    machine_margin: float = 1.5
    """The machine's own power varies, and is left alone up to this many times its usual."""
    smoothed_frames: int = 15
    smoothed_bins: int = 5
    steady_frames: int = 31


class Spectral(Filter[SpectralSettings]):
    name = "spectral"
    summary = "Turns down the kind of noise that the healthy clips had; new sound gets through."
    Settings = SpectralSettings
    needs = Needs(uses=("clean", "noise"))

    @property
    def _size(self) -> int:
        return frame_length(self.settings.window_s, self.setup.rate)

    def fit(self, data: FilterData, progress: Progress) -> None:
        def spectra(windows: Sequence[Array]) -> list[Array]:
            size = self._size
            return [power_spectrogram(w, size=size, hop=size // 2).mean(axis=1) for w in windows]

        healthy = spectra([samples[0] for samples in data.healthy])
        self._learn(healthy, spectra(data.clean), spectra(data.noise))

    def fit_to_spectra(self, hz: Array, power: Array) -> None:
        """From healthy windows' mean power, (windows, bins), in finer bins centred on `hz`."""
        step = hz[1] - hz[0]
        edges = (np.arange(self._size // 2 + 2) - 0.5) * self.setup.rate / self._size
        covered = np.flatnonzero((edges[:-1] >= hz[0] - step) & (edges[1:] <= hz[-1] + step))
        nearest = np.clip(np.arange(len(edges) - 1), covered[0], covered[-1])
        totals = np.cumsum(power, axis=1, dtype=float)
        self._learn([np.diff(np.interp(edges, hz + step / 2, row))[nearest] for row in totals])

    def _learn(
        self, healthy: Sequence[Array], clean: Sequence[Array] = (), noise: Sequence[Array] = ()
    ) -> None:
        """Noise only adds, so the machine is what even the quiet clips have."""
        machine = np.quantile(healthy, self.settings.machine_quantile, axis=0)
        if clean:
            machine = np.mean(clean, axis=0)
        elif noise:
            machine = np.maximum(machine - np.quantile(noise, 0.2, axis=0), 0.1 * machine)
        machine = self._smoothed(machine) * self.settings.machine_margin
        extra = [*(self._smoothed(np.array(healthy)) - machine), *map(self._smoothed, noise)]
        state = {"machine": machine, "noise": np.max(extra, axis=0, initial=0)}
        self.restore({name: power.astype(np.float32) for name, power in state.items()})

    def _smoothed(self, power: Array, frames: int = 1) -> Array:
        """Over neighbouring bins, on the last axis, and over frames on the one before."""
        from scipy.ndimage import uniform_filter

        sizes = (frames, self.settings.smoothed_bins)[-power.ndim :]
        return np.maximum(uniform_filter(power, sizes), 0)

    def apply(self, samples: Array) -> Array:
        from scipy.ndimage import minimum_filter1d

        size, length, settings = self._size, samples.shape[1], self.settings
        hop = size // 2
        spectra = stft(np.pad(samples[0], (0, -length % hop)), size=size, hop=hop, centre=True).T
        power = np.square(np.abs(spectra)) * float(2 / (size * np.sum(hann(size) ** 2)))
        lasting = self._smoothed(power, settings.smoothed_frames)
        machine, most_noise = self._state["machine"], self._state["noise"]
        steady = minimum_filter1d(lasting, settings.steady_frames, axis=0)
        # However noisy the healthy clips were, a steady tone that none of them had is kept.
        new_tones = np.maximum(_peaks(steady, margin=2) - _peaks(machine + most_noise, margin=1), 0)
        noise = np.clip(lasting - machine - new_tones, 0, most_noise)
        gain = 1 - noise / (lasting + POWER_FLOOR)
        spectra *= np.maximum(gain, 10 ** (-settings.most_cut_db / 20))
        return istft(spectra.T, hop=hop, length=length).astype(np.float32, copy=False)

    def state(self) -> Arrays:
        return self._state

    def restore(self, state: Arrays) -> None:
        self._state = {"machine": state["machine"], "noise": state["noise"]}


def _peaks(power: Array, margin: float) -> Array:
    """The power by which narrow peaks on the last axis pass `margin` times their surroundings."""
    from scipy.ndimage import grey_opening

    return np.maximum(power - margin * grey_opening(power, size=_PEAK_BINS, axes=-1), 0)
