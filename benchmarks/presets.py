"""The quick presets against the papers': time for one fit, and held-out reconstruction error.

python -m benchmarks.presets DATA [--detectors svd-ae ...]

Each set's healthy clips (for gear, takes) are dealt into two halves: one trains, and the other
gives the error. Both presets analyse the whole band, so that their errors compare.
"""

import argparse
import time
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from asd_core.audio.sources import find_sources
from asd_core.audio.windows import WindowReader
from asd_core.detectors.base import TrainingData
from asd_core.model.training import make_plan
from asd_core.part import Setup
from asd_core.progress import silent

Halves = tuple[list[Path], list[Path]]


def healthy_halves(data: Path) -> dict[str, Halves]:
    folders = sorted(data.glob("mimii/*/id_00/normal"))
    files = {f"mimii {folder.parts[-3]}": sorted(folder.glob("*.flac")) for folder in folders}
    files["dcase2023 valve"] = sorted(data.glob("dcase2023/valve/test/*_normal_*"))
    halves = {name: (paths[::2], paths[1::2]) for name, paths in files.items()}
    gear = sorted(data.glob("gear/normal/*.flac"))
    first = sorted({path.name.split("_")[0] for path in gear})[::2]
    training = [path for path in gear if path.name.split("_")[0] in first]
    return halves | {"gear": (training, sorted(set(gear) - set(training)))}


def measure(name: str, preset: str, halves: Halves, **settings: object) -> tuple[float, ...]:
    """Wall and CPU seconds from samples to a fitted detector, and the mean squared error."""
    plan = make_plan(name, "none", preset, {"top_share": 1.0, **settings})
    readers = [[WindowReader(source) for source in find_sources(half)] for half in halves]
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
    sets = healthy_halves(data)
    print("| Detector | Set | Clips | Quick (CPU s) | Paper (CPU s) ", end="")
    print("| Times faster, CPU | Times faster, wall | Quick's error / paper's |")
    print("|---|---|---|---|---|---|---|---|")
    for name in detectors:
        # Importing torch is paid once a process, and by neither preset here.
        measure(name, "quick", next(iter(sets.values())), most_steps=1)
        for title, halves in sets.items():
            quick, paper = (np.array(measure(name, p, halves)) for p in ("quick", "paper"))
            wall, cpu, error = paper / quick
            print(
                f"| `{name}` | {title} | {len(halves[0])} | {quick[1]:.1f} | {paper[1]:.1f} "
                f"| {cpu:.1f} | {wall:.1f} | {1 / error:.2f} |",
                flush=True,
            )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--detectors", nargs="+", default=["autoencoder", "svd-ae", "svd-transe"])
    main(**vars(parser.parse_args()))
