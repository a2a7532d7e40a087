"""What filters and detectors share: declared settings and needs, and state as plain arrays."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, Generic, TypeVar

from asd_core import extras
from asd_core.arrays import Arrays
from asd_core.errors import AsdError
from asd_core.settings import NoSettings

S = TypeVar("S")

_RECORDING_KINDS = {
    "clean": "machine-only (clean) recordings",
    "noise": "noise-only recordings",
    "faults": "recordings labelled faulty",
    "others": "healthy recordings of other machines",
}


@dataclass(frozen=True)
class Setup:
    """What a part knows before it sees any sound."""

    rate: int
    window_s: float
    seed: int = 0
    faithful_hz: float = float("inf")
    """Above this, the healthy recordings' encoding cannot be trusted."""


@dataclass(frozen=True)
class Needs:
    """`requires_one_of` and `uses` hold train()'s arguments: clean, noise, others, faults."""

    requires_one_of: tuple[str, ...] = ()
    uses: tuple[str, ...] = ()
    weights: str = ""
    least_clips: int = 3

    def takes(self, argument: str) -> bool:
        return argument in self.requires_one_of or argument in self.uses


class Part(ABC, Generic[S]):
    """A fitted step of a model. Its module imports heavy libraries only inside methods."""

    name: ClassVar[str]
    summary: ClassVar[str]
    """One plain sentence for a maintenance engineer."""
    Settings: ClassVar[type[Any]] = NoSettings
    needs: ClassVar[Needs] = Needs()
    extra: ClassVar[extras.Name | None] = None
    """The optional libraries that fitting takes."""

    def __init__(self, settings: S, setup: Setup) -> None:
        self.settings = settings
        self.setup = setup
        self.notes: dict[str, Any] = {}
        """JSON facts about the fit, saved with the model. "remark" is a sentence shown to users."""

    @classmethod
    def unavailable(cls, settings: S) -> str | None:
        """Why this cannot run here, with the remedy. Must answer at once."""
        return extras.missing(cls.extra) if cls.extra else None

    @classmethod
    def check_needs(cls, settings: S, at_hand: Mapping[str, object]) -> None:
        """`at_hand` holds, by train()'s argument, the recordings or their number."""
        if reason := cls.unavailable(settings):
            raise AsdError(reason)
        required = cls.needs.requires_one_of
        if required and not any(at_hand.get(argument) for argument in required):
            wanted = " or ".join(_RECORDING_KINDS[argument] for argument in required)
            raise AsdError(f"{cls.name} needs {wanted}. Add some, or choose another method.")

    @classmethod
    def estimate_seconds(cls, settings: S, audio_s: float) -> float:
        """Rough time for one fit to `audio_s` seconds of sound on two cores."""
        return audio_s / 1000

    @abstractmethod
    def state(self) -> Arrays:
        """All that `fit` learned, as numeric arrays."""

    @abstractmethod
    def restore(self, state: Arrays) -> None:
        """Undo `state`, on a new instance with the same settings and setup."""
