"""Runs a function in a fresh process, for its true peak memory and on a set number of cores."""

import multiprocessing
import os
import platform
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor, wait
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import psutil

from asd_core.audio.sound import Audio
from asd_core.batch.parallel import core_count
from asd_core.synthetic.machines import machine_sound
from asd_core.synthetic.room import at_microphones, hall_noise

R = TypeVar("R")

CLIP_S = 10
MB = 1e6
_SAMPLE_EVERY_S = 0.1
_DIFFERENT_SOUNDS = 30


def measure(function: Callable[..., R], *arguments: Any, cores: int = 2) -> tuple[R, int]:
    """Its result, and the most resident bytes of the process and its children together."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as executor:
        process = psutil.Process(executor.submit(_confine, cores).result())
        running, peak = executor.submit(function, *arguments), 0
        while wait([running], _SAMPLE_EVERY_S).not_done:
            with suppress(psutil.NoSuchProcess):
                family = [process, *process.children(recursive=True)]
                peak = max(peak, sum(each.memory_info().rss for each in family))
        return running.result(), max(peak, _high_water_mark(process))


def _confine(cores: int) -> int:
    """macOS cannot confine a process, so there only `jobs` limits it."""
    process = psutil.Process()
    if hasattr(process, "cpu_affinity"):
        process.cpu_affinity(process.cpu_affinity()[:cores])
    return os.getpid()


def _high_water_mark(process: psutil.Process) -> int:
    """Linux remembers a peak that falls between two samples."""
    status = Path(f"/proc/{process.pid}/status")
    lines = status.read_text().splitlines() if status.exists() else []
    return next((1024 * int(line.split()[1]) for line in lines if line.startswith("VmHWM")), 0)


def timed(function: Callable[..., object], *arguments: Any, **options: Any) -> float:
    started = time.perf_counter()
    function(*arguments, **options)
    return time.perf_counter() - started


def hardware() -> str:
    cores = f"{core_count()} cores"
    return (
        f"{platform.system()} on {platform.machine()}, {cores}, Python {platform.python_version()}"
    )


def fan_clips(
    count: int, *, rate: int = 16_000, microphones: int = 1, fault: str = ""
) -> Iterator[bytes]:
    """Different 16-bit WAV files of a synthetic fan, mixed from a few sounds for speed."""
    seeds = range(min(count, _DIFFERENT_SOUNDS))

    def placed(sound: Any, place: int) -> Any:
        return at_microphones(sound, rate, microphones=microphones, place=place)

    fans = [placed(machine_sound("fan", seed=each, rate=rate, fault=fault), 0) for each in seeds]
    halls = [0.007 * placed(hall_noise(seed=each, rate=rate), 1 + each) for each in seeds]
    rng = np.random.default_rng(0)
    for number in range(count):
        hall = np.roll(halls[rng.integers(len(halls))], rng.integers(CLIP_S * rate), axis=1)
        yield Audio(fans[number % len(fans)] + hall, rate).encoded(subtype="PCM_16")


def write_fan_clips(folder: Path, count: int, **options: Any) -> list[Path]:
    folder.mkdir(parents=True)
    paths = [folder / f"{number:05}.wav" for number in range(count)]
    for path, data in zip(paths, fan_clips(count, **options), strict=True):
        path.write_bytes(data)
    return paths
