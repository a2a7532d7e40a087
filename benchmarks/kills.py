"""Kills a process at random moments of an upload, an import, a training and a save.

    python -m benchmarks.kills [--kills 200] [--seed 0]

An upload is the server's side of an import: the same call, but without Streamlit around it. The
rest are the worker's. After each kill the workspace must open, hold all that it held just before,
have every file whole, show the job as interrupted, and after running it again give the scores of
an undisturbed run.
"""

import argparse
import multiprocessing
import random
import shutil
import tempfile
import time
from collections import Counter
from pathlib import Path
from typing import Any

from asd_core.audio.sound import Audio
from asd_core.synthetic.machines import machine_sound
from asd_core.workspace import scoring
from asd_core.workspace.importing import queue_import
from asd_core.workspace.models import Models, TrainOptions
from asd_core.workspace.training import queue_training
from asd_core.workspace.worker import run_waiting
from asd_core.workspace.workspace import Workspace

PHASES = ("upload", "import", "training", "save")
_PRELOADED = [
    "asd_core.workspace.training",
    "asd_core.training.train",
    "asd_core.verdict.scoring",
    "pandas",
]
_CLIPS = 12


def kill_at_random(folder: Path, kills: int, seed: int = 0) -> tuple[Counter[str], list[str]]:
    """Kills by phase, and what went wrong. A kill that comes too late is checked, not counted."""
    rng = random.Random(seed)
    starts, expected, lengths_s = _rehearse(folder)
    landed: Counter[str] = Counter()
    faults = []
    while (done := landed.total()) < kills:
        phase = PHASES[done % len(PHASES)]
        workspace = _copy(starts[phase], folder / "trial")
        process, pipe = _start(workspace, phase)
        time.sleep(rng.uniform(0, lengths_s[phase]))
        before = _contents(workspace)
        process.kill()
        process.join()
        workspace.catalogue.close()
        workspace = Workspace(workspace.folder)
        unfinished = phase == "upload" or any(job.state != "done" for job in workspace.jobs.all())
        if unfinished and not _phase_ended(pipe):
            landed[phase] += 1
        else:
            lengths_s[phase] *= 0.9
        if phase == "upload" and not workspace.jobs.all():
            queue_import(workspace, 1, uploads=_uploads(), label="healthy")
        faults += [f"{phase}: {each}" for each in _damage(workspace, before, expected[phase])]
        workspace.catalogue.close()
    return landed, faults


def _phase_ended(pipe: Any) -> bool:
    """Whether the worker had reported the end of its phase."""
    try:
        return bool(pipe.recv())
    except EOFError:
        return False


def _work(folder: Path, phase: str, pipe: Any) -> None:
    """The worker's own loop, telling when the phase starts and ends, and committing often."""
    scoring.COMMIT_EVERY_S = 0.005
    workspace = Workspace(folder)
    if phase == "upload":
        uploads = _uploads()
        pipe.send("start")
        queue_import(workspace, 1, uploads=uploads, label="healthy")
        pipe.send("end")
        return
    add = Models.add

    def announced_add(*arguments: Any, **options: Any) -> Any:
        pipe.send("start")
        record = add(*arguments, **options)
        pipe.send("end")
        return record

    with workspace.jobs.lock("quick"):
        if phase == "save":
            Models.add = announced_add  # type: ignore[method-assign]
        else:
            pipe.send("start")
        run_waiting(workspace, "quick")
        pipe.send("end")


def _start(workspace: Workspace, phase: str) -> tuple[Any, Any]:
    forks = "forkserver" in multiprocessing.get_all_start_methods()
    context: Any = multiprocessing.get_context("forkserver" if forks else "spawn")
    multiprocessing.set_forkserver_preload(_PRELOADED)
    ours, theirs = context.Pipe(duplex=False)
    process = context.Process(target=_work, args=(workspace.folder, phase, theirs))
    process.start()
    theirs.close()
    ours.recv()
    return process, ours


def _uploads() -> list[tuple[str, bytes]]:
    sounds = [Audio(machine_sound("fan", seed=n, duration_s=1), 16_000) for n in range(_CLIPS)]
    # A float WAV holds the time at which it was written, and so never has the same hash twice.
    return [(f"{n}.wav", sound.encoded(subtype="PCM_16")) for n, sound in enumerate(sounds)]


def _rehearse(folder: Path) -> tuple[dict[str, Path], dict[str, Any], dict[str, float]]:
    """For each phase: a workspace with its job queued, the right outcome, and how long it takes."""
    workspace = Workspace(folder / "to-upload")
    machine = workspace.machines.add("Fan")
    workspace.catalogue.close()
    workspace = _copy(workspace.folder, folder / "to-import")
    queue_import(workspace, machine.id, uploads=_uploads(), label="healthy")
    workspace.catalogue.close()
    workspace = _copy(workspace.folder, folder / "to-train")
    _finish(workspace)
    queue_training(workspace, machine, TrainOptions())
    workspace.catalogue.close()
    starts = dict.fromkeys(PHASES, folder / "to-train")
    starts |= {phase: folder / f"to-{phase}" for phase in ("upload", "import")}
    expected, lengths_s = {}, {}
    for phase in PHASES:
        workspace = _copy(starts[phase], folder / "trial")
        process, pipe = _start(workspace, phase)
        started = time.perf_counter()
        pipe.recv()
        lengths_s[phase] = time.perf_counter() - started
        process.join()
        _finish(workspace)
        expected[phase] = _outcome(workspace)
        workspace.catalogue.close()
    return starts, expected, lengths_s


def _copy(source: Path, target: Path) -> Workspace:
    shutil.rmtree(target, ignore_errors=True)
    return Workspace(shutil.copytree(source, target))


def _finish(workspace: Workspace) -> None:
    with workspace.jobs.lock("quick"):
        run_waiting(workspace, "quick")


def _contents(workspace: Workspace) -> set[tuple[Any, ...]]:
    tables = ("machines", "clips", "models", "scores")
    return {(t, *row) for t in tables for row in workspace.catalogue.rows(f"SELECT * FROM {t}")}


def _outcome(workspace: Workspace) -> list[tuple[Any, ...]]:
    return sorted(workspace.scores.select(1, ("content_hash", "label", "verdict", "score")))


def _damage(workspace: Workspace, before: set[tuple[Any, ...]], expected: Any) -> list[str]:
    jobs = workspace.jobs.all()
    checks = {
        "the catalogue is damaged": workspace.catalogue.value("PRAGMA integrity_check") != "ok",
        "finished work is gone": not before <= _contents(workspace),
        "a job still shows as running": any(job.state == "running" for job in jobs),
        "a recording is damaged": any(
            workspace.clips.source(clip).content_hash() != clip.content_hash
            for clip in workspace.clips.of(1)
        ),
        "a model has changed": any(
            workspace.models.load(record).threshold != record.threshold
            for record in workspace.models.of(1)
        ),
    }
    for job in jobs:
        workspace.jobs.run_again(job.id)
    _finish(workspace)
    checks["running it again gave another result"] = _outcome(workspace) != expected
    return [fault for fault, happened in checks.items() if happened]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=200)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        landed, faults = kill_at_random(Path(folder), options.kills, options.seed)
    by_phase = ", ".join(f"{count} in {phase}" for phase, count in landed.items())
    print(f"{landed.total()} kills ({by_phase}): {len(faults)} faults", *faults, sep="\n")
    raise SystemExit(bool(faults))


if __name__ == "__main__":
    main()
