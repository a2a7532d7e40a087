"""Clips and what people have said of them. A clip is its content, never its name."""

import json
import sqlite3
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import PureWindowsPath

from asd_core.audio.sources import Source
from asd_core.audio.windows import Stretch
from asd_core.errors import AsdError
from asd_core.workspace.catalogue import LIST, Catalogue, as_json, as_text, as_time
from asd_core.workspace.machines import Machines
from asd_core.workspace.store import Store

LABELS = ("", "healthy", "faulty", "clean", "noise")
"""Unlabelled, the two conditions, then machine-only and noise-only recordings."""


@dataclass(frozen=True)
class Clip:
    id: int
    machine_id: int | None
    """None while it waits in the inbox."""
    baseline_id: int | None
    content_hash: str
    name: str
    """With the folders that it came in."""
    label: str
    guess: str
    """The label that its name suggests, until someone confirms or rejects it."""
    split: str
    """A clip of a data set's "test" split is never trained on, whatever its label."""
    unit: str
    domain: str
    group: str
    recorded: datetime | None
    added: datetime
    reviewed: bool
    note: str
    keep: bool
    """Trained on even if it is unlike the other healthy clips."""
    excluded: tuple[Stretch, ...]
    usable: bool
    problem: str
    """What is wrong with the recording itself."""
    duration_s: float
    rate: int
    channels: int
    level_dbfs: float | None

    @property
    def file_name(self) -> str:
        return PureWindowsPath(self.name).name


@dataclass(frozen=True)
class Guess:
    """Clips whose names suggest one label."""

    label: str
    for_testing: bool
    example: str
    clip_ids: list[int]


class Clips:
    def __init__(self, catalogue: Catalogue, store: Store, machines: Machines) -> None:
        self._catalogue, self._store, self._machines = catalogue, store, machines

    def get(self, clip_id: int) -> Clip:
        found = self.where("id = ?", clip_id)
        if not found:
            raise AsdError("That clip has been deleted.")
        return found[0]

    def of(self, machine_id: int | None, *, label: str | None = None) -> list[Clip]:
        """A machine's clips, or with None the inbox's, in the order that they were added."""
        return self.where("machine_id IS ? AND label = ifnull(?, label)", machine_id, label)

    def where(self, condition: str, *values: object) -> list[Clip]:
        statement = f"SELECT * FROM clips WHERE {condition} ORDER BY id"
        return [_clip(row) for row in self._catalogue.rows(statement, *values)]

    def count(self, machine_id: int | None) -> int:
        return self._catalogue.value("SELECT count(*) FROM clips WHERE machine_id IS ?", machine_id)

    def source(self, clip: Clip) -> Source:
        return Source(clip.name, self._store.path(clip.content_hash))

    def label(self, clip_ids: Sequence[int], label: str) -> None:
        """A person's word: it settles any guess, and lets training use the clips."""
        if label not in LABELS:
            raise AsdError(f"There is no label {label!r}. Choose from {', '.join(LABELS[1:])}.")
        cells = {"label": label, "guess": "", "split": "", "reviewed": bool(label)}
        self._catalogue.update("clips", clip_ids, **cells)

    def restore_label(self, clip: Clip) -> None:
        """Takes a clip's label back to what it was when `clip` was read."""
        columns = ("label", "guess", "split", "reviewed", "keep")
        self._catalogue.update("clips", [clip.id], **{c: getattr(clip, c) for c in columns})

    def guesses(self, machine_ids: Sequence[int]) -> list[Guess]:
        rows = self._catalogue.rows(
            f"""SELECT guess, split = 'test', min(name), json_group_array(id) FROM clips
            WHERE guess != '' AND machine_id IN {LIST}
            GROUP BY 1, 2 ORDER BY 2, guess != 'healthy'""",
            as_json(machine_ids),
        )
        return [Guess(label, bool(test), name, json.loads(ids)) for label, test, name, ids in rows]

    def settle_guesses(self, clip_ids: Sequence[int], *, accept: bool) -> None:
        self._catalogue.rows(
            f"UPDATE clips SET label = iif(?, guess, label), guess = '' "
            f"WHERE guess != '' AND id IN {LIST}",
            accept,
            as_json(clip_ids),
        )

    def annotate(self, clip_ids: Sequence[int], **facts: str | bool | datetime | None) -> None:
        """Sets plain fields of `Clip`, such as note, keep, domain or recorded."""
        cells = {k: as_text(v) if isinstance(v, datetime) else v for k, v in facts.items()}
        with self._catalogue.transaction():
            self._catalogue.update("clips", clip_ids, **cells)
            if "recorded" in cells:
                self._machines.place_clips(clip_ids)

    def several(self, clip_ids: Sequence[int]) -> list[Clip]:
        return self.where(f"id IN {LIST}", as_json(clip_ids))

    def with_hashes(self, machine_id: int, hashes: Iterable[str]) -> list[Clip]:
        return self.where(
            f"machine_id = ? AND content_hash IN {LIST}", machine_id, as_json([*hashes])
        )

    def exclude(self, clip_id: int, stretches: Sequence[Stretch]) -> None:
        """Replaces the (start, end) seconds left out of a clip's score, and drops its scores."""
        if not all(0 <= start < end < float("inf") for start, end in stretches):
            raise AsdError("An excluded stretch starts at 0 s or later, and ends after its start.")
        with self._catalogue.transaction():
            self._catalogue.update("clips", [clip_id], excluded=as_json(sorted(stretches)))
            self._catalogue.rows("DELETE FROM scores WHERE clip_id = ?", clip_id)

    def move(self, clip_ids: Sequence[int], machine_id: int) -> int:
        """Gives how many moved: one that the machine has already stays, unless in the inbox."""
        ids = as_json(clip_ids)
        with self._catalogue.transaction():
            moved = self._catalogue.rows(
                f"UPDATE OR IGNORE clips SET machine_id = ?1 "
                f"WHERE machine_id IS NOT ?1 AND id IN {LIST} RETURNING id",
                machine_id,
                ids,
            )
            self._catalogue.rows(
                f"DELETE FROM clips WHERE machine_id IS NULL AND id IN {LIST}", ids
            )
            self._catalogue.rows(
                f"DELETE FROM scores WHERE clip_id IN {LIST}", as_json([row[0] for row in moved])
            )
            self._machines.place_clips(clip_ids)
        return len(moved)


def _clip(row: sqlite3.Row) -> Clip:
    cells = dict(zip(row.keys(), row, strict=True))
    for column in ("recorded", "added"):
        cells[column] = as_time(cells[column])
    for column in ("reviewed", "keep", "usable"):
        cells[column] = bool(cells[column])
    cells["excluded"] = tuple(map(tuple, json.loads(cells["excluded"])))
    return Clip(**cells)
