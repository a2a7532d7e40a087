"""A fixed beam on the machine, learned from healthy recordings with no geometry given."""

from dataclasses import dataclass

import numpy as np
import scipy.fft
from numpy.lib.stride_tricks import sliding_window_view

from asd_core.arrays import Array, Arrays
from asd_core.errors import AsdError
from asd_core.features.spectra import frame_length, hann
from asd_core.filters.base import Filter, FilterData
from asd_core.filters.microphones import adjoint, covariances, loaded
from asd_core.progress import Progress
from asd_core.settings import setting

WINDOW_S = 0.032
_NEARER_BY_DB = 6
_CHANGED_GAIN_DB = 3
_CLEAR_LIKENESS = 0.3
_BLOCK_IN_TAPS = 8
_REMARKS = {
    "array": "The beam points at the sound that every healthy clip has.",
    "near-far": "What the far microphone hears is taken out of the near one (the first).",
}


@dataclass(frozen=True)
class SpatialSettings:
    microphones: str = setting(
        "auto",
        "An array, or one microphone near the machine (first) and one far from it.",
        choices=("auto", "array", "near-far"),
    )
    window_s: float = WINDOW_S
    loading: float = 0.1
    """Keeps the beam from leaning on small differences, which a few clips cannot measure."""


class Spatial(Filter[SpatialSettings]):
    name = "spatial"
    summary = "Aims two or more fixed microphones at the machine, and turns the rest down."
    Settings = SpatialSettings
    needs_all_channels = True

    def fit(self, data: FilterData, progress: Progress) -> None:
        count = len(data.healthy[0])
        if count < 2:
            raise AsdError(
                "spatial needs two or more microphones, and these recordings have one. "
                "Choose another filter."
            )
        size = frame_length(self.settings.window_s, self.setup.rate)
        each = loaded(covariances(data.healthy, size), 1e-4)
        # The harmonic mean keeps what every clip has; the plain mean has the noise too.
        machine = np.linalg.inv(np.linalg.inv(each).mean(axis=0))
        mixture = loaded(each.mean(axis=0), self.settings.loading)
        kind = self.settings.microphones
        if kind == "auto":
            kind = "near-far" if count == 2 and _first_is_nearer(machine) else "array"
        gains = _near_less_far(mixture) if kind == "near-far" else _beam(machine, mixture)
        taps = np.roll(scipy.fft.irfft(gains.T, size), size // 2, axis=1) * hann(size)
        wiring = np.array([_wiring(samples) for samples in data.healthy])
        self.restore({"taps": taps.astype(np.float32), "wiring": wiring})
        self.notes = {"microphones": kind, "remark": _REMARKS[kind]}

    def objection(self, samples: Array) -> str:
        (levels, likeness), (healthy_levels, healthy_likeness) = (
            _wiring(samples),
            self._wiring.swapaxes(0, 1),
        )
        off_db = levels - np.clip(levels, healthy_levels.min(axis=0), healthy_levels.max(axis=0))
        if np.abs(off_db).max() > _CHANGED_GAIN_DB:
            return f"One microphone's level is {np.abs(off_db).max():.0f} dB out from the others'"
        if ((likeness * healthy_likeness).max(axis=0) < -(_CLEAR_LIKENESS**2)).any():
            return "One microphone's polarity is reversed"
        return ""

    def apply(self, samples: Array) -> Array:
        """Filter and sum, by overlap-save: exactly linear, so it adds no sound of its own."""
        count, size = self._taps.shape
        if len(samples) != count:
            raise AsdError(
                f"This model's spatial filter needs {count} microphones, and the recording has "
                f"{len(samples)} that work. Record with the same microphones as for training."
            )
        block, length = _BLOCK_IN_TAPS * size, samples.shape[1]
        step = block - size
        padded = np.pad(samples, [(0, 0), (size // 2, size // 2 + -length % step)])
        spectra = scipy.fft.rfft(sliding_window_view(padded, block, axis=1)[:, ::step])
        spectra *= self._responses[:, None]
        summed = scipy.fft.irfft(spectra.sum(axis=0), block)
        return summed[:, size:].reshape(-1)[:length].astype(np.float32, copy=False)

    def state(self) -> Arrays:
        return {"taps": self._taps, "wiring": self._wiring}

    def restore(self, state: Arrays) -> None:
        self._taps, self._wiring = state["taps"], state["wiring"]
        self._responses = scipy.fft.rfft(self._taps, _BLOCK_IN_TAPS * self._taps.shape[1])


def _wiring(samples: Array) -> Array:
    """Each microphone's level against the first's, in dB, and its correlation with it."""
    power = np.einsum("cn,cn->c", samples, samples) + 1e-20
    likeness = samples @ samples[0] / np.sqrt(power) / np.sqrt(power[0])
    return np.stack([10 * np.log10(power / power[0]), likeness])


def _beam(machine: Array, mixture: Array) -> Array:
    """(bins, channels) gains with the largest share of machine, scaled to microphone 0."""
    whiten = np.linalg.inv(np.linalg.cholesky(mixture))
    beam = adjoint(whiten) @ np.linalg.eigh(whiten @ machine @ adjoint(whiten))[1][..., -1:]
    heard = machine @ beam
    return (beam.conj() * heard[:, :1] / (adjoint(beam) @ heard))[..., 0]


def _near_less_far(mixture: Array) -> Array:
    """Gains that subtract the first microphone's least-squares prediction from the others."""
    prediction = np.linalg.solve(mixture[:, 1:, 1:], mixture[:, 1:, :1])[..., 0].conj()
    return np.column_stack([np.ones(len(mixture)), -prediction])


def _first_is_nearer(machine: Array) -> bool:
    """The machine need not fill the spectrum, so a quarter of it is enough."""
    ratios = machine[:, 0, 0].real / machine[:, 1, 1].real
    return bool(10 * np.log10(np.quantile(ratios, 0.75)) > _NEARER_BY_DB)
