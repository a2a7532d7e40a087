"""Synthetic machines, healthy or with a fault. They show the product; they measure no accuracy.

A unit fixes a machine's build: speed, blades, resonances. A seed picks one recording of it. Each
kind gives its healthy sound at about unit RMS, and for each fault what that adds at its worst.
"""

from collections.abc import Callable

import numpy as np

from asd_core.arrays import Array
from asd_core.errors import AsdError
from asd_core.synthetic.signals import Canvas, bump, gain, gate, make_canvas, roll_off, unit_rms

LEVEL_DBFS = -37.0
SEVERITIES = {"subtle": 0.3, "clear": 0.6, "gross": 1.0}
FAULTS = {
    "fan": ("bearing", "imbalance", "rub"),
    "pump": ("cavitation", "bearing", "clogging"),
    "slider": ("dry-rail", "rail-damage", "loose-belt"),
    "valve": ("leak", "chatter", "contamination"),
}
KINDS = tuple(FAULTS)
_FAULT_RANGE_DB = 30

Build = np.random.Generator
Parts = tuple[Array, dict[str, Callable[[], Array]]]


def machine_sound(
    kind: str,
    *,
    unit: int = 0,
    seed: int = 0,
    rate: int = 16_000,
    duration_s: float = 10.0,
    fault: str = "",
    severity: float = SEVERITIES["clear"],
) -> Array:
    """Mono float32 without background noise. With a fault, the rest of the sound stays the same.

    `severity` runs from 0 (none) to 1 (gross), over which the fault's sound grows by 30 dB.
    """
    if kind not in FAULTS:
        raise AsdError(f"There is no synthetic {kind!r}. Choose from {', '.join(KINDS)}.")
    if fault and fault not in FAULTS[kind]:
        raise AsdError(f"A {kind} has no fault {fault!r}. Choose from {', '.join(FAULTS[kind])}.")
    number = KINDS.index(kind)
    clip = make_canvas([number, unit, seed, 1], rate, duration_s)
    level = clip.around(gain(LEVEL_DBFS), 0.04)
    sound, faults = _MAKERS[kind](np.random.default_rng([number, unit]), clip)
    if fault and severity > 0:
        sound = sound + gain(_FAULT_RANGE_DB * (severity - 1)) * faults[fault]()
    return (level * sound).astype(np.float32)


def _housing(build: Build, clip: Canvas, corner_hz: float, db_an_octave: float) -> Array:
    """Flow or rolling noise, coloured by the housing's resonances."""
    centres = np.exp(build.uniform(np.log(200), np.log(5000), 4))
    heights = [clip.around(height, 0.06) for height in build.uniform(0.4, 1.5, 4)]
    corner_hz *= build.uniform(0.7, 1.4)

    def shape(hz: Array) -> Array:
        peaks = sum(h * bump(hz, c, 0.15) for h, c in zip(heights, centres, strict=True))
        return roll_off(hz, corner_hz, db_an_octave) * (1 + peaks)

    return clip.noise(shape) * (1 + 0.04 * clip.wander(1.5))


def _orders(build: Build, clip: Canvas, blades: int) -> Array:
    """Amplitudes of a rotor's harmonics: the shaft's own, and those of its blades passing."""
    orders = np.arange(1, 10 * blades + 1)
    amplitudes = np.where(orders % blades, 0.12 / orders, (blades / orders) ** 1.3)
    amplitudes *= build.uniform(0.5, 1.5, len(orders)) * clip.rng.lognormal(0, 0.08, len(orders))
    return amplitudes / np.linalg.norm(amplitudes)


def _bearing(clip: Canvas, turns: Array, resonance_hz: float) -> Array:
    """A pit in the outer race: each ball that passes rings the housing."""
    times = clip.when_whole(3.58 * turns)
    times += clip.rng.normal(0, 1e-4, len(times))
    resonance_hz = min(resonance_hz, 0.35 * clip.rate)
    answer = clip.ring([resonance_hz, 1.17 * resonance_hz], 0.0012, rasp=0.05)
    return 0.8 * unit_rms(clip.strikes(times, answer, 0.3))


def fan_rpm(unit: int = 0) -> float:
    """As on its nameplate."""
    return round(60 * _fan_hz(np.random.default_rng([KINDS.index("fan"), unit])), -1)


def _fan_hz(build: Build) -> float:
    return build.uniform(20, 40)


def _fan(build: Build, clip: Canvas) -> Parts:
    turns = clip.turns(clip.around(_fan_hz(build), 0.002), 0.001)
    blades, resonance_hz = int(build.integers(5, 10)), build.uniform(2800, 4200)
    flow = _housing(build, clip, 400, 6)
    sound = 0.8 * flow + 0.6 * clip.harmonics(turns, _orders(build, clip, blades))

    def imbalance() -> Array:
        rumble = clip.harmonics(turns, 1.6 / np.arange(1, 13) ** 0.7)
        return rumble + sound * clip.harmonics(turns, np.array([0.6]))

    return sound, {
        "bearing": lambda: _bearing(clip, turns, resonance_hz),
        "imbalance": imbalance,
        "rub": lambda: unit_rms(clip.band(0.55 * resonance_hz, 0.3) * gate(turns, 0, 0.15, 0.04)),
    }


