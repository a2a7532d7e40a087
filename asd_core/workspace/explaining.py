"""Explanations and reports of a workspace's clips, with what the workspace knows besides."""

from dataclasses import asdict, replace

from asd_core.api import Model
from asd_core.explain.explanation import Explanation
from asd_core.explain.fault_frequencies import Bearing, Mechanics
from asd_core.explain.recording import explain_recording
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
    return explain_recording(
        model, source, at_s, clip.excluded, rpm=clip.rpm, assessment=assessment
    )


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
