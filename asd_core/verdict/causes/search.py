"""Looks for each cause in turn, undoes those that it finds, and scores what is left."""

from dataclasses import dataclass, fields

from asd_core.audio.quality import Quality
from asd_core.model.model import TrainedModel
from asd_core.verdict.causes.brief_sound import brief_sound
from asd_core.verdict.causes.distortion import distortion
from asd_core.verdict.causes.echo import new_echo
from asd_core.verdict.causes.fade import faded_ends
from asd_core.verdict.causes.response import changed_response
from asd_core.verdict.causes.speed import changed_speed
from asd_core.verdict.evidence import Finding, SetupChange
from asd_core.verdict.measure import Measurement, measure_again
from asd_core.verdict.rules import RULES

_UNDOABLE = (brief_sound, faded_ends, changed_speed, new_echo, changed_response)


@dataclass(frozen=True)
class Causes:
    findings: tuple[Finding, ...]
    left: Measurement
    """Of the window with those undone that can be."""
    score_without: float


def find_causes(model: TrainedModel, heard: Measurement, quality: Quality) -> Causes:
    if heard.score > model.check_threshold and (found := distortion(model, heard, quality)):
        return Causes((found,), heard, model.calibration.centre)
    findings: list[Finding] = []
    for look in _UNDOABLE:
        if heard.score > model.check_threshold and (seen := look(model, heard)):
            again = measure_again(model, heard, seen[1])
            rise = heard.score - model.calibration.centre
            if heard.score - again.score > RULES.least_explained * rise:
                findings, heard = _with(findings, seen[0]), again
    return Causes(tuple(findings), heard, heard.score)


def _with(findings: list[Finding], new: Finding) -> list[Finding]:
    """Several changes of set-up are told as one."""
    if findings and isinstance(last := findings[-1], SetupChange) and isinstance(new, SetupChange):
        sums = (getattr(last, each.name) + getattr(new, each.name) for each in fields(new))
        return [*findings[:-1], SetupChange(*sums)]
    return [*findings, new]
