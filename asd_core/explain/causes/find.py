"""Asks each kind of cause for its evidence."""

from asd_core.explain.causes.bearings import bearing_causes
from asd_core.explain.causes.clues import Clues
from asd_core.explain.causes.firing import firing_causes
from asd_core.explain.causes.leak import leak_causes
from asd_core.explain.causes.records import Cause
from asd_core.explain.causes.rotor import rotor_causes


def likely_causes(clues: Clues) -> tuple[Cause, ...]:
    """The likeliest first, and none where the sound supports none.

    The more particular pattern wins: a damaged bearing also pulses with the shaft, and hisses.
    """
    particular = firing_causes(clues) + bearing_causes(clues)
    return tuple(particular or rotor_causes(clues) or leak_causes(clues))
