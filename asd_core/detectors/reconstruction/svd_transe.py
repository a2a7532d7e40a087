"""SVD TransE (Igoshin et al., section 2.2.2): predicts each frame from those around it."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from asd_core import extras
from asd_core.arrays import Array, Arrays, unnest
from asd_core.detectors.reconstruction.front_ends import SvdReconstructor, SvdSettings
from asd_core.detectors.reconstruction.schedule import learning_rate_setting

if TYPE_CHECKING:
    from torch import nn


@dataclass(frozen=True)
class TransESettings(SvdSettings):
    learning_rate: float = learning_rate_setting(0.005)
    context: int = 11
    heads: int = 2


class SvdTransE(SvdReconstructor[TransESettings]):
    name = "svd-transe"
    summary = "Predicts each moment from those around it, and flags sound that surprises it."
    Settings = TransESettings
    step_seconds = (0.003, 4e-5)

    def _network(self, values: int) -> "nn.Module":
        from asd_core.detectors.reconstruction.networks import TransE

        network = TransE(values, self.settings.context, self.settings.heads)
        if self.settings.sprint:
            network.start_nearly_linear()
        return network

    def _weights(self, network: "nn.Module") -> Arrays:
        from asd_core.neural import to_arrays

        return to_arrays(network)

    @cached_property
    def _trained(self) -> "nn.Module":
        """Built at the first score, so that loading a model does not wait for torch."""
        from asd_core.neural import load_arrays, seeded

        with seeded(self.setup.seed):
            network = self._network(len(self._state["centre"]))
        load_arrays(network, unnest("network", self._state))
        return network.requires_grad_(False)

    def _errors(self, runs: Array) -> Array:
        extras.require("neural")
        import torch

        return self._trained(torch.from_numpy(runs)).numpy()
