"""What every part built on PyTorch shares. It imports torch, so import it only inside methods."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

import torch

from asd_core.arrays import Arrays

_GLOBAL_GENERATOR = threading.RLock()


def best_device() -> torch.device:
    """A CUDA or Apple GPU where there is one."""
    if torch.cuda.is_available():
        return torch.device("cuda")
    return torch.device("mps" if torch.backends.mps.is_available() else "cpu")


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """Networks built inside start from `seed`, and the caller's random state is left alone.

    Build on the CPU and move to the device afterwards, so that every device starts alike.
    """
    with _GLOBAL_GENERATOR, torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(seed)
        yield


def to_arrays(network: torch.nn.Module) -> Arrays:
    """A copy of the network's weights and running statistics."""
    return {name: tensor.cpu().numpy().copy() for name, tensor in network.state_dict().items()}


def load_arrays(network: torch.nn.Module, arrays: Arrays) -> None:
    """Undoes `to_arrays`, and leaves the network ready to predict."""
    try:
        network.load_state_dict({name: torch.tensor(array) for name, array in arrays.items()})
    except RuntimeError as error:
        # Loading a model file reports a ValueError as damage to the file.
        raise ValueError("The weights do not fit the network.") from error
    network.eval()
