"""A pit in a bearing is struck at a rate that is no whole multiple of the shaft's."""

from dataclasses import dataclass, replace
from itertools import takewhile

from asd_core.explain.causes.clues import SPEED_ERROR, Clues
from asd_core.explain.causes.families import Family, families
from asd_core.explain.causes.records import Cause, CauseName, Evidence, Line, Shaft
from asd_core.explain.fault_frequencies import Bearing

_MOST_LISTED = 5
_LEAST_FAMILY_DB = 9.0
"""Sound bearings show faint lines at their own rates too."""
_LEAST_UNPLACED_DB = 12.0
"""For a family that no geometry speaks for."""
_SLIP = 0.02
_NEARLY_AS_TALL_DB = 6.0
_ORDERS = (2.2, 16.0)
"""Where the race and element rates of nearly all bearings lie."""
_RATES_HZ = (15.0, 600.0)
_LEAST_HUMP_DB = 2.0
_HUMP_REACH = 0.12
_HUMP_NOISE_DB = 24
"""Four standard errors of a hump's height, if it were taken from one bin."""


@dataclass(frozen=True)
class _Part:
    cause: CauseName
    short: str
    rate_name: str
    order: float
    spacing: float = 0
    """Of its sidebands, in orders: the pit passes through the loaded zone this often."""
    spacing_name: str = ""


def bearing_causes(clues: Clues) -> list[Cause]:
    bearing, shaft = clues.mechanics.bearing, clues.shaft
    if bearing and shaft and shaft.source != "sound":
        named = _named_part(clues, bearing) or _slipping_part(clues, bearing, shaft)
        if named:
            return named
    return _any_bearing(clues)


def _parts(bearing: Bearing) -> list[_Part]:
    cage = bearing.cage_order
    return [
        _Part("outer race", "BPFO", "the outer race's rate (BPFO)", bearing.outer_order),
        _Part(
            "inner race",
            "BPFI",
            "the inner race's rate (BPFI)",
            bearing.inner_order,
            1,
            "the shaft's rate",
        ),
        _Part(
            "rolling element",
            "2 BSF",
            "twice the spin rate of a ball or roller (2 BSF)",
            2 * bearing.spin_order,
            cage,
            "the cage's rate",
        ),
    ]


def _named_part(clues: Clues, bearing: Bearing) -> list[Cause]:
    """The tallest family only, since its sidebands fall on the other parts' rates."""
    parts, reach = _parts(bearing), SPEED_ERROR + _SLIP
    near = [
        family
        for part in parts
        for hz in [part.order * (clues.mechanics.rpm or 0) / 60]
        for family in families(clues, hz * (1 - reach), hz * (1 + reach), _LEAST_FAMILY_DB)
    ]
    for family in _tallest(near):
        shaft = clues.shaft_apart_from(family.rate_hz)
        assert shaft
        if _is_own_rate(clues, family, shaft):
            part = _nearest(parts, family.rate_hz / shaft.hz)
            return [_cause(clues, family, part, shaft)] if family.is_new(clues) else []
    return []


def _is_own_rate(clues: Clues, family: Family, shaft: Shaft) -> bool:
    """Not the blades' rate, nor a high harmonic of some slower knocking."""
    blades = clues.mechanics.blades
    if blades > 1 and family.keeps_step(shaft, blades):
        return False
    if (slower_hz := family.slower_hz) is None:
        return True
    # Near a whole order, an inner race's own sidebands look like a slower family.
    return abs(slower_hz / shaft.hz - 1) < SPEED_ERROR and not family.keeps_step(shaft)


