"""Machines, their settings, and their baselines: the spans between repairs."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from asd_core.errors import AsdError
from asd_core.workspace.catalogue import LIST, Catalogue, as_json, as_text, as_time

_LONGEST_NAME = 120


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
        return next(iter(self._select("m.name = ?", " ".join(name.split()))), None)

    def add(self, name: str, *, synthetic: bool = False) -> Machine:
        with self._catalogue.transaction():
            added = self._catalogue.insert("machines", name=self._free(name), synthetic=synthetic)
            self._catalogue.insert("baselines", machine_id=added)
            return self.get(added)

    def named_or_added(self, name: str) -> Machine:
        with self._catalogue.transaction():
            return self.named(name) or self.add(name)

    def rename(self, machine_id: int, name: str) -> None:
        with self._catalogue.transaction():
            self._catalogue.update("machines", [machine_id], name=self._free(name, machine_id))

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

    def start_baseline(self, machine_id: int, started: datetime, note: str = "") -> None:
        """Clips from `started` on are judged afresh. Earlier ones keep their model and verdicts."""
        with self._catalogue.transaction():
            last = self.baselines(machine_id)[-1].started
            if last and started <= last:
                raise AsdError(f"The present baseline began {last:%Y-%m-%d %H:%M}. Choose later.")
            self._catalogue.insert(
                "baselines", machine_id=machine_id, started=as_text(started), note=note
            )
            clips = self._catalogue.rows("SELECT id FROM clips WHERE machine_id = ?", machine_id)
            self.place_clips([row[0] for row in clips])

    def undo_baseline(self, machine_id: int) -> None:
        """Takes back the latest baseline, provided that nothing was trained for it."""
        with self._catalogue.transaction():
            *earlier, last = self.baselines(machine_id)
            if not earlier or last.model_id:
                raise AsdError("Only a new baseline with no model yet can be taken back.")
            self._catalogue.rows(
                "UPDATE clips SET baseline_id = ? WHERE baseline_id = ?", earlier[-1].id, last.id
            )
            self._catalogue.rows("DELETE FROM baselines WHERE id = ?", last.id)

    def place_clips(self, clip_ids: Sequence[int]) -> None:
        """Puts each clip in the baseline of its machine that its time falls in."""
        self._catalogue.rows(
            f"""UPDATE clips SET baseline_id =
            (SELECT max(b.id) FROM baselines b WHERE b.machine_id = clips.machine_id
            AND ifnull(b.started, '') <= ifnull(recorded, added)) WHERE id IN {LIST}""",
            as_json(clip_ids),
        )

    def _free(self, name: str, own_id: int | None = None) -> str:
        name = " ".join(name.split())
        if not 0 < len(name) <= _LONGEST_NAME:
            raise AsdError(f"Give the machine a name of 1 to {_LONGEST_NAME} characters.")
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
