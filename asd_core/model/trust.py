"""Says in plain words what a model has heard, and how far it can be trusted."""

import math
from collections import Counter

import numpy as np

from asd_core.model.model import TrainedModel
from asd_core.model.records import STOPPED_STATE

STILL_LEARNING = (
    "The model is still learning: it would miss even a loud fault, so this is no sign of health."
)
_ONE_SPEED = 0.03
"""Speeds that lie within this of each other count as one."""
_LEAST_SHARE_AT_A_SPEED = 0.1


def trust_statement(model: TrainedModel) -> str:
    return " ".join(trust_paragraphs(model))


def trust_paragraphs(model: TrainedModel) -> list[str]:
    return list(filter(None, (_heard(model), _states(model), _hearing(model), _rate(model))))


def _heard(model: TrainedModel) -> str:
    heard, speeds = model.heard, model.profile.speeds
    shares = np.bincount(speeds.member_of) / len(speeds.member_of)
    usual = np.sort(speeds.speeds[shares >= _LEAST_SHARE_AT_A_SPEED * shares.max()])
    count = 1 + int(np.sum(np.diff(usual) > _ONE_SPEED))
    span = math.expm1(np.ptp(usual))
    days = f" on {_counted(heard.days, 'day')}" if heard.days else ""
    return (
        f"It has heard {_counted(heard.sittings, 'sitting')}{days}, at {_counted(count, 'speed')}"
        + (f", the fastest {span:.0%} above the slowest." if count > 1 else ".")
    )


def _states(model: TrainedModel) -> str:
    sizes = Counter(clip.state for clip in model.clips if clip.state and not clip.left_out)
    listed = "; ".join(f"{state} ({count} recordings)" for state, count in sorted(sizes.items()))
    stopped = " A stopped machine is reported as that." * (STOPPED_STATE in sizes)
    return f"It found {len(sizes)} operating states: {listed}.{stopped}" if sizes else ""


def _rate(model: TrainedModel) -> str:
    heard, rate = model.heard, model.false_alarm_rate
    needed, unit = math.ceil(1 / rate - 1), "day" if heard.days else "sitting"
    aim = f"{rate * 100:.2g}% false alarms"
    if heard.occasions >= needed:
        return (
            f"The threshold gives about {aim}, measured on {heard.occasions} {unit}s that were "
            "held out of training. That holds while the machine runs as it did in them."
        )
    return (
        f"The threshold aims for {aim}, but measuring that takes {needed} {unit}s, so it is "
        "an estimate. Next, record on another day, and at each speed and load that is usual: "
        "each one lets it hear fainter faults."
    )


def _hearing(model: TrainedModel) -> str:
    level_db = model.faintest_heard_db
    if level_db is None:
        return "Train it again to learn how faint a change it can hear."
    if model.still_learning:
        return (
            "It is still learning: it missed a test hiss far louder than the machine. Add healthy "
            "recordings, closer to the machine if you can."
        )
    level = f"{abs(level_db):.0f} dB {'under' if level_db < 0 else 'over'}"
    return f"It heard a synthetic test hiss {level} the whole sound of its own held-out recordings."


def _counted(count: int, noun: str) -> str:
    return f"one {noun}" if count == 1 else f"{count} {noun}s"
