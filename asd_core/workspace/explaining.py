"""Explanations and reports of a workspace's clips, with what the workspace knows besides."""

from collections.abc import Iterable
from dataclasses import asdict, replace
from typing import cast

from asd_core.explain.explanation import Explanation
from asd_core.explain.fault_frequencies import Bearing, Mechanics
from asd_core.model.explaining import explain_recording, model_facts
from asd_core.model.model import Model
from asd_core.workspace import scoring
from asd_core.workspace.clips import Clip
from asd_core.workspace.machines import Machine
from asd_core.workspace.models import ModelRecord
from asd_core.workspace.workspace import Workspace


def mechanics_of(machine: Machine) -> Mechanics | None:
    stored = machine.settings.get("mechanics")
    if not stored:
        return None
    return Mechanics(**stored | {"bearing": stored["bearing"] and Bearing(**stored["bearing"])})


def set_mechanics(workspace: Workspace, machine: Machine, mechanics: Mechanics | None) -> None:
    workspace.machines.configure(machine.id, mechanics=mechanics and asdict(mechanics))


def explain_clip(
    workspace: Workspace, clip: Clip, record: ModelRecord, model: Model, at_s: float | None = None
) -> Explanation:
    """From the stored assessment, so that a long recording is not read through again."""
    assessment = scoring.assessment(workspace, clip, record, model)
    at_s = None if at_s is None else min(at_s, assessment.quality.duration_s)
    source = workspace.clips.source(clip)
    return explain_recording(model, source, at_s, clip.excluded, assessment=assessment)


def in_context(
    workspace: Workspace, machine: Machine, clip: Clip, record: ModelRecord, why: Explanation
) -> Explanation:
    """With the machine's shaft speed and geometry, and its other detectors' verdicts."""
    scored = workspace.scores.of_clip(clip.id)
    opinions = tuple(
        (other.title, scored[other.id].verdict)
        for other in workspace.models.current(record.baseline_id)
        if other.id in scored and other.id != record.id
    )
    return replace(why, opinions=opinions, mechanics=mechanics_of(machine))


def flagged_ids(workspace: Workspace, machine: Machine, record: ModelRecord) -> list[int]:
    """The clips that a model calls anomalous or to be checked, other than those it learned from."""
    rows = workspace.scores.select(machine.id, ("clip", "verdict", "trained_on"), record.id)
    return [
        cast(int, clip_id)
        for clip_id, verdict, trained_on in rows
        if verdict in ("anomalous", "check") and not trained_on
    ]


def report(
    workspace: Workspace, machine: Machine, record: ModelRecord, model: Model, clips: Iterable[Clip]
) -> str:
    explained = (
        in_context(workspace, machine, c, record, explain_clip(workspace, c, record, model))
        for c in clips
    )
    return report_of(machine, model, explained)


def report_of(machine: Machine, model: Model, explanations: Iterable[Explanation]) -> str:
    from asd_core.figures.report import report_html

    synthetic = ["These recordings are synthetic demo sound."] if machine.synthetic else []
    return report_html(explanations, title=machine.name, facts=[*synthetic, *model_facts(model)])
