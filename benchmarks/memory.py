"""Peak memory of training a detector from files, on many synthetic ten-second clips.

python -m benchmarks.memory DETECTOR... [--clips 1000] [--rate 16000] [--steps 50]

Each detector trains and calibrates in a process of its own, with no filter. Networks stop after
`--steps` steps: every step takes the same memory as the one before.
"""

import argparse
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

import soundfile

import asd_core
from asd_core.detectors.registry import detector_class
from asd_core.settings import declared_settings
from asd_core.synthetic.machines import machine_sound
from benchmarks.measuring import measure, write_fan_clips

_FAULTY_CLIPS = 20
_TARGET_DOMAIN_EVERY = 100


def write_clips(folder: Path, clips: int, rate: int) -> None:
    """Named as DCASE's are, one in a hundred from the target domain, so that SMOTE has work."""
    for number, path in enumerate(write_fan_clips(folder / "healthy", clips, rate=rate)):
        domain = "source" if number % _TARGET_DOMAIN_EVERY else "target"
        path.rename(path.with_stem(f"section_00_{domain}_train_normal_{number:04}"))
    (folder / "faulty").mkdir()
    for seed in range(clips, clips + _FAULTY_CLIPS):
        sound = machine_sound("fan", seed=seed, rate=rate, fault="rub")
        soundfile.write(folder / "faulty" / f"{seed}.wav", sound, rate)


def train(folder: Path, detector: str, steps: int) -> None:
    is_network = "most_steps" in declared_settings(detector_class(detector).Settings)
    settings = {"most_steps": steps} if is_network else {}
    asd_core.train(
        folder / "healthy", detector, "none", faults=folder / "faulty", settings=settings
    )


def main(detectors: Sequence[str], clips: int, rate: int, steps: int) -> None:
    print(f"{clips:,} synthetic ten-second clips at {rate:,} Hz; networks take {steps} steps.\n")
    print("| Detector | Peak memory (GB) |\n|---|---|")
    with TemporaryDirectory() as folder:
        write_clips(Path(folder), clips, rate)
        for detector in detectors:
            _, peak = measure(train, Path(folder), detector, steps)
            print(f"| `{detector}` | {peak / 1e9:.2f} |", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("detectors", nargs="+")
    parser.add_argument("--clips", type=int, default=1000)
    parser.add_argument("--rate", type=int, default=16_000)
    parser.add_argument("--steps", type=int, default=50)
    main(**vars(parser.parse_args()))