def _pump(build: Build, clip: Canvas) -> Parts:
    turns = clip.turns(clip.around(build.uniform(46, 50), 0.0015), 0.0006)
    vanes, resonance_hz = int(build.integers(4, 8)), build.uniform(2200, 3600)
    hum = clip.harmonics(clip.turns(100.0), 0.25 / np.arange(1, 7) ** 1.5)
    flow = _housing(build, clip, 700, 5) * (1 + clip.harmonics(vanes * turns, np.array([0.15])))
    sound = 0.7 * flow + 0.65 * clip.harmonics(turns, _orders(build, clip, vanes)) + hum

    def cavitation() -> Array:
        collapse = np.abs(clip.ring([], 0.0008, rasp=1))
        crackle = clip.strikes(clip.at_random(250), collapse, 0.5)
        return unit_rms(crackle * clip.band(5000, 0.45) * np.exp(0.3 * clip.wander(4)))

    def clogging() -> Array:
        surge = clip.band(350, 0.5) * np.exp(0.5 * clip.wander(6))
        return 1.2 * unit_rms(surge) + clip.harmonics(turns, np.full(4 * vanes, 0.3))

    return sound, {
        "cavitation": cavitation,
        "bearing": lambda: _bearing(clip, turns, resonance_hz),
        "clogging": clogging,
    }


def _slider(build: Build, clip: Canvas) -> Parts:
    strokes = clip.turns(clip.around(build.uniform(0.6, 1.0), 0.004), 0.004)
    moving = gate(strokes, 0, 0.75, 0.12)
    motor = clip.turns(build.uniform(180, 320) * (0.3 + 0.7 * moving.astype(float)))
    whine = clip.harmonics(motor, build.uniform(0.2, 0.7, 8) / np.arange(1, 9))
    stop = clip.ring(build.uniform(250, 1400, 4), 0.02)
    squeal_hz = min(build.uniform(3500, 5500), 0.35 * clip.rate)
    rolling = _housing(build, clip, 1200, 5)
    sound = (moving + 0.1) * (rolling + whine)
    sound += 0.3 * clip.strikes(clip.when_whole(strokes - 0.75), stop)

    def dry_rail() -> Array:
        return unit_rms(moving * (clip.band(squeal_hz, 0.03) + clip.band(squeal_hz, 0.3)))

    def rail_damage() -> Array:
        times = np.concatenate([clip.when_whole(strokes - place) for place in (0.3, 0.36)])
        return 0.9 * clip.strikes(times, clip.ring([1900, 2700, 3800], 0.005))

    def loose_belt() -> Array:
        flaps = gate(clip.turns(17.0, 0.1), 0, 0.4, 0.15)
        return 2 * unit_rms(moving * flaps * clip.band(300, 0.5))

    return sound, {"dry-rail": dry_rail, "rail-damage": rail_damage, "loose-belt": loose_belt}


def _valve(build: Build, clip: Canvas) -> Parts:
    cycles = clip.turns(clip.around(build.uniform(0.7, 1.1), 0.003), 0.003)
    open_for = build.uniform(0.2, 0.4)
    opens, closes = clip.when_whole(cycles), clip.when_whole(cycles - open_for)
    modes = np.exp(build.uniform(np.log(700), np.log(6500), 7))
    opening = clip.ring(modes[:5], clip.around(0.012, 0.03), rasp=1.2)
    closing = clip.ring(modes[2:], clip.around(0.008, 0.03), rasp=1.2)
    is_open = gate(cycles, 0, open_for)
    sound = 0.75 * clip.strikes(opens, opening, 0.06) + 0.6 * clip.strikes(closes, closing, 0.06)
    sound += (0.3 * is_open + 0.03) * _housing(build, clip, 2000, 4)

    def chatter() -> Array:
        bounces = (closes[:, None] + [0.035, 0.06, 0.08, 0.095]).ravel()
        return 1.5 * clip.strikes(bounces, clip.ring(1.12 * modes[2:], 0.004, rasp=1.2), 0.25)

    def contamination() -> Array:
        grit = (opens[:, None] + clip.rng.uniform(0, 0.05, (len(opens), 5))).ravel()
        return 1.2 * clip.strikes(grit, clip.ring([450, 620, 880], 0.004, rasp=0.2), 0.4)

    return sound, {
        "leak": lambda: 0.8 * (1 - is_open) * clip.band(5200, 0.25),
        "chatter": chatter,
        "contamination": contamination,
    }


_MAKERS = {"fan": _fan, "pump": _pump, "slider": _slider, "valve": _valve}
