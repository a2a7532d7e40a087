"""Sizes a plant from measured costs: python -m benchmarks.plant [--machines 1000]

Each machine records a ten-second clip a minute and has its own default model. The sound is a
synthetic fan's. Costs are CPU time on one core, from WAV files; the rest is arithmetic.
"""

import argparse
import math
import time
import tracemalloc
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import soundfile

from asd_core.api import load_model, train
from asd_core.audio.decode import read_audio
from asd_core.audio.sources import one_source
from asd_core.evaluation.markdown import markdown_table
from asd_core.synthetic.machines import machine_sound
from asd_core.synthetic.room import at_microphones
from benchmarks.measuring import MB, hardware, measure, write_fan_clips

RECORDERS = {
    "16 kHz mono": (16_000, 1),
    "48 kHz mono": (48_000, 1),
    "16 kHz, 4 microphones": (16_000, 4),
}
_SCORED = 30
_BUSY_SHARE = 0.5


@dataclass(frozen=True)
class Costs:
    train_s: float
    load_s: float
    healthy_s: float
    faulty_s: float
    """More, since an alarm is checked for harmless causes."""
    model_file_bytes: int
    model_memory_bytes: int
    flac_bytes: int


def _cpu_seconds(work: Callable[[], object]) -> float:
    started = time.process_time()
    work()
    return time.process_time() - started


def costs(folder: Path, healthy: int, rate: int, microphones: int) -> Costs:
    paths = write_fan_clips(folder, healthy + _SCORED, rate=rate, microphones=microphones)
    file, faulty = folder / "fan.asd", folder / "faulty.wav"
    sound = machine_sound("fan", rate=rate, fault="bearing", severity=1)
    soundfile.write(faulty, at_microphones(sound, rate, microphones=microphones, place=0).T, rate)
    filter = "spatial" if microphones > 1 else "auto"
    train_s = _cpu_seconds(lambda: train(paths[:healthy], filter=filter).save(file))
    load_s = _cpu_seconds(lambda: load_model(file))
    load_model(file).assess(faulty)  # Fills the caches that all models share.
    tracemalloc.start()
    model = load_model(file)
    model.assess(faulty)
    in_memory = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    return Costs(
        train_s,
        load_s,
        _cpu_seconds(lambda: [model.assess(path) for path in paths[healthy:]]) / _SCORED,
        _cpu_seconds(lambda: [model.assess(faulty) for _ in range(5)]) / 5,
        file.stat().st_size,
        in_memory,
        len(read_audio(one_source(paths[0])).encoded("FLAC", "PCM_16")),
    )


def sizing(each: Costs, machines: int) -> dict[str, str]:
    a_second = machines / 60
    worst_s = each.load_s + each.faulty_s
    return {
        "Measured: score a healthy clip": f"{1000 * each.healthy_s:.0f} ms",
        "Measured: score a faulty clip": f"{1000 * each.faulty_s:.0f} ms",
        "Measured: load a model": f"{1000 * each.load_s:.0f} ms",
        "Measured: train a model": f"{each.train_s:.1f} s",
        "Cores kept busy, all healthy, models in memory": f"{a_second * each.healthy_s:.2f}",
        "Cores kept busy, all faulty, a model loaded for each clip": f"{a_second * worst_s:.2f}",
        "Cores to run that at half load": f"{math.ceil(a_second * worst_s / _BUSY_SHARE)}",
        "Memory to hold every model": f"{machines * each.model_memory_bytes / 1e9:.1f} GB",
        "Model files": f"{machines * each.model_file_bytes / 1e9:.1f} GB",
        "Retraining every machine": f"{machines * each.train_s / 60:.0f} core-minutes",
        "Network, as 16-bit FLAC": f"{8 * a_second * each.flac_bytes / MB:.0f} Mbit/s",
        "Storage a day, as 16-bit FLAC": f"{86_400 * a_second * each.flac_bytes / 1e9:,.0f} GB",
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--machines", type=int, default=1000)
    parser.add_argument("--healthy", type=int, default=100, help="training clips a machine")
    asked = parser.parse_args()
    columns = []
    for rate, microphones in RECORDERS.values():
        with TemporaryDirectory() as folder:
            arguments = Path(folder, "clips"), asked.healthy, rate, microphones
            columns.append(sizing(measure(costs, *arguments, cores=1)[0], asked.machines))
    print(
        f"{asked.machines:,} machines at a clip a minute, each trained on {asked.healthy} "
        f"synthetic clips. {hardware()}.\n"
    )
    rows = [[name, *(column[name] for column in columns)] for name in columns[0]]
    print(markdown_table(["", *RECORDERS], rows))


if __name__ == "__main__":
    main()
