"""How long and how fast a network is trained."""

import math
from dataclasses import dataclass

from asd_core.settings import setting

BATCH_HELP = "Examples in one training step."
_WARM_UP_SHARE = 0.15


@dataclass(frozen=True)
class Schedule:
    epochs: int = setting(10, "Passes over the healthy sound.", paper=100, low=1, high=10_000)
    batch: int = setting(256, BATCH_HELP, low=8, high=8192)
    learning_rate: float = setting(0.01, "Adam's step size.", paper=0.001, low=1e-6, high=0.1)
    anneal: bool = setting(
        True, "Raise the step size at first, then lower it to nothing.", paper=False
    )
    most_steps: int = setting(
        3000, "Training ends after this many steps; 0 sets no limit.", paper=0, low=0, high=10**9
    )

    def batches_in_epoch(self, examples: int) -> int:
        return math.ceil(examples / self.batch)

    def steps(self, examples: int) -> int:
        steps = self.epochs * self.batches_in_epoch(examples)
        return min(steps, self.most_steps or steps)

    def rate_at(self, share_done: float) -> float:
        if not self.anneal:
            return self.learning_rate
        ramp = min(share_done / _WARM_UP_SHARE, (1 - share_done) / (1 - _WARM_UP_SHARE))
        return self.learning_rate * ramp
