"""One U-Net in training."""

import copy
import math
from collections.abc import Callable, Sequence

import numpy as np
import torch

from asd_core.arrays import Array
from asd_core.filters.measures import si_sdr
from asd_core.filters.unet.loss import snr_loss, stft_loss
from asd_core.filters.unet.mixtures import Batch, Candidate, Mixer
from asd_core.filters.unet.network import UNet
from asd_core.filters.unet.settings import CorrelationSettings

_WARM_UP_STEPS = 20
_LARGEST_GRADIENT = 5.0
_VALIDATED_AT_ONCE = 16


class Trial:
    def __init__(self, network: UNet, settings: CorrelationSettings, *, by_remainder: bool) -> None:
        self.network, self.settings = network, settings
        self.by_remainder = by_remainder
        """Judges the mixture less the network's output: a small error in a loud noise is a large
        one in the machine under it."""
        betas = 0.9, 0.98 if settings.sprint else 0.999
        self.optimiser = torch.optim.Adam(network.parameters(), betas=betas)
        self.steps = 0
        self.score = -math.inf
        """Adjusted SI-SDR in dB, when last validated."""

    def branch(self) -> "Trial":
        return copy.deepcopy(self)

    def train(
        self,
        mixer: Mixer,
        candidates: Sequence[Candidate],
        paces: Array,
        seed: int,
        tick: Callable[[], None],
    ) -> None:
        """A step for each of `paces`, which are shares of the learning rate."""
        settings = self.settings
        self.network.train()
        for pace in paces:
            # Rivals meet the same draws, so that chance has less say in which wins.
            batch = mixer.draw(
                candidates, settings.batch, np.random.default_rng([seed, self.steps])
            )
            self.steps += 1
            warmth = min(1, self.steps / _WARM_UP_STEPS) if settings.sprint else 1
            self.optimiser.param_groups[0]["lr"] = settings.learning_rate * float(pace) * warmth
            batch = batch.turned() if self.by_remainder else batch
            estimate, target = self._estimate(batch.mixtures), self._tensor(batch.targets)
            loss = stft_loss(estimate, target, mixer.rate, hops=settings.loss_overlap)
            if settings.snr_weight:
                loss = loss + settings.snr_weight * snr_loss(estimate, target)
            self.optimiser.zero_grad()
            loss.backward()  # type: ignore[no-untyped-call]
            if settings.sprint:
                torch.nn.utils.clip_grad_norm_(self.network.parameters(), _LARGEST_GRADIENT)
            self.optimiser.step()
            tick()

    @torch.no_grad()
    def validate(self, held_out: Batch) -> float:
        """The adjusted SI-SDR: the output's mean SI-SDR less the mean SNR of the mixtures."""
        self.network.eval()
        held_out = held_out.turned() if self.by_remainder else held_out
        parts = np.array_split(held_out.mixtures, 1 + len(held_out.mixtures) // _VALIDATED_AT_ONCE)
        estimates = torch.cat([self._estimate(part) for part in parts]).cpu().numpy()
        score = float(np.mean(si_sdr(estimates, held_out.targets) - held_out.snr_db))
        self.score = score if math.isfinite(score) else -math.inf
        return self.score

    def _estimate(self, mixtures: Array) -> torch.Tensor:
        given = self._tensor(mixtures)
        found = self.network(given)
        return given - found if self.by_remainder else found

    def _tensor(self, rows: Array) -> torch.Tensor:
        return torch.from_numpy(rows).to(self.network.usual.device)
