"""Faults that keep step with the shaft, told apart by which of its orders have grown."""

from collections.abc import Iterable

import numpy as np

from asd_core.explain.causes.clues import Clues
from asd_core.explain.causes.contrast import WIDEST_SPEED_CHANGE, is_mains
from asd_core.explain.causes.families import Family
from asd_core.explain.causes.records import Cause, CauseName, Evidence, Line, Shaft

_LEAST_RISE_DB = 6.0
_LEAST_LINE_DB = 10.0
_LEAST_SWELL_DB = 15.0
_DOMINANT_DB = 6.0
_FADED_DB = 10.0
_HIGHEST_ORDER = 10
_LEAST_LOOSE_ORDERS = 4
_LEAST_SIDEBANDS = 3


def rotor_causes(clues: Clues) -> list[Cause]:
    """An engine fills every half order by itself, so none of these can be read from one."""
    shaft = clues.shaft
    if shaft is None or clues.mechanics.cylinders or not _is_the_shaft(clues, shaft):
        return []
    found = _gear_tooth(clues, shaft) or _grown_tones(clues, shaft) or _once_a_turn(clues, shaft)
    return [found] if found else []


def _is_the_shaft(clues: Clues, shaft: Shaft) -> bool:
    """A series found in the sound alone could be the blades', until their own tone places it."""
    if shaft.source != "sound":
        return True
    counts = filter(None, (clues.mechanics.blades, clues.mechanics.teeth))
    return any(clues.tones.peak(count * shaft.hz)[1] >= _LEAST_LINE_DB for count in counts)


def _grown(clues: Clues, lines: Iterable[Line]) -> list[tuple[Line, float]]:
    rises = ((line, clues.contrast.tone_rise(line.hz)) for line in lines if not is_mains(line.hz))
    return [each for each in rises if each[0].db >= _LEAST_LINE_DB and each[1] >= _LEAST_RISE_DB]


def _gear_tooth(clues: Clues, shaft: Shaft) -> Cause | None:
    """One bad tooth disturbs the mesh once a turn, which sets sidebands around its tone."""
    teeth = clues.mechanics.teeth
    if not teeth:
        return None
    mesh, _ = clues.tones.peak(teeth * shaft.hz, shaft.hz / 4)
    turn = mesh / teeth
    wanted = {f"Mesh {k:+}".replace("-", "−"): mesh + k * turn for k in (-3, -2, -1, 1, 2, 3)}
    grown = _grown(clues, clues.tones.lines(wanted))
    rise = float(np.median([rise for _, rise in grown] or 0))
    # Load lifts the mesh tone and its sidebands together.
    if len(grown) < _LEAST_SIDEBANDS or rise < clues.contrast.tone_rise(mesh) + _LEAST_RISE_DB / 2:
        return None
    evidence = Evidence(
        "sidebands",
        clues.tones.lines({"Mesh": mesh}),
        tuple(line for line, _ in grown),
        rate_hz=mesh,
        rate_name="the gear-mesh frequency",
        expected_hz=teeth * shaft.hz,
        spacing_name="the shaft's rate",
        shaft=shaft,
        over_healthy_db=rise,
        spectrum=clues.tones.shown(mesh + 6 * turn, mesh - 6 * turn),
    )
    return Cause("gear tooth", evidence)


def _grown_tones(clues: Clues, shaft: Shaft) -> Cause | None:
    """The first order for unbalance, the second for misalignment, and many for looseness."""
    blades, tones = clues.mechanics.blades, clues.tones
    orders = [k / 2 for k in range(1, 2 * _HIGHEST_ORDER + 1) if not blades or k / 2 % blades]
    grown = {
        round(2 * line.hz / shaft.hz) / 2: (line, rise)
        for line, rise in _grown(clues, tones.harmonics(shaft.hz, "Shaft", orders))
    }
    if not grown:
        return None
    loudest = max(grown, key=lambda order: tones.level(order * shaft.hz))
    first, second = (tones.level(order * shaft.hz) for order in (1, 2))
    higher = [tones.level(order * shaft.hz) for order in grown if order > 2]
    many = len(higher) >= _LEAST_LOOSE_ORDERS
    halves = sum(order % 1 > 0 for order in grown) >= 2
    name: CauseName
    if halves or (
        many and sorted(higher)[-_LEAST_LOOSE_ORDERS] > max(first, second) - _DOMINANT_DB
    ):
        name, told = "looseness", list(grown)
    elif loudest == 1:
        name, told = "unbalance", [1]
    elif loudest == 2:
        name, told = "misalignment", [2]
    else:
        return None
    # A lone tone may have come from a speed that the healthy recordings lack.
    lone_rise = clues.contrast.tone_rise(told[0] * shaft.hz, WIDEST_SPEED_CHANGE)
    if not told[1:] and lone_rise < _LEAST_RISE_DB / 2:
        return None
    evidence = Evidence(
        "tones",
        tuple(grown[order][0] for order in told),
        rate_hz=shaft.hz,
        rate_name="the shaft's rate",
        shaft=shaft,
        over_healthy_db=float(np.median([grown[order][1] for order in told])),
        spectrum=tones.shown((_HIGHEST_ORDER + 0.5) * shaft.hz),
    )
    return Cause(name, evidence)


def _once_a_turn(clues: Clues, shaft: Shaft) -> Cause | None:
    """A heavy spot swells the sound smoothly. A rub lasts part of the turn, so it has a few
    falling harmonics. Sharp knocks have many, and could be any part."""
    spectrum = max(clues.pulses, key=lambda each: each.peak(shaft.hz)[1])
    family = Family(shaft.hz, spectrum.peak(shaft.hz)[1], spectrum)
    if family.db < _LEAST_SWELL_DB or shaft.source == "given":
        return None
    if family.slower_hz or not family.is_new(clues):
        return None
    lines = spectrum.harmonics(shaft.hz, "Shaft", range(1, _HIGHEST_ORDER + 1))
    first, next_two, rest = (
        spectrum.highest_level(low * shaft.hz, high * shaft.hz)
        for low, high in ((0.9, 1.1), (1.9, 3.1), (6.5, 16))
    )
    if rest > first - _FADED_DB or next_two > first + 1:
        return None
    evidence = Evidence(
        "swelling",
        lines,
        rate_hz=shaft.hz,
        rate_name="the shaft's rate",
        shaft=shaft,
        band_hz=spectrum.band_hz,
        over_healthy_db=family.rise(clues),
        spectrum=spectrum.shown((_HIGHEST_ORDER + 0.5) * shaft.hz),
    )
    return Cause("rubbing" if next_two > first - _DOMINANT_DB else "unbalance", evidence)
