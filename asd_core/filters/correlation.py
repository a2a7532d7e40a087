"""Correlation-based filtering (Bürli, Hamdan and Kastanis, 2025).

A U-Net learns to find one sound among others that it is mixed with. Trained on machine-only
recordings it extracts the machine; trained on noise-only ones it extracts the noise, which is then
subtracted.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from asd_core import extras
from asd_core.arrays import Array, Arrays
from asd_core.errors import AsdError
from asd_core.features.spectra import frame_length, power_spectrogram
from asd_core.filters.base import Filter, FilterData
from asd_core.filters.blocks import in_blocks
from asd_core.filters.measures import rms
from asd_core.filters.unet.mixtures import Mixer, Sounds, hold_out
from asd_core.filters.unet.settings import CorrelationSettings
from asd_core.part import Needs
from asd_core.progress import Progress
from asd_core.synthetic.machines import KINDS, machine_sound
from asd_core.synthetic.noises import noise_bank

if TYPE_CHECKING:
    from asd_core.filters.unet.network import UNet

# A fault changes the machine's colour, and a filter that knew only one would take it out.
_MACHINE_COLOUR_DB = 6
_LEAST_USEFUL_GAIN_DB = 0.1
_GENERATED_S = 3.0
_GENERATED_NOISES = 120
_GENERATED_MACHINES = 60
_RECORDINGS = {
    "machine": "machine-only recordings (clean)",
    "noise": "noise-only recordings (noise)",
}
_METHODS = {
    "machine": "learned from machine-only recordings to pick the machine out",
    "noise": "learned from noise-only recordings to pick the noise out, which is then subtracted",
}


class Correlation(Filter[CorrelationSettings]):
    name = "correlation"
    summary = "Learns to take the noise out, from machine-only or noise-only recordings."
    Settings = CorrelationSettings
    needs = Needs(requires_one_of=("clean", "noise"), uses=("others", "interference"))
    extra = "neural"
    learns_from_healthy = False

    @classmethod
    def estimate_seconds(cls, settings: CorrelationSettings, audio_s: float) -> float:
        per_second = 0.009 * (0.5 + 0.5 * (settings.width / 16) ** 2)
        if settings.sweep == "quick":
            return 10 + settings.steps * settings.batch * settings.example_s * per_second
        # For twelve candidates and two minutes of sound to learn from, without early stopping.
        return 12 * settings.epochs * 120 * per_second

    def fit(self, data: FilterData, progress: Progress) -> None:
        import torch

        from asd_core.filters.unet.sweep import Sweep
        from asd_core.filters.unet.trial import Trial
        from asd_core.neural import best_device

        settings, rate = self.settings, self.setup.rate
        mode = self._mode(data)
        progress(0, "Making noises to train on")
        wanted = hold_out(data.clean if mode == "machine" else data.noise)
        sources = {name: hold_out(sounds) for name, sounds in self._sources(data, mode).items()}
        network = self._new_network()
        hop = network.size // 2
        length = round(settings.example_s * rate / hop) * hop
        training, held_out = (
            Mixer(wanted[part], {name: each[part] for name, each in sources.items()}, rate, length)
            for part in (0, 1)
        )
        colour_db = _MACHINE_COLOUR_DB if mode == "machine" else 0
        training = replace(training, varied=settings.varied, wanted_colour_db=colour_db)
        network.usual[:] = torch.from_numpy(_usual_spectrum(wanted[0], network.size))
        sweep = Sweep(settings, training, held_out, self.setup.seed, progress)
        by_remainder = mode == "noise" and settings.judge_remainder
        start = Trial(network.to(best_device()), settings, by_remainder=by_remainder)
        network, table = sweep.run(start)
        self._network, self._subtracts = network.cpu().eval(), mode == "noise"
        gain_db = table[0]["adjusted_si_sdr_db"]
        outcome = (
            f"It made held-out test mixtures {gain_db:.1f} dB cleaner."
            if gain_db >= _LEAST_USEFUL_GAIN_DB
            else "It did not make held-out test mixtures cleaner, so train without it."
        )
        remark = f"A U-Net {_METHODS[mode]}. {outcome}"
        self.notes = {"mode": mode, "sweep": table, "remark": remark}

    def apply(self, samples: Array) -> Array:
        return np.concatenate(list(in_blocks(self._apply_once, [samples[:1]], self.setup.rate)))

    def state(self) -> Arrays:
        from asd_core.neural import to_arrays

        return to_arrays(self._network) | {"subtracts": np.array([self._subtracts], np.uint8)}

    def restore(self, state: Arrays) -> None:
        extras.require("neural")
        from asd_core.neural import load_arrays

        weights = dict(state)
        self._subtracts = bool(weights.pop("subtracts")[0])
        self._network = self._new_network()
        load_arrays(self._network, weights)

    def _apply_once(self, samples: Array) -> Array:
        import torch

        level = np.float32(rms(samples))
        with torch.inference_mode():
            found = self._network(torch.from_numpy(samples / level).float()).numpy()[0] * level
        kept = samples[0] - self.settings.subtracted * found if self._subtracts else found
        return kept.astype(np.float32, copy=False)

    def _new_network(self) -> "UNet":
        import torch

        from asd_core.filters.unet.network import UNet
        from asd_core.neural import seeded

        with seeded(self.setup.seed):
            size = frame_length(self.settings.window_s, self.setup.rate)
            network = UNet(size, self.settings.width, any_phase=self.settings.any_phase)
        return network.to(memory_format=torch.channels_last)  # type: ignore[call-overload]

    def _mode(self, data: FilterData) -> str:
        given = {"machine": data.clean, "noise": data.noise}
        allowed = list(given) if self.settings.mode == "auto" else [self.settings.mode]
        for mode in allowed:
            if given[mode]:
                return mode
        lacking = " or ".join(_RECORDINGS[mode] for mode in allowed)
        raise AsdError(f"correlation needs {lacking}, and has none that it can use. Add some.")

    def _sources(self, data: FilterData, mode: str) -> dict[str, Sounds]:
        """What is mixed with the wanted sound, by name."""
        seed, rate = self.setup.seed, self.setup.rate
        noises = noise_bank(_GENERATED_NOISES, seed=seed, rate=rate, duration_s=_GENERATED_S)
        sources: dict[str, Sounds] = {"generated noises": noises, **data.interference}
        if mode == "machine":
            sources["noise-only recordings"] = data.noise
        else:
            sources["machine-only recordings"] = data.clean
            sources["generated machines"] = [
                machine_sound(
                    KINDS[i % len(KINDS)],
                    unit=100 + i,
                    seed=seed,
                    rate=rate,
                    duration_s=_GENERATED_S,
                )
                for i in range(_GENERATED_MACHINES)
            ]
        return {name: sounds for name, sounds in sources.items() if sounds}


def _usual_spectrum(sounds: Sequence[Array], size: int) -> Array:
    power = np.mean(
        [power_spectrogram(s, size=size, hop=size // 2).mean(axis=1) for s in sounds], 0
    )
    return (power / power.mean() + 1e-7).astype(np.float32)
