"""The report of a machine's clips, with what people have said of them."""

from collections.abc import Sequence

from asd_core.explain.recording import model_facts
from asd_core.figures.report import Review, report_html
from asd_core.workspace.explaining import explain_clip, in_context
from asd_core.workspace.machines import Machine
from asd_core.workspace.models import ModelRecord
from asd_core.workspace.workspace import Workspace


def report(
    workspace: Workspace,
    machine: Machine,
    record: ModelRecord,
    clip_ids: Sequence[int],
    at_s: float | None = None,
) -> str:
    model, clips = workspace.models.load(record), workspace.clips.several(clip_ids)
    explained = (
        in_context(workspace, machine, c, record, explain_clip(workspace, c, record, model, at_s))
        for c in clips
    )
    synthetic = ["These recordings are synthetic demo sound."] if machine.synthetic else []
    return report_html(
        explained,
        title=machine.name,
        facts=[*synthetic, *model_facts(model)],
        reviews=[Review(clip.label, clip.reviewed, clip.note) for clip in clips],
        still_learning=model.still_learning,
    )
