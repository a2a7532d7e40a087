"""Keeps every clip scored by its baseline's current models.

Whoever changes a clip, a model or a baseline need do nothing more: `keep_scored` reads from the
catalogue what is missing, and runs at each page view and after each job.
"""

import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import groupby
from typing import TYPE_CHECKING, TypeVar

from asd_core.errors import AsdError
from asd_core.model.records import Assessment
from asd_core.progress import Progress, silent, span
from asd_core.workspace.clips import Clip
from asd_core.workspace.jobs import Job, task_name
from asd_core.workspace.models import ModelRecord
from asd_core.workspace.workspace import Workspace

if TYPE_CHECKING:
    from asd_core.api import Model

T = TypeVar("T")
COMMIT_EVERY_S = 0.5


def keep_scored(workspace: Workspace) -> None:
    """Queues each model that owes verdicts.

    Scoring that failed or was stopped waits to be run again, or for new clips. The model in use
    cannot be stopped by cancelling, since its machine would then seem quiet.
    """
    for model_id, newest_added in workspace.scores.behind():
        # The model may be deleted meanwhile, and a full disk must not keep a page from showing.
        with suppress(AsdError):
            record = workspace.models.get(model_id)
            in_use = workspace.models.in_use(record.baseline_id) == record
            task = verdicts_task if in_use else catch_up_task
            job = workspace.jobs.latest(task, {"model_id": model_id})
            if job and (job.active or (job.created > newest_added and _stays_stopped(job))):
                continue
            queue_model(workspace, record)


def queue_model(workspace: Workspace, record: ModelRecord) -> None:
    """Has a model score what it lacks, even if it was stopped or is no longer a current one."""
    in_use = workspace.models.in_use(record.baseline_id) == record
    name = workspace.machines.get(record.machine_id).name
    workspace.jobs.submit(
        verdicts_task if in_use else catch_up_task,
        f"Scoring {name}" + ("" if in_use else f" with model {record.number}"),
        {"model_id": record.id},
        machine_id=record.machine_id,
        lane="quick" if in_use else "slow",
    )


def can_be_cancelled(job: Job) -> bool:
    return job.task != task_name(verdicts_task)


def is_paused_scoring(job: Job) -> bool:
    """Its record is what keeps it from starting again, so it is not to be dismissed."""
    return job.state == "cancelled" and job.task == task_name(catch_up_task)


def _stays_stopped(job: Job) -> bool:
    return job.state != "cancelled" or can_be_cancelled(job)


def verdicts_task(workspace: Workspace, progress: Progress, *, model_id: int) -> None:
    """For the model in use."""
    catch_up_task(workspace, progress, model_id=model_id)


def catch_up_task(workspace: Workspace, progress: Progress, *, model_id: int) -> None:
    if record := workspace.models.find(model_id):
        score_missing(workspace, record, progress)


def score_machine(workspace: Workspace, machine_id: int, progress: Progress = silent) -> None:
    """Scores whatever has not been, here and now."""
    behind = (workspace.models.get(model_id) for model_id, _ in workspace.scores.behind())
    records = [record for record in behind if record.machine_id == machine_id]
    for place, record in enumerate(records):
        step = span(progress, place / len(records), (place + 1) / len(records))
        score_missing(workspace, record, step)


def score_missing(workspace: Workspace, record: ModelRecord, progress: Progress = silent) -> None:
    if clips := workspace.scores.missing(record):
        model = workspace.models.load(record)
        workspace.models.refresh(record, model)
        for batch in in_batches(assess_clips(workspace, model, clips, progress)):
            workspace.scores.save(record, batch)


def assessment(workspace: Workspace, clip: Clip, record: ModelRecord, model: "Model") -> Assessment:
    """The stored assessment, made and stored first if it is due."""
    found = workspace.scores.fresh(clip.id, record.id)
    if found is None:
        ((_, found),) = assess_clips(workspace, model, [clip])
        workspace.models.refresh(record, model)
        workspace.scores.save(record, [(clip, found)])
    return found


def assess_clips(
    workspace: Workspace, model: "Model", clips: Sequence[Clip], progress: Progress = silent
) -> Iterator[tuple[Clip, Assessment]]:
    from asd_core.verdict.scoring import assess_all

    done = 0
    for excluded, run in groupby(clips, key=lambda clip: clip.excluded):
        alike = list(run)
        sources = [workspace.clips.source(clip) for clip in alike]
        found = assess_all(model, sources, excluded, rpms=[clip.rpm for clip in alike])
        for result in zip(alike, found, strict=True):
            yield result
            done += 1
            progress(done / len(clips), f"Scored {done:,} of {len(clips):,} clips")


def in_batches(items: Iterable[T]) -> Iterator[list[T]]:
    """Half a second's results at a time: few commits, and little to do again after a kill."""
    batch: list[T] = []
    started = time.monotonic()
    for item in items:
        batch.append(item)
        if time.monotonic() - started > COMMIT_EVERY_S:
            yield batch
            batch, started = [], time.monotonic()
    if batch:
        yield batch
