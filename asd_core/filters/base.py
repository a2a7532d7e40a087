"""The interface that every filter implements."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import ClassVar, TypeVar

from asd_core.arrays import Array
from asd_core.part import Part
from asd_core.progress import Progress

S = TypeVar("S")


@dataclass(frozen=True)
class FilterData:
    """Float32 windows at `setup.rate`. Large sets arrive thinned evenly, to bound memory."""

    healthy: Sequence[Array]
    """Each (channels, samples), the reference microphone first."""
    clean: Sequence[Array] = ()
    """Mono, like the two below."""
    noise: Sequence[Array] = ()
    interference: Mapping[str, Sequence[Array]] = field(default_factory=dict)
    """Sounds to mix in while learning, by source: other machines, and folders that users name."""


class Filter(Part[S]):
    learns_from_healthy: ClassVar[bool] = True
    """If so, calibration refits it for each fold; if not, it is fitted once."""
    needs_all_channels: ClassVar[bool] = False
    """If not, it is given the reference microphone alone, as (1, samples)."""

    @abstractmethod
    def fit(self, data: FilterData, progress: Progress) -> None:
        """Learn, repeatably from `setup.seed`."""

    def objection(self, samples: Array) -> str:
        """Why these microphones are not as it learned them, as a sentence without its stop."""
        return ""

    @abstractmethod
    def apply(self, samples: Array) -> Array:
        """(channels, n) of any length to mono float32 (n,), aligned and to scale with channel 0."""
