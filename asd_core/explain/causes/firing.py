"""A weak cylinder marks each engine cycle, and lifts the cycle's lines against the firing rate."""

import numpy as np

from asd_core.arrays import Array
from asd_core.explain.causes.clues import Clues
from asd_core.explain.causes.contrast import WIDEST_SPEED_CHANGE
from asd_core.explain.causes.records import Cause, Evidence, Line, Shaft
from asd_core.explain.signals import Spectrum
from asd_core.features.orders import ENVELOPE_HZ

_CYCLE_HZ = (2.2, 50.0)
"""A cycle is two turns, so this is from 260 to 6,000 rpm."""
_LEAST_LIFT_DB = 2.5
_LEAST_LOSS = 0.5
"""Of one cylinder's pulse. Healthy cylinders differ too, and the microphone is nearer to one."""
_LEAST_COMB_DB = 6.5
_CLEAR_LINE_DB = 10.0
_POINTS_A_LINE = 64
_GIVEN_ERROR = 0.15
"""An idle drifts from what the dial or the handbook says."""


def firing_causes(clues: Clues) -> list[Cause]:
    cylinders, rpm, contrast = clues.mechanics.cylinders, clues.mechanics.rpm, clues.contrast
    if cylinders < 2 or not contrast.has_envelopes:
        return []
    own = contrast.own["envelope"]
    span = _around(rpm / 120, _GIVEN_ERROR) if rpm else _CYCLE_HZ
    cycle = _cycle_rate(own, cylinders, *span)
    lift = cycle and _lift(own, contrast.healthy["envelope"], cycle, cylinders)
    if not (cycle and lift):
        return []
    shown = Spectrum(ENVELOPE_HZ, own).between(0, (2 * cylinders + 0.6) * cycle)
    floor = float(np.quantile(shown.values, 0.2))
    lines = [
        Line(
            "Firing" if k == cylinders else f"{k} × " * (k > 1) + "Cycle",
            k * cycle,
            float(_level(own, np.array(k * cycle))) - floor,
        )
        for k in range(1, cylinders + 2)
    ]
    evidence = Evidence(
        "firing",
        tuple(lines),
        rate_hz=cycle,
        rate_name="the engine's cycle",
        shaft=Shaft(2 * cycle, "confirmed" if rpm else "sound"),
        over_healthy_db=lift,
        spectrum=Spectrum(shown.hz, shown.values - floor),
    )
    return [Cause("uneven firing", evidence)]


def _lift(own: Array, envelopes: Array, cycle_hz: float, cylinders: int) -> float | None:
    """How much more uneven than the healthy windows it is, if that is clear."""
    is_comb = _comb_db(own, np.array([cycle_hz]), np.arange(1, cylinders)) >= _LEAST_COMB_DB
    unevenness = _unevenness(own, cycle_hz, cylinders)
    healthy = [
        _unevenness(envelope, its_cycle, cylinders)
        for envelope in envelopes
        if (its_cycle := _cycle_rate(envelope, cylinders, *_around(cycle_hz, WIDEST_SPEED_CHANGE)))
    ]
    least_db = 20 * np.log10(_LEAST_LOSS / (cylinders - _LEAST_LOSS))
    if not (healthy and is_comb) or unevenness < least_db:
        return None
    usual = float(np.median(healthy))
    # In a healthy engine the firing is the stronger. If it is not, the cycle was misread.
    is_lifted = unevenness >= max(usual + _LEAST_LIFT_DB, max(healthy) + _LEAST_LIFT_DB / 2)
    return unevenness - usual if is_lifted and usual < 0 else None


def _around(hz: float, reach: float) -> tuple[float, float]:
    return hz * float(np.exp(-reach)), hz * float(np.exp(reach))


def _cycle_rate(envelope: Array, cylinders: int, low_hz: float, high_hz: float) -> float | None:
    """The rate whose multiples stand out, and whose `cylinders`-th is the firing."""
    highest = min(high_hz, ENVELOPE_HZ[-1] / (cylinders + 1.5))
    rates = ENVELOPE_HZ[(low_hz <= ENVELOPE_HZ) & (highest >= ENVELOPE_HZ)]
    if not len(rates):
        return None
    comb = _comb_db(envelope, rates, np.arange(1, cylinders + 1))
    best = float(rates[np.argmax(2 * comb + _level(envelope, cylinders * rates))])
    # A harmonic of the firing can be the tallest line, but then more lines lie between.
    for divisor in range(max(cylinders, 3), 1, -1):
        slower, between = np.array([best / divisor]), np.arange(1, divisor)
        if slower >= low_hz and _comb_db(envelope, slower, between) >= _CLEAR_LINE_DB - 1:
            return best / divisor
    return best


def _comb_db(envelope: Array, rates: Array, multiples: Array) -> Array:
    """How far some multiples of each rate stand over the gaps above them, on average."""
    lines, gaps = (_level(envelope, np.outer(rates, multiples + side)) for side in (0, 0.5))
    return np.asarray(np.minimum(lines - gaps, _CLEAR_LINE_DB).mean(axis=1))


def _unevenness(envelope: Array, cycle_hz: float, cylinders: int) -> float:
    """The cycle's lines up to one above the firing rate, against the firing's own, in dB.

    Each line's power is summed over its width, since a wandering speed spreads the higher ones.
    The floor under it is taken off, since passing noises lift that most at the slowest rates.
    """
    cells = np.arange(1, cylinders + 2)[:, None] + np.linspace(-0.5, 0.5, _POINTS_A_LINE)
    power = 10 ** (_level(envelope, cycle_hz * cells) / 10)
    half = _POINTS_A_LINE // 2
    floor = (power[:, :half].min(axis=1) + power[:, half:].min(axis=1)) / 2
    lines = 10 * np.log10(np.maximum(power.mean(axis=1) - floor, floor / 10))
    return float(np.delete(lines, -2).mean() - lines[-2])


def _level(envelope: Array, hz: Array) -> Array:
    return np.asarray(np.interp(hz, ENVELOPE_HZ, envelope))
