"""The frequencies at which a rotating machine's parts repeat, from its speed and geometry."""

import math
from dataclasses import dataclass

from asd_core.errors import AsdError

_SPEED_TOLERANCE = 0.01
# Rolling elements slip, so a bearing strays further from its formulas.
_BEARING_TOLERANCE = 0.02
_FASTEST_RPM = 1e6
_MOST_PARTS = 10_000


@dataclass(frozen=True)
class Bearing:
    """A rolling bearing whose inner ring turns with the shaft. Diameters share any one unit."""

    elements: int
    element_diameter: float
    pitch_diameter: float
    contact_degrees: float = 0.0

    def __post_init__(self) -> None:
        if not 3 <= self.elements <= _MOST_PARTS:
            raise AsdError(f"A bearing has 3 to {_MOST_PARTS:,} balls or rollers.")
        if not 0 < self.element_diameter < self.pitch_diameter < math.inf:
            raise AsdError(
                "The ball or roller diameter must be above zero and below the pitch diameter."
            )
        if not 0 <= self.contact_degrees <= 90:
            raise AsdError("The contact angle lies between 0 and 90 degrees.")

    @property
    def cage_order(self) -> float:
        """An order is a rate in multiples of the shaft's."""
        return (1 - self._ratio) / 2

    @property
    def outer_order(self) -> float:
        return self.elements * self.cage_order

    @property
    def inner_order(self) -> float:
        return self.elements - self.outer_order

    @property
    def spin_order(self) -> float:
        return self.pitch_diameter / (2 * self.element_diameter) * (1 - self._ratio**2)

    @property
    def _ratio(self) -> float:
        size = self.element_diameter / self.pitch_diameter
        return size * math.cos(math.radians(self.contact_degrees))


@dataclass(frozen=True)
class Mechanics:
    """What is known of a machine. Each part is optional; all are of the shaft that has `rpm`."""

    rpm: float | None = None
    bearing: Bearing | None = None
    teeth: int = 0
    blades: int = 0
    cylinders: int = 0
    """Of a four-stroke engine."""

    def __post_init__(self) -> None:
        if self.rpm is not None and not 0 < self.rpm <= _FASTEST_RPM:
            raise AsdError(f"The shaft speed is above 0 and at most {_FASTEST_RPM:,.0f} rpm.")
        for part, most in (("teeth", _MOST_PARTS), ("blades", _MOST_PARTS), ("cylinders", 24)):
            count = getattr(self, part) or 0
            if not 0 <= count <= most or count % 1:
                raise AsdError(f"The count of {part} is a whole number from 0 to {most:,}.")
            object.__setattr__(self, part, int(count))
        if not isinstance(self.bearing, Bearing | None):
            raise AsdError(
                "Give the bearing as Bearing(elements, element_diameter, pitch_diameter)."
            )


@dataclass(frozen=True)
class FaultFrequency:
    name: str
    short: str
    hz: float
    harmonics: int = 3
    """How many multiples are worth a look. Some high multiple lies near any frequency."""
    tolerance: float = _SPEED_TOLERANCE


def fault_frequencies(mechanics: Mechanics) -> list[FaultFrequency]:
    """None without the speed."""
    if mechanics.rpm is None:
        return []
    shaft = mechanics.rpm / 60
    found = [FaultFrequency("shaft speed", "Shaft", shaft, harmonics=8)]
    if mechanics.teeth:
        found.append(FaultFrequency("gear-mesh frequency", "Mesh", shaft * mechanics.teeth))
    if mechanics.blades:
        found.append(FaultFrequency("blade-pass frequency", "Blades", shaft * mechanics.blades))
    if mechanics.cylinders:
        found.append(FaultFrequency("firing rate", "Firing", shaft * mechanics.cylinders / 2))
    if bearing := mechanics.bearing:
        found += [
            FaultFrequency(
                f"bearing's {part} ({short})", short, order * shaft, count, _BEARING_TOLERANCE
            )
            for part, short, order, count in (
                ("outer-race frequency", "BPFO", bearing.outer_order, 3),
                ("inner-race frequency", "BPFI", bearing.inner_order, 3),
                ("ball-spin frequency", "BSF", bearing.spin_order, 2),
                ("cage frequency", "FTF", bearing.cage_order, 1),
            )
        ]
    return found


def match(hz: float, mechanics: Mechanics, *, resolution_hz: float = 0) -> str:
    """What `hz` coincides with, in words, or "". The lowest multiples are named, two at most."""
    matches = sorted(
        (multiple, abs(hz - multiple * each.hz), each.name, each.hz)
        for each in fault_frequencies(mechanics)
        for multiple in range(1, each.harmonics + 1)
        if abs(hz - multiple * each.hz) <= max(each.tolerance * multiple * each.hz, resolution_hz)
    )
    return " and ".join(
        f"{f'{multiple} × ' if multiple > 1 else ''}the {name} of {base:,.1f} Hz"
        for multiple, _, name, base in matches[:2]
    )