def _slipping_part(clues: Clues, bearing: Bearing, shaft: Shaft) -> list[Cause]:
    """A pitted ball tumbles, so that its lines smear into humps, and it rides with the cage."""
    reach = _SLIP + SPEED_ERROR * (shaft.source == "given")
    cage_hz = bearing.cage_order * shaft.hz
    cages = families(clues, cage_hz * (1 - reach), cage_hz * (1 + reach), _LEAST_FAMILY_DB)
    cage = next((family for family in cages if not family.slower_hz and family.is_new(clues)), None)
    *races, element = _parts(bearing)
    hump = _humps(clues, element.order * shaft.hz)
    spectrum = hump.spectrum
    bins = 2 * _HUMP_REACH * hump.rate_hz / spectrum.resolution_hz * spectrum.averages
    least_db = max(_LEAST_HUMP_DB, _HUMP_NOISE_DB / bins**0.5) / (2 if cage else 1)
    rivals = (_humps(clues, race.order * shaft.hz).db for race in races)
    if hump.db >= max(least_db, *rivals) and hump.is_new(clues):
        evidence = replace(
            _cause(clues, hump, element, shaft).evidence,
            pattern="smeared impacts",
            harmonics=(
                *(spectrum.harmonics(cage.rate_hz, "FTF", (1, 2, 3)) if cage else ()),
                *(Line(f"{2 * k} × BSF", k * hump.rate_hz, hump.db) for k in (1, 2)),
            ),
            sidebands=(),
            spectrum=spectrum.levels_shown(3.5 * hump.rate_hz),
        )
        return [Cause("rolling element", evidence)]
    part = _Part("cage", "FTF", "the cage's rate (FTF)", bearing.cage_order)
    return [_cause(clues, cage, part, shaft)] if cage else []


def _humps(clues: Clues, rate_hz: float) -> Family:
    """How far the floor around two harmonics rises over the floor on both sides of each."""
    spectrum = clues.pulses[0]
    floor = [
        spectrum.median_level(rate_hz * (k - _HUMP_REACH), rate_hz * (k + _HUMP_REACH))
        for k in (0.5, 1, 1.5, 2, 2.5)
    ]
    height = min(floor[k] - (floor[k - 1] + floor[k + 1]) / 2 for k in (1, 3))
    return Family(rate_hz, height, spectrum)


def _any_bearing(clues: Clues) -> list[Cause]:
    """Any part could make a family, so it must be known to be new, and off the shaft's orders."""
    rpm, bearing = clues.mechanics.rpm, clues.mechanics.bearing
    low, high = (rpm / 60 * order for order in _ORDERS) if rpm else _RATES_HZ
    for family in _tallest(list(families(clues, low, high, _LEAST_UNPLACED_DB))):
        if family.slower_hz or not (family.is_whole and family.is_new(clues)):
            continue
        if family.rise(clues) is None:
            continue
        rate = family.rate_hz
        shaft = clues.shaft_apart_from(rate, (rate / _ORDERS[1], rate / _ORDERS[0]))
        if shaft is None or family.keeps_step(shaft, 0.5):
            continue
        order = rate / shaft.hz
        part = _nearest(_parts(bearing), order) if bearing else None
        if part is None or abs(order / part.order - 1) > _SLIP:
            part = _Part("bearing", "Impacts", "", order, 1, "the shaft's rate")
        return [_cause(clues, family, part, shaft)]
    return []


def _tallest(found: list[Family]) -> list[Family]:
    """Lesser families are mostly made of a tall one's sidebands."""
    found = sorted(found, key=lambda family: -family.db)
    return list(takewhile(lambda family: family.db > found[0].db - _NEARLY_AS_TALL_DB, found))


def _nearest(parts: list[_Part], order: float) -> _Part:
    return min(parts, key=lambda part: abs(order / part.order - 1))


def _cause(clues: Clues, family: Family, part: _Part, shaft: Shaft) -> Cause:
    spectrum, rate, spacing = family.spectrum, family.rate_hz, part.spacing * shaft.hz
    harmonics = spectrum.harmonics(rate, part.short, range(1, _MOST_LISTED + 1))
    sides = {
        f"{k} × " * (k > 1) + f"{part.short} {sign}": k * rate + side * spacing
        for k in (1, 2)
        for sign, side in (("−", -1), ("+", 1))
    }
    evidence = Evidence(
        "impacts",
        harmonics,
        spectrum.lines(sides) if spacing else (),
        rate_hz=rate,
        rate_name=part.rate_name,
        expected_hz=part.order * shaft.hz if part.rate_name else None,
        spacing_name=part.spacing_name,
        shaft=shaft,
        band_hz=spectrum.band_hz,
        over_healthy_db=family.rise(clues),
        spectrum=spectrum.shown((_MOST_LISTED + 0.5) * rate),
    )
    return Cause(part.cause, evidence)
