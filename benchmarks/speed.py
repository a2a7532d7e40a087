"""The default detector's speed from files, with peak memory: python -m benchmarks.speed

Ten-second 16 kHz WAV files of a synthetic fan, in the system's temporary folder (9 GB with the
tenfold rows). Each job runs in a fresh process, confined to its cores where the system allows.
Times are wall-clock and leave out imports, except in the whole-process row. At the smaller size,
all but the peer's are medians of five. Run nothing else.
"""

import argparse
import statistics
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil

from asd_core.api import load_model, train
from asd_core.audio.sources import find_sources
from asd_core.detectors.registry import detector_class
from asd_core.evaluation.markdown import markdown_table
from asd_core.settings import resolve_settings
from asd_core.verdict.scoring import assess_all
from benchmarks.measuring import CLIP_S, MB, hardware, measure, timed, write_fan_clips

_TIMED_EPOCHS = (1, 9)
_REPEATS = 5

Row = tuple[str, str, str, str, int]


def train_default(paths: list[Path], out: Path) -> float:
    return timed(lambda: train(paths).save(out))


def train_peer(paths: list[Path]) -> float:
    """`autoencoder` at its paper settings, from a straight line through two short trainings."""
    settings = resolve_settings(detector_class("autoencoder").Settings, {}, "paper")

    def seconds(clips: list[Path], epochs: int) -> float:
        return timed(train, clips, "autoencoder", preset="paper", settings={"epochs": epochs})

    seconds(paths[:3], 1)  # Imports torch.
    few, more = _TIMED_EPOCHS
    short, long = seconds(paths, few), seconds(paths, more)
    return float(short + (settings.epochs - few) * (long - short) / (more - few))


def score(model_file: Path, paths: list[Path], jobs: int) -> float:
    model = load_model(model_file)
    return timed(lambda: list(assess_all(model, find_sources(paths), jobs=jobs)))


def score_command(model_file: Path, clip: Path) -> tuple[float, int]:
    """Also gives the memory of this process, which only starts the command."""
    command = [sys.executable, "-m", "asd_core.cli", "score", model_file, clip]
    times = [
        timed(subprocess.run, command, capture_output=True, check=True) for _ in range(_REPEATS)
    ]
    return statistics.median(times), psutil.Process().memory_info().rss


def import_clips(paths: list[Path], folder: Path) -> float:
    from asd_core.workspace.importing import import_recordings
    from asd_core.workspace.workspace import Workspace

    workspace = Workspace(folder)
    machine = workspace.machines.add("Synthetic fan")
    return timed(import_recordings, workspace, paths, machine.id, label="healthy")


def _middle(runs: list[tuple[float, int]]) -> tuple[float, int]:
    return sorted(runs)[len(runs) // 2]


def rows(folder: Path, clips: int, tenfold: bool, peer: bool) -> Iterator[Row]:
    every = write_fan_clips(folder / "clips", clips * (11 if tenfold else 2))
    new, healthy, every = every[:clips], every[clips : 2 * clips], every[clips:]
    model, large = folder / "fan.asd", folder / "large.asd"

    training_s, peak = _middle([measure(train_default, healthy, model) for _ in range(_REPEATS)])
    job = f"Train and calibrate on {clips:,} clips"
    if peer:
        peer_s, peer_peak = measure(train_peer, healthy)
        epochs = " and ".join(map(str, _TIMED_EPOCHS))
        peer_job = f"The same with `autoencoder`, paper preset, extrapolated from {epochs} epochs"
        faster = f"{peer_s / training_s:.0f} times faster"
        yield job, f"{training_s:.1f} s", faster, "100 times, under 1,000 MB", peak
        yield peer_job, f"{peer_s:,.0f} s", "", "", peer_peak
    else:
        yield job, f"{training_s:.1f} s", "", "under 1,000 MB", peak

    # By turns, so that both meet the same load on a shared computer.
    pairs = [[measure(score, model, new, n, cores=n) for n in (1, 2)] for _ in range(_REPEATS)]
    one_s, peak = _middle([one for one, _ in pairs])
    pace = f"{clips * CLIP_S / one_s:,.0f} times real time"
    yield f"Score {clips:,} clips, one core", f"{one_s:.1f} s", pace, "1,000 times", peak
    two_s, peak = _middle([two for _, two in pairs])
    gain = f"{one_s / two_s:.2f} times one core"
    yield f"Score {clips:,} clips, two cores", f"{two_s:.1f} s", gain, "1.7 times", peak
    (command_s, starter), peak = measure(score_command, model, new[0])
    job = f"`asd score` of one clip, whole process, median of {_REPEATS}"
    yield job, f"{command_s:.2f} s", "", "under 1.5 s", peak - starter
    if not tenfold:
        return

    def slower(job: str, small_s: float, measured: tuple[float, int], most: int) -> Row:
        large_s, peak = measured
        ratio = f"{large_s / small_s:.1f} times slower than with {clips:,} ({small_s:.1f} s)"
        return job, f"{large_s:.1f} s", ratio, f"at most {most} times", peak

    many = f"{len(every):,} clips"
    import_s, _ = _middle(
        [measure(import_clips, healthy, folder / f"small-{run}") for run in range(_REPEATS)]
    )
    yield slower(f"Import {many}", import_s, measure(import_clips, every, folder / "large"), 12)
    yield slower(f"Train on {many}", training_s, measure(train_default, every, large), 12)
    job = f"Score {clips:,} clips on one core, trained on {many}"
    yield slower(job, one_s, measure(score, large, new, 1, cores=1), 3)
    (one_s, _), (two_s, peak) = (measure(score, large, every, n, cores=n) for n in (1, 2))
    gain = f"{one_s / two_s:.2f} times one core ({one_s:.1f} s)"
    yield f"Score {many}, two cores", f"{two_s:.1f} s", gain, "1.7 times", peak


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--clips", type=int, default=1000)
    parser.add_argument("--tenfold", action=argparse.BooleanOptionalAction, default=True)
    parser.add_argument("--peer", action=argparse.BooleanOptionalAction, default=True)
    table = []
    with TemporaryDirectory() as folder:
        for *cells, peak in rows(Path(folder), **vars(parser.parse_args())):
            table.append([*cells, f"{peak / MB:,.0f} MB"])
            print(*table[-1], sep="  ", file=sys.stderr)
    print(f"Synthetic ten-second 16 kHz clips. {hardware()}.\n")
    print(markdown_table(["Job", "Time", "Ratio", "Target", "Peak memory"], table))


if __name__ == "__main__":
    main()
