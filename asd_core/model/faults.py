"""Faults met before, and whether a window sounds like one of them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from asd_core.features.departure import Departure, likeness

UNNAMED = "a known fault"
_LEAST_LIKENESS = 0.65
"""Between what recordings of one fault reach at other speeds, and what other faults do."""
_PLAIN_LIKENESS = 0.8
_PLAIN_SIZE = 0.5
"""Against the known fault's. To raise an alarm takes more than to name one."""


@dataclass(frozen=True)
class KnownFault:
    """One window of a recording of it."""

    name: str
    file: str
    """Without its folders."""
    content_hash: str
    start_s: float
    departure: Departure

    @classmethod
    def from_dict(cls, cells: dict[str, Any]) -> Self:
        cells = cells | {"departure": Departure(**cells["departure"])}
        return cls(**cells)


@dataclass(frozen=True)
class Recognition:
    fault: KnownFault
    is_plain: bool
    """It is alike and large enough to raise an alarm that the score alone would not."""


def recognise(faults: Sequence[KnownFault], heard: Departure) -> Recognition | None:
    if not faults:
        return None
    alike = likeness(heard.pattern, np.stack([each.departure.pattern for each in faults]))
    # A known recording is no evidence for itself, or recall measured on it would flatter.
    alike[[each.departure == heard for each in faults]] = _LEAST_LIKENESS
    if alike[best := int(alike.argmax())] < _LEAST_LIKENESS:
        return None
    is_large = heard.size_db >= _PLAIN_SIZE * faults[best].departure.size_db
    return Recognition(faults[best], is_large and bool(alike[best] >= _PLAIN_LIKENESS))
