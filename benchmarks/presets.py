"""The quick presets against the papers': time for one fit, and held-out reconstruction error.

python -m benchmarks.presets [--data DATA] [--detectors svd-ae ...]

Each set's healthy clips (for gear, takes) are dealt into two halves: one trains, and the other
gives the error. Both presets analyse the whole band, so that their errors compare.
"""

import argparse
import time
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from asd_core.audio.windows import WindowReader
from asd_core.detectors.base import TrainingData
from asd_core.part import Setup
from asd_core.progress import silent
from asd_core.training.train import make_plan
from benchmarks.sets import Split, add_data_option, load_set


def splits(data: Path) -> dict[str, Split]:
    """The protocol's first half, of one MIMII unit of each kind, of the valve and of the gear."""
    machines = {f"mimii {m.name}": m for m in load_set("mimii", data) if m.name.endswith("id_00")}
    machines |= {name: load_set(name, data)[0] for name in ("valve", "gear")}
    return {name: machine.halves()[0] for name, machine in machines.items()}


def measure(name: str, preset: str, split: Split, **settings: object) -> tuple[float, ...]:
    """Wall and CPU seconds from samples to a fitted detector, and the mean squared error."""
    plan = make_plan(name, "none", preset, {"top_share": 1.0, **settings})
    readers = [[WindowReader(clip.source) for clip in half] for half in (split.train, split.test)]
    training, held_out = ([next(iter(reader)).mono for reader in half] for half in readers)
    rate = readers[0][0].quality.rate
    detector = plan.detector(plan.settings, Setup(rate, len(training[0]) / rate))
    wall, cpu = time.perf_counter(), time.process_time()
    blank = [""] * len(training)
    detector.fit(TrainingData([detector.describe(each) for each in training], blank, blank), silent)
    wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
    errors = np.exp([detector.score(detector.describe(each)) for each in held_out])
    return wall, cpu, float(errors.mean())


def main(data: Path, detectors: Sequence[str]) -> None:
    sets = splits(data)
    print("| Detector | Set | Clips | Quick (CPU s) | Paper (CPU s) ", end="")
    print("| Times faster, CPU | Times faster, wall | Quick's error / paper's |")
    print("|---|---|---|---|---|---|---|---|")
    for name in detectors:
        # Importing torch is paid once a process, and by neither preset here.
        measure(name, "quick", next(iter(sets.values())), most_steps=1)
        for title, split in sets.items():
            quick, paper = (np.array(measure(name, p, split)) for p in ("quick", "paper"))
            wall, cpu, error = paper / quick
            print(
                f"| `{name}` | {title} | {len(split.train)} | {quick[1]:.1f} | {paper[1]:.1f} "
                f"| {cpu:.1f} | {wall:.1f} | {1 / error:.2f} |",
                flush=True,
            )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    add_data_option(parser)
    parser.add_argument("--detectors", nargs="+", default=["autoencoder", "svd-ae", "svd-transe"])
    main(**vars(parser.parse_args()))
