"""How long and how fast a network is trained."""

import math
from dataclasses import dataclass

from asd_core.settings import setting

_WARM_UP_SHARE = 0.15


def epochs_setting(quick: int) -> int:
    return setting(quick, "Passes over the healthy sound.", paper=100, low=1, high=10_000)


def batch_setting(quick: int, paper: int) -> int:
    return setting(quick, "Examples in one training step.", paper=paper, low=8, high=8192)


def learning_rate_setting(quick: float) -> float:
    return setting(quick, "Adam's step size.", paper=0.001, low=1e-6, high=0.1)


@dataclass(frozen=True)
class Schedule:
    epochs: int = epochs_setting(10)
    batch: int = batch_setting(128, paper=256)
    learning_rate: float = learning_rate_setting(0.01)
    sprint: bool = setting(
        True,
        "Suit a short training: the step size rises and then falls to nothing, Adam forgets "
        "sooner, the network starts out nearly linear, and batch norm is measured again.",
        paper=False,
    )
    most_steps: int = setting(
        6000, "Training ends after this many steps; 0 sets no limit.", paper=0, low=0, high=10**9
    )

    @property
    def adam_betas(self) -> tuple[float, float]:
        return (0.8, 0.95) if self.sprint else (0.9, 0.999)

    def batches_in_epoch(self, examples: int) -> int:
        return math.ceil(examples / self.batch)

    def steps(self, examples: int) -> int:
        steps = self.epochs * self.batches_in_epoch(examples)
        return min(steps, self.most_steps or steps)

    def rate_at(self, share_done: float) -> float:
        if not self.sprint:
            return self.learning_rate
        ramp = min(share_done / _WARM_UP_SHARE, (1 - share_done) / (1 - _WARM_UP_SHARE))
        return self.learning_rate * ramp
