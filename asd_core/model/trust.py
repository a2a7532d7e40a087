"""Says in plain words how far a model's threshold can be trusted."""

import math

from asd_core.detectors.registry import DEFAULT_DETECTOR
from asd_core.model.model import TrainedModel

# Rounded from the valve's row under "More recordings" in docs/figures.md, at 5% false alarms.
_CAUGHT = {3: "almost none", 5: "3 in 10", 10: "2 in 3", 20: "over 8 in 10", 50: "over 9 in 10"}


def trust_statement(model: TrainedModel) -> str:
    count, rate = model.held_out.groups, model.false_alarm_rate
    needed = math.ceil(1 / rate - 1)
    aim = f"{rate * 100:.2g}% false alarms"
    is_grouped = count < sum(clip.held_out_score is not None for clip in model.clips)
    counted = f"{count} {'sittings or units' if is_grouped else 'healthy recordings'}"
    if model.recipe.provisional:
        return (
            "Provisional: the healthy sound comes from one or two sittings, so the model has not "
            f"heard how the machine varies. Expect well over the {aim} that it aims for until "
            "you add recordings from other days."
        )
    if count < needed:
        return (
            f"The threshold aims for about {aim}, but is an estimate from only {counted}: "
            f"measuring that rate takes {needed}. It is set cautiously, so subtle "
            f"faults will come out as check or normal.{_advice(model)}"
        )
    return (
        f"The threshold gives about {aim}, measured on {counted} that were each "
        "held out of training. That holds while the machine runs as it did in them."
        + _advice(model)
    )


def _advice(model: TrainedModel) -> str:
    count = model.held_out.groups
    more = [size for size in _CAUGHT if size > count]
    if not more:
        return ""
    if model.recipe.detector != DEFAULT_DETECTOR:
        return " More healthy recordings will catch more."
    now, then = max(size for size in _CAUGHT if size <= max(count, 3)), max(20, more[0])
    return (
        f" Add more: on a real test valve, {now} recordings caught {_CAUGHT[now]} of the faults, "
        f"and {then} caught {_CAUGHT[then]}."
    )
