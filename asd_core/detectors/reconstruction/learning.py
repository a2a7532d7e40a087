"""The one training loop of all the autoencoders."""

from collections.abc import Iterator
from itertools import islice

import numpy as np
import torch

from asd_core.detectors.reconstruction.examples import Examples
from asd_core.detectors.reconstruction.schedule import Schedule
from asd_core.errors import AsdError
from asd_core.neural import best_device
from asd_core.progress import Progress

_STEPS_BETWEEN_REPORTS = 10
_BATCHES_FOR_NORMS = 8


def learn(
    network: torch.nn.Module, examples: Examples, schedule: Schedule, seed: int, progress: Progress
) -> None:
    """Lowers the mean square of the network's output. It ends on the CPU, ready to predict."""
    device, steps = best_device(), schedule.steps(len(examples))
    network.to(device).train()
    optimiser = torch.optim.Adam(network.parameters(), betas=schedule.adam_betas, fused=True)
    arrays = examples.batches(schedule.batches_in_epoch(len(examples)), np.random.default_rng(seed))
    batches: Iterator[torch.Tensor] = (torch.from_numpy(batch).to(device) for batch in arrays)
    with torch.enable_grad():
        for step, batch in enumerate(islice(batches, steps)):
            if step % _STEPS_BETWEEN_REPORTS == 0:
                progress(step / steps, "Training the network")
            optimiser.param_groups[0]["lr"] = schedule.rate_at((step + 0.5) / steps)
            optimiser.zero_grad()
            network(batch).square().mean().backward()
            optimiser.step()
    if schedule.sprint:
        # After a short training, batch norm's running statistics still lag behind the weights.
        torch.optim.swa_utils.update_bn(islice(batches, _BATCHES_FOR_NORMS), network)
    network.cpu().eval()
    if not all(tensor.isfinite().all() for tensor in network.state_dict().values()):
        raise AsdError("Training diverged. Lower the setting learning_rate.")
