"""Says in plain words how far a model's threshold can be trusted."""

import math

from asd_core.model.model import Model


def trust_statement(model: Model) -> str:
    count, rate = model.held_out.groups, model.false_alarm_rate
    needed = math.ceil(1 / rate - 1)
    aim = f"about {rate * 100:.2g}% false alarms"
    if model.recipe.provisional:
        return (
            "Provisional: the healthy sound comes from one or two sittings, so the model has not "
            f"heard how the machine varies. Expect well over the {rate * 100:.2g}% false alarms "
            "that it aims for until you add recordings from other days."
        )
    if count < needed:
        return (
            f"The threshold aims for {aim}, but is an estimate from only {count} healthy "
            f"recordings: measuring that rate takes {needed}. It is set cautiously, so subtle "
            "faults will come out as check or normal. More healthy recordings will catch more."
        )
    return (
        f"The threshold gives {aim}, measured on {count} healthy recordings that were each held "
        "out of training. That holds while the machine runs as it did in them."
    )
