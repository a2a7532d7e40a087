"""A clip's shaft speed, from the best source that the workspace has."""

from dataclasses import dataclass

from asd_core.workspace.clips import Clip
from asd_core.workspace.explaining import mechanics_of
from asd_core.workspace.machines import Machine
from asd_core.workspace.workspace import Workspace


@dataclass(frozen=True)
class ShaftSpeed:
    rpm: float
    origin: str
    """To follow "The speed is"."""


def shaft_speed(workspace: Workspace, machine: Machine, clip: Clip) -> ShaftSpeed | None:
    if clip.rpm:
        return ShaftSpeed(clip.rpm, "the one given for this clip")
    rows = workspace.scores.select(machine.id, ("clip", "rpm", "speed"))
    rpm, speed = next((row[1:] for row in rows if row[0] == clip.id), (None, None))
    if rpm:
        return ShaftSpeed(rpm, "the one that the model measured")
    mechanics = mechanics_of(machine)
    if not (mechanics and mechanics.rpm):
        return None
    if speed is None:
        return ShaftSpeed(mechanics.rpm, "the machine's saved one, not checked against this clip")
    origin = f"{speed:.1%} of the machine's saved one, going by its sound"
    return ShaftSpeed(mechanics.rpm * speed, origin)
