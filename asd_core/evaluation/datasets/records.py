"""Any data set, as one kind of record."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from asd_core.audio.sources import Source
from asd_core.errors import AsdError
from asd_core.metadata.facts import ClipFacts
from asd_core.metadata.naming import path_parts

Layout = Literal["MIMII", "DCASE 2020", "DCASE 2021", "DCASE 2022 and later", "Labelled recordings"]
OWN: Layout = "Labelled recordings"
Found = tuple[Source, ClipFacts]


@dataclass(frozen=True)
class Probe:
    """A test clip."""

    source: Source
    faulty: bool | None
    """None in an evaluation set, whose names keep it secret."""
    domain: str = ""
    group: str = ""
    """Clips of one group are no independent evidence. Empty for a clip that stands alone."""
    rpm: float | None = None

    @property
    def file_name(self) -> str:
        return path_parts(self.source.name)[-1]

    @property
    def origin(self) -> str:
        """What it shares with the clips that it is resampled with."""
        return self.group or self.source.name


@dataclass(frozen=True)
class Unit:
    """One machine id, section or fold: it gets its own model."""

    machine: str
    name: str
    noise_level: str
    """MIMII's, such as "6 dB", where its folders tell."""
    train: tuple[Source, ...]
    clean: tuple[Source, ...]
    noise: tuple[Source, ...]
    test: tuple[Probe, ...]
    train_facts: tuple[ClipFacts, ...] = ()
    """Empty where the names tell all that is known."""
    is_fold: bool = False
    """The other units of its kind are the same machine, and may share recordings with it."""

    @property
    def kind(self) -> str:
        """The row of a results table that this unit is part of."""
        return f"{self.machine} {self.noise_level}".strip()

    @property
    def individual(self) -> str:
        """The one machine that it is of."""
        return self.kind if self.is_fold else str(self)

    @property
    def labelled(self) -> bool:
        return all(probe.faulty is not None for probe in self.test)

    def __str__(self) -> str:
        return f"{self.kind} {self.name}"


@dataclass(frozen=True)
class Dataset:
    layout: Layout
    units: tuple[Unit, ...]
    development_set: str = ""
    """Such as "DCASE 2025" or "MIMII 6 dB", if the files tell. It picks the published figures."""
    remarks: tuple[str, ...] = ()
    """How it was read and split, for whoever reads the results."""

    @property
    def tested(self) -> list[Unit]:
        """The rest only lend their clips, as other machines."""
        return [unit for unit in self.units if unit.train and unit.test]

    def others(self, unit: Unit) -> list[Unit]:
        """One unit of each other machine: of the same fold, where it has one."""
        chosen: dict[str, Unit] = {}
        for other in self.units:
            # MIMII's other noise levels hold this very machine again.
            lends = other.train and other.noise_level == unit.noise_level
            if lends and (other.individual not in chosen or other.name == unit.name):
                chosen[other.individual] = other
        return [other for name, other in chosen.items() if name != unit.individual]


def full_name(source: Source) -> str:
    """ "." or "test" names no machine, but the folders above it do."""
    if isinstance(source.origin, bytes):
        return source.name
    # Not resolved: a link's own name and folders are what tell.
    return "/".join([os.path.normpath(source.origin.absolute()), *source.members])


def check_machines(wanted: Sequence[str], present: Sequence[str]) -> None:
    if unknown := [name for name in wanted if name not in present]:
        listed = ", ".join(sorted(set(present)))
        raise AsdError(f"The data set has no {unknown[0]!r}. It has {listed}.")
