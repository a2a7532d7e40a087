"""What is known of a clip besides its sound: from its name, its folders, or a table."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime, time
from typing import Any

from asd_core.audio.sources import Source
from asd_core.metadata.cells import Table
from asd_core.metadata.naming import read_name
from asd_core.metadata.stamps import container_time, recorder_time
from asd_core.metadata.times import local_time


@dataclass(frozen=True)
class ClipFacts:
    """Empty where nothing tells."""

    machine: str = ""
    unit: str = ""
    label: str = ""
    """"healthy", "faulty", "clean" (machine only) or "noise" (noise only)."""
    split: str = ""
    """"train" or "test", in a data set."""
    domain: str = ""
    """The operating condition, such as DCASE's "source" and "target"."""
    group: str = ""
    time: datetime | None = None
    """Local time, without a zone."""
    rpm: float | None = None
    """The shaft's speed."""
    marked_unknown: bool = False
    """The table says that the label is not known, so no guess or default may fill it in."""
    in_table: bool = False
    """The table has a row for the clip. Otherwise all of this is a guess from its name."""

    @property
    def machine_name(self) -> str:
        """Each unit of a kind of machine sounds its own way, and gets its own model."""
        return f"{self.machine} {self.unit}".strip()


def clip_facts(names: Sequence[str], table: "Table | None" = None) -> list[ClipFacts]:
    """One for each name. What the table says overrides what the name suggests."""
    guessed = [ClipFacts(**read_name(name)) for name in names]
    if table is None:
        return guessed
    from asd_core.metadata.tables import look_up

    return [
        facts if row is None else _with_row(facts, row)
        for facts, row in zip(guessed, look_up(names, table), strict=True)
    ]


def _with_row(guessed: ClipFacts, row: dict[str, Any]) -> ClipFacts:
    # A unit in the name belongs to the machine in the name, not to one that the table names.
    if row.get("machine", guessed.machine).casefold() != guessed.machine.casefold():
        guessed = replace(guessed, unit="")
    return replace(guessed, in_table=True, **row)


def with_stamp(facts: ClipFacts, source: Source) -> ClipFacts:
    """With the recorder's own stamp, where the time, its hour or its zone is missing.

    The stamp comes last because editors overwrite it with the time of export.
    """
    stamp = recorder_time(source)
    if facts.time and facts.time.time() != time.min:
        # An AudioMoth names its files by the clock of its stamp, and leaves out the zone.
        is_same = stamp and stamp.replace(tzinfo=None, microsecond=0) == facts.time
        return replace(facts, time=local_time(stamp)) if stamp and is_same else facts
    if not (stamp := stamp or container_time(source)):
        return facts
    agrees = facts.time is None or facts.time.date() in (stamp.date(), local_time(stamp).date())
    return replace(facts, time=local_time(stamp)) if agrees else facts
