"""What more could be said of a cause, if more were known of the machine."""

from collections.abc import Sequence

from asd_core.explain.causes.records import Cause
from asd_core.explain.fault_frequencies import Mechanics


def advice(causes: Sequence[Cause], mechanics: Mechanics) -> str:
    if causes:
        if causes[0].name != "bearing":
            return ""
        if mechanics.bearing is None:
            return "Give the speed and the bearing's sizes to learn which part of it is damaged."
        if mechanics.rpm is None:
            return "Give the speed to learn which part of the bearing is damaged."
        return (
            "The rate fits no part of the bearing given. Check its sizes, and the other bearings."
        )
    if mechanics.rpm is None and not mechanics.cylinders:
        return (
            "The sound alone points to no cause. More can be tested if you give the shaft's "
            "speed, or an engine's cylinders."
        )
    return "The sound has the pattern of none of the causes tested. That does not rule out a fault."
