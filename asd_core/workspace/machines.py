"""Machines, their settings, and their baselines: the spans between repairs."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from asd_core.errors import AsdError
from asd_core.workspace.catalogue import LIST, Catalogue, as_json, as_text, as_time

_LONGEST_NAME = 120
_LATEST_TIME = """iif(recorded LIKE '%T00:00:00.000000',
    max(recorded, min(added, date(recorded) || 'T24')), recorded)"""
"""SQL: a clip dated with no hour may be from any time of that day, until it was added."""


@dataclass(frozen=True)
class Machine:
    id: int
    name: str
    synthetic: bool
    settings: dict[str, Any]
    baseline_id: int
    """The present one."""
    model_id: int | None
    """The model that gives its verdicts."""


@dataclass(frozen=True)
class Baseline:
    id: int
    started: datetime | None
    """None for a machine's first."""
    note: str
    model_id: int | None

    @property
    def title(self) -> str:
        return f"Since {self.started:%d %b %Y, %H:%M}" if self.started else "First"


@dataclass(frozen=True)
class Handover:
    """What starting a baseline does to the present one's clips."""

    moving: list[int]
    """Recorded since it began."""
    undated: list[int]
    """Added since then, with no recording time. They stay."""


class Machines:
    def __init__(self, catalogue: Catalogue) -> None:
        self._catalogue = catalogue

    def all(self) -> list[Machine]:
        return self._select("1")

    def get(self, machine_id: int) -> Machine:
        found = self._select("m.id = ?", machine_id)
        if not found:
            raise AsdError("That machine has been deleted.")
        return found[0]

    def named(self, name: str) -> Machine | None:
        """Also by a name that it had before, which folders and tables go on using."""
        condition = "m.name = ?1 OR m.id = (SELECT machine_id FROM former_names WHERE name = ?1)"
        return next(iter(self._select(condition, " ".join(name.split()))), None)

    def add(self, name: str, *, synthetic: bool = False) -> Machine:
        with self._catalogue.transaction():
            added = self._catalogue.insert("machines", name=self._claim(name), synthetic=synthetic)
            self._catalogue.insert("baselines", machine_id=added)
            return self.get(added)

    def named_or_added(self, name: str) -> Machine:
        with self._catalogue.transaction():
            return self.named(name) or self.add(name)

    def rename(self, machine_id: int, name: str) -> None:
        with self._catalogue.transaction():
            former = self.get(machine_id).name
            self._catalogue.insert("former_names", name=former, machine_id=machine_id)
            self._catalogue.update("machines", [machine_id], name=self._claim(name, machine_id))

    def configure(self, machine_id: int, **settings: object) -> None:
        """Sets the given JSON values, and leaves the machine's other settings as they are."""
        with self._catalogue.transaction():
            merged = self.get(machine_id).settings | settings
            self._catalogue.update("machines", [machine_id], settings=as_json(merged))

    def baselines(self, machine_id: int) -> list[Baseline]:
        """Oldest first."""
        rows = self._catalogue.rows(
            "SELECT * FROM baselines WHERE machine_id = ? ORDER BY id", machine_id
        )
        return [Baseline(r["id"], as_time(r["started"]), r["note"], r["model_id"]) for r in rows]

    def handover(self, machine_id: int, started: datetime) -> Handover:
        """What `start_baseline` would do, or why it cannot."""
        present = self.baselines(machine_id)[-1]
        if started > datetime.now():
            raise AsdError(
                f"{started:%d %b %Y, %H:%M} is in the future. Start the baseline once the machine "
                "is back in service."
            )
        if present.started and started <= present.started:
            began = f"{present.started:%d %b %Y, %H:%M}"
            raise AsdError(f"The present baseline began {began}. Choose later.")

        def clips(condition: str) -> list[int]:
            statement = f"SELECT id FROM clips WHERE baseline_id = ? AND {condition}"
            return self._catalogue.column(statement, present.id, as_text(started))

        return Handover(clips(f"{_LATEST_TIME} >= ?"), clips("recorded IS NULL AND added >= ?"))

    def start_baseline(self, machine_id: int, started: datetime, note: str = "") -> None:
        """Clips recorded from `started` on are judged afresh. The rest keep their verdicts."""
        with self._catalogue.transaction():
            moving = self.handover(machine_id, started).moving
            baseline_id = self._catalogue.insert(
                "baselines", machine_id=machine_id, started=as_text(started), note=note
            )
            self.put_in_baseline(moving, baseline_id)

    def undo_baseline(self, machine_id: int) -> None:
        """Takes back the latest baseline, provided that nothing was trained for it."""
        with self._catalogue.transaction():
            *earlier, last = self.baselines(machine_id)
            trained = self._catalogue.value("SELECT 1 FROM models WHERE baseline_id = ?", last.id)
            if not earlier or trained:
                raise AsdError("Only a new baseline with no model yet can be taken back.")
            self._catalogue.rows(
                "UPDATE clips SET baseline_id = ? WHERE baseline_id = ?", earlier[-1].id, last.id
            )
            self._catalogue.rows("DELETE FROM baselines WHERE id = ?", last.id)

    def put_in_baseline(self, clip_ids: Sequence[int], baseline_id: int) -> None:
        """Whatever their times say. Another machine's clips are left alone."""
        self._catalogue.rows(
            f"""UPDATE clips SET baseline_id = ?1
            WHERE machine_id = (SELECT machine_id FROM baselines WHERE id = ?1) AND id IN {LIST}""",
            baseline_id,
            as_json(clip_ids),
        )

    def place_clips(self, clip_ids: Sequence[int]) -> None:
        """Puts each in the baseline that it was recorded in; with no time, in the present one."""
        self._catalogue.rows(
            f"""UPDATE clips SET baseline_id =
            (SELECT max(b.id) FROM baselines b WHERE b.machine_id = clips.machine_id
            AND ifnull(b.started <= {_LATEST_TIME}, 1)) WHERE id IN {LIST}""",
            as_json(clip_ids),
        )

    def _claim(self, name: str, own_id: int | None = None) -> str:
        """A name that is taken up is no longer any machine's former one."""
        name = " ".join(name.split())
        if not 0 < len(name) <= _LONGEST_NAME:
            raise AsdError(f"Give the machine a name of 1 to {_LONGEST_NAME} characters.")
        self._catalogue.rows("DELETE FROM former_names WHERE name = ?", name)
        if (other := self.named(name)) and other.id != own_id:
            raise AsdError(f"There is a machine called {other.name} already. Choose another name.")
        return name

    def _select(self, condition: str, *values: object) -> list[Machine]:
        rows = self._catalogue.rows(
            f"""SELECT m.*, max(b.id), b.model_id
            FROM machines m JOIN baselines b ON b.machine_id = m.id
            WHERE {condition} GROUP BY m.id ORDER BY m.name""",
            *values,
        )
        return [Machine(r[0], r[1], bool(r[2]), json.loads(r[3]), r[4], r[5]) for r in rows]
