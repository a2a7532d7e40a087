"""Keeps every clip scored by its baseline's current models."""

import time
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import TYPE_CHECKING, TypeVar

from asd_core.errors import AsdError
from asd_core.model.records import Assessment
from asd_core.progress import Progress, silent, span
from asd_core.workspace.clips import Clip
from asd_core.workspace.models import ModelRecord
from asd_core.workspace.workspace import Workspace

if TYPE_CHECKING:
    from asd_core.api import Model

T = TypeVar("T")
COMMIT_EVERY_S = 0.5


def score_machine(workspace: Workspace, machine_id: int, progress: Progress = silent) -> None:
    """Scores whatever has not been, here and now."""
    score_task(workspace, progress, machine_id=machine_id, in_use=True)
    score_task(workspace, progress, machine_id=machine_id, in_use=False)


def queue_scoring(workspace: Workspace, machine_id: int, also: ModelRecord | None = None) -> None:
    """The same in the background. Call it after any change that may leave clips unscored.

    `also` is a model that should catch up even if it is no longer a current one.
    """
    name = workspace.machines.get(machine_id).name
    for in_use, title in ((True, f"Scoring {name}"), (False, f"Scoring {name} with other models")):
        if any(map(workspace.scores.missing, _models(workspace, machine_id, in_use))):
            workspace.jobs.submit(
                score_task,
                title,
                {"machine_id": machine_id, "in_use": in_use},
                machine_id=machine_id,
                lane="quick" if in_use else "slow",
            )
    if also and also.id not in {record.id for record in workspace.models.current(also.baseline_id)}:
        title = f"Scoring {name} with model {also.number}"
        workspace.jobs.submit(catch_up_task, title, {"model_id": also.id}, machine_id=machine_id)


def catch_up_task(workspace: Workspace, progress: Progress, *, model_id: int) -> None:
    score_missing(workspace, workspace.models.get(model_id), progress)


def score_task(workspace: Workspace, progress: Progress, *, machine_id: int, in_use: bool) -> None:
    records = _models(workspace, machine_id, in_use)
    failures = []
    for place, record in enumerate(records):
        try:
            step = span(progress, place / len(records), (place + 1) / len(records))
            score_missing(workspace, record, step)
        except AsdError as error:
            failures.append(error)
    if failures:
        raise failures[0]


def score_missing(workspace: Workspace, record: ModelRecord, progress: Progress = silent) -> None:
    clips = workspace.scores.missing(record)
    if not clips:
        return
    done = 0
    for batch in in_batches(_assess(workspace, workspace.models.load(record), clips)):
        workspace.scores.save(record, batch)
        done += len(batch)
        progress(done / len(clips), f"Scored {done:,} of {len(clips):,} clips")


def assessment(workspace: Workspace, clip: Clip, record: ModelRecord, model: "Model") -> Assessment:
    """The stored assessment, made and stored first if there is none."""
    found = workspace.scores.get(clip.id, record.id)
    if found is None:
        found = model.assess(workspace.clips.source(clip), exclude=clip.excluded)
        workspace.scores.save(record, [(clip, found)])
    return found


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


def _assess(
    workspace: Workspace, model: "Model", clips: Sequence[Clip]
) -> Iterator[tuple[Clip, Assessment]]:
    from asd_core.verdict.scoring import assess_all

    for excluded, run in groupby(clips, key=lambda clip: clip.excluded):
        alike = list(run)
        sources = [workspace.clips.source(clip) for clip in alike]
        yield from zip(alike, assess_all(model, sources, excluded), strict=True)


def _models(workspace: Workspace, machine_id: int, in_use: bool) -> list[ModelRecord]:
    part = slice(1) if in_use else slice(1, None)
    baselines = reversed(workspace.machines.baselines(machine_id))
    return [record for each in baselines for record in workspace.models.current(each.id)[part]]
