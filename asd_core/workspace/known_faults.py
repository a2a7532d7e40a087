"""The faults that a machine's models are to know again."""

from dataclasses import replace
from typing import TYPE_CHECKING

from asd_core.audio.sources import Source
from asd_core.model.faults import UNNAMED
from asd_core.workspace.machines import Machine
from asd_core.workspace.models import TRAINABLE
from asd_core.workspace.workspace import Workspace

if TYPE_CHECKING:
    from asd_core.api import Model


def with_own_faults(workspace: Workspace, machine: Machine, model: "Model") -> "Model":
    """Named ones outlast repairs. Those that an imported model brought along stay too."""
    from asd_core.training.faults import with_faults

    clips = workspace.clips.where(
        f"machine_id = ? AND label = 'faulty' AND {TRAINABLE} AND (fault != '' OR baseline_id = ?)",
        machine.id,
        machine.baseline_id,
    )
    named: dict[str, list[Source]] = {}
    for clip in clips:
        named.setdefault(clip.fault or UNNAMED, []).append(workspace.clips.source(clip))
    hashes = [fault.content_hash for fault in model.faults]
    here = {clip.content_hash for clip in workspace.clips.with_hashes(machine.id, hashes)}
    brought = [fault for fault in model.faults if fault.content_hash not in here]
    taught = with_faults(model, named)
    return replace(taught, faults=(*brought, *taught.faults))
