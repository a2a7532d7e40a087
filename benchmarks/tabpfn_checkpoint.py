"""An untrained checkpoint of TabPFN v2's architecture, for timing and tests. It predicts nothing.

python -m benchmarks.tabpfn_checkpoint FOLDER
"""

import sys
from dataclasses import asdict
from pathlib import Path

import torch
from tabpfn.architectures import tabpfn_v2

from asd_core.detectors.weights import FILE_NAME
from asd_core.neural import seeded


def write_checkpoint(folder: Path, *, seed: int = 0, **sizes: int) -> Path:
    """Of v2's full size, unless `sizes` (emsize, nlayers, nhead) say otherwise."""
    config = tabpfn_v2.TabPFNV2Config(max_num_classes=10, **sizes)
    with seeded(seed):
        network = tabpfn_v2.get_architecture(config)
        # Some layers start at zero, which would make the output ignore the input.
        for parameter in network.parameters():
            torch.nn.init.normal_(parameter, std=parameter.shape[-1] ** -0.5)
    folder.mkdir(parents=True, exist_ok=True)
    # Never over real weights.
    with (folder / FILE_NAME).open("xb") as file:
        torch.save({"state_dict": network.state_dict(), "config": asdict(config)}, file)
    return folder / FILE_NAME


if __name__ == "__main__":
    print(write_checkpoint(Path(sys.argv[1])))
