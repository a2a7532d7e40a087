"""A detector that can be a second branch beside another."""

from abc import abstractmethod
from typing import TypeVar

from asd_core.detectors.base import Detector

S = TypeVar("S")


class Companion(Detector[S]):
    @classmethod
    @abstractmethod
    def beside(cls, settings: S) -> str | None:
        """The detector of the model's first branch, or None if this one is to stand alone."""

    @abstractmethod
    def rescale(self, gain: float, offset: float) -> None:
        """From now on, saved too, a score is `gain` times what it was, plus `offset`."""
