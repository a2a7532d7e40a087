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
from asd_core.workspace.undo import Undo

LABEL_WORDS = {
    "": "No label",
    "healthy": "Healthy",
    "faulty": "Faulty",
    "clean": "Machine only",
    "noise": "Noise only",
}
DISMISSED = "reviewed AND label = ''"
"""SQL: someone listened, and found that the clip says nothing of the machine's health."""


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
    judged: bool
    """It gets verdicts: it is no machine-only or noise-only recording."""
    rpm: float | None
    """The shaft speed that its name or a table gives."""
    fault: str
    """The name that a person gave its case, on confirming it as a fault."""
    serial: str
    """That of the unit which was heard, as a test station gave it."""
    lot: str

    @property
    def dismissed(self) -> bool:
        return self.reviewed and not self.label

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
    def __init__(self, catalogue: Catalogue, store: Store, machines: Machines, undo: Undo) -> None:
        self._catalogue, self._store, self._machines, self._undo = catalogue, store, machines, undo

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
        action = f"labelled {LABEL_WORDS.get(label, label).lower()}" if label else "unlabelled"
        self._relabel(clip_ids, action, label, reviewed=bool(label))

    def review(self, clip_id: int, label: str, *, keep: bool) -> None:
        """The word of someone who has listened. With no label, the clip is dismissed."""
        action = f"marked {label}" if label else "dismissed"
        self._relabel([clip_id], action, label, reviewed=True, keep=keep)

    def review_together(
        self, clip_ids: Sequence[int], action: str, label: str, *, fault: str, keep: bool
    ) -> int:
        """One word on a whole case. Gives the id of the step that takes it back."""
        return self._relabel(clip_ids, action, label, reviewed=True, keep=keep, fault=fault)

    def _relabel(
        self, clip_ids: Sequence[int], action: str, label: str, **cells: bool | str
    ) -> int:
        if label not in LABEL_WORDS:
            choices = ", ".join(filter(None, LABEL_WORDS))
            raise AsdError(f"There is no label {label!r}. Choose from {choices}.")
        cells |= {} if label == "faulty" else {"fault": ""}
        with self._undo.recording(clip_ids, action) as change_id:
            self._catalogue.update("clips", clip_ids, label=label, guess="", split="", **cells)
        return change_id

    def guesses(self, machine_ids: Sequence[int]) -> list[Guess]:
        rows = self._catalogue.rows(
            f"""SELECT guess, split = 'test', min(name), json_group_array(id) FROM clips
            WHERE guess != '' AND machine_id IN {LIST}
            GROUP BY 1, 2 ORDER BY 2, guess != 'healthy'""",
            as_json(machine_ids),
        )
        return [Guess(label, bool(test), name, json.loads(ids)) for label, test, name, ids in rows]

    def settle_guesses(self, clip_ids: Sequence[int], *, accept: bool) -> None:
        with self._undo.recording(clip_ids, "labelled by name" if accept else "left unlabelled"):
            self._catalogue.rows(
                f"UPDATE clips SET label = iif(?, guess, label), guess = '' "
                f"WHERE guess != '' AND id IN {LIST}",
                accept,
                as_json(clip_ids),
            )

    def annotate(self, clip_ids: Sequence[int], **facts: str | float | datetime | None) -> None:
        """Sets plain fields of `Clip`, such as note, keep, domain, rpm or recorded."""
        cells = {k: as_text(v) if isinstance(v, datetime) else v for k, v in facts.items()}
        with self._catalogue.transaction():
            self._catalogue.update("clips", clip_ids, **cells)
            if "recorded" in cells:
                self._machines.place_clips(clip_ids)
            if "rpm" in cells:
                self._drop_scores(clip_ids)

    def several(self, clip_ids: Sequence[int]) -> list[Clip]:
        return self.where(f"id IN {LIST}", as_json(clip_ids))

    def with_hashes(self, machine_id: int, hashes: Iterable[str]) -> list[Clip]:
        # The plus keeps SQLite from reading through all of the machine's clips.
        return self.where(
            f"+machine_id = ? AND content_hash IN {LIST}", machine_id, as_json([*hashes])
        )

    def exclude(self, clip_id: int, stretches: Sequence[Stretch]) -> None:
        """Replaces the (start, end) seconds left out of a clip's score, and drops its scores."""
        if not all(0 <= start < end < float("inf") for start, end in stretches):
            raise AsdError("An excluded stretch starts at 0 s or later, and ends after its start.")
        with self._catalogue.transaction():
            self._catalogue.update("clips", [clip_id], excluded=as_json(sorted(stretches)))
            self._drop_scores([clip_id])

    def move(self, clip_ids: Sequence[int], machine_id: int) -> int:
        """Gives how many moved: one that the machine has already stays, unless in the inbox."""
        ids = as_json(clip_ids)
        with self._catalogue.transaction():
            moved = self._catalogue.column(
                f"""SELECT min(id) FROM clips WHERE id IN {LIST} AND content_hash NOT IN
                (SELECT content_hash FROM clips WHERE machine_id = ?) GROUP BY content_hash""",
                ids,
                machine_id,
            )
            self._catalogue.update("clips", moved, machine_id=machine_id)
            self._catalogue.rows(
                f"DELETE FROM clips WHERE machine_id IS NULL AND id IN {LIST}", ids
            )
            self._drop_scores(moved)
            self._machines.place_clips(moved)
        return len(moved)

    def in_history(self, clip_ids: Sequence[int]) -> int:
        """How many of them lie in a baseline that has ended."""
        return self._catalogue.value(
            f"""SELECT count(*) FROM clips c WHERE id IN {LIST}
            AND baseline_id < (SELECT max(id) FROM baselines WHERE machine_id = c.machine_id)""",
            as_json(clip_ids),
        )

    def _drop_scores(self, clip_ids: Sequence[int]) -> None:
        self._catalogue.rows(f"DELETE FROM scores WHERE clip_id IN {LIST}", as_json(clip_ids))


def _clip(row: sqlite3.Row) -> Clip:
    cells = dict(zip(row.keys(), row, strict=True))
    for column in ("recorded", "added"):
        cells[column] = as_time(cells[column])
    for column in ("reviewed", "keep", "usable", "judged"):
        cells[column] = bool(cells[column])
    cells["excluded"] = tuple(map(tuple, json.loads(cells["excluded"])))
    return Clip(**cells)
