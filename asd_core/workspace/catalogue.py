"""The SQLite catalogue: its schema, and transactions that processes and threads can share."""

import json
import sqlite3
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import Any

from filelock import FileLock

from asd_core.errors import AsdError

_VERSION_1 = """
CREATE TABLE machines (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    name TEXT NOT NULL UNIQUE COLLATE NOCASE,
    synthetic INTEGER NOT NULL,
    settings TEXT NOT NULL DEFAULT '{}'
);
CREATE TABLE baselines (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    machine_id INTEGER NOT NULL REFERENCES machines ON DELETE CASCADE,
    started TEXT,
    note TEXT NOT NULL DEFAULT '',
    model_id INTEGER REFERENCES models ON DELETE SET NULL
);
CREATE TABLE clips (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    machine_id INTEGER REFERENCES machines ON DELETE CASCADE,
    baseline_id INTEGER REFERENCES baselines ON DELETE CASCADE,
    content_hash TEXT NOT NULL,
    name TEXT NOT NULL,
    label TEXT NOT NULL DEFAULT '',
    guess TEXT NOT NULL DEFAULT '',
    split TEXT NOT NULL DEFAULT '',
    unit TEXT NOT NULL DEFAULT '',
    domain TEXT NOT NULL DEFAULT '',
    "group" TEXT NOT NULL DEFAULT '',
    recorded TEXT,
    added TEXT NOT NULL,
    reviewed INTEGER NOT NULL DEFAULT 0,
    note TEXT NOT NULL DEFAULT '',
    keep INTEGER NOT NULL DEFAULT 0,
    excluded TEXT NOT NULL DEFAULT '[]',
    usable INTEGER NOT NULL,
    problem TEXT NOT NULL,
    duration_s REAL NOT NULL,
    rate INTEGER NOT NULL,
    channels INTEGER NOT NULL,
    level_dbfs REAL
);
CREATE UNIQUE INDEX clips_by_content ON clips (content_hash, ifnull(machine_id, 0));
CREATE INDEX clips_by_machine ON clips (machine_id);
CREATE INDEX clips_by_baseline ON clips (baseline_id);
CREATE TABLE models (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    machine_id INTEGER NOT NULL REFERENCES machines ON DELETE CASCADE,
    baseline_id INTEGER NOT NULL REFERENCES baselines ON DELETE CASCADE,
    number INTEGER NOT NULL,
    content_hash TEXT NOT NULL,
    detector TEXT NOT NULL,
    filter TEXT NOT NULL,
    options TEXT,
    signature TEXT NOT NULL,
    healthy_count INTEGER NOT NULL,
    false_alarm_rate REAL NOT NULL,
    threshold REAL NOT NULL,
    check_threshold REAL NOT NULL,
    drift_level REAL NOT NULL,
    created TEXT NOT NULL
);
CREATE INDEX models_by_machine ON models (machine_id);
CREATE TABLE model_clips (
    model_id INTEGER NOT NULL REFERENCES models ON DELETE CASCADE,
    content_hash TEXT NOT NULL,
    PRIMARY KEY (model_id, content_hash)
) WITHOUT ROWID;
CREATE TABLE scores (
    model_id INTEGER NOT NULL REFERENCES models ON DELETE CASCADE,
    clip_id INTEGER NOT NULL REFERENCES clips ON DELETE CASCADE,
    verdict TEXT NOT NULL,
    score REAL,
    cause TEXT NOT NULL,
    problem TEXT NOT NULL,
    trained_on INTEGER NOT NULL,
    details TEXT NOT NULL,
    PRIMARY KEY (clip_id, model_id)
);
CREATE INDEX scores_by_model ON scores (model_id);
CREATE TABLE jobs (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    machine_id INTEGER REFERENCES machines ON DELETE CASCADE,
    lane TEXT NOT NULL,
    task TEXT NOT NULL,
    title TEXT NOT NULL,
    arguments TEXT NOT NULL,
    state TEXT NOT NULL DEFAULT 'queued',
    share REAL NOT NULL DEFAULT 0,
    message TEXT NOT NULL DEFAULT '',
    cancelling INTEGER NOT NULL DEFAULT 0,
    created TEXT NOT NULL
);
CREATE TABLE watched (
    path TEXT NOT NULL,
    stamp TEXT NOT NULL,
    PRIMARY KEY (path, stamp)
) WITHOUT ROWID
"""
MIGRATIONS = (_VERSION_1,)
"""Entry n takes a catalogue from version n to n + 1. Released entries never change."""
_BUSY_TIMEOUT_S = 60


class StorageError(AsdError):
    """The disk, rather than the input, stopped the work, which can be run again."""


class Catalogue:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._lock = threading.RLock()
        # SQLite does not wait for others while it changes a new file's journal mode.
        with self._explained(), FileLock(path.with_suffix(".lock")):
            self._connection = sqlite3.connect(
                path, timeout=_BUSY_TIMEOUT_S, isolation_level=None, check_same_thread=False
            )
            self._connection.row_factory = sqlite3.Row
            for pragma in ("journal_mode = WAL", "synchronous = FULL", "foreign_keys = ON"):
                self.rows(f"PRAGMA {pragma}")
            self._migrate()

    def close(self) -> None:
        self._connection.close()

    def rows(self, statement: str, *values: object) -> list[sqlite3.Row]:
        with self._lock, self._explained():
            return self._connection.execute(statement, values).fetchall()

    def value(self, statement: str, *values: object) -> Any:
        """The first cell of the result, or None if there is no row."""
        rows = self.rows(statement, *values)
        return rows[0][0] if rows else None

    def insert(self, table: str, **cells: object) -> int:
        columns, marks = '", "'.join(cells), ", ".join("?" * len(cells))
        statement = f'INSERT INTO {table} ("{columns}") VALUES ({marks}) RETURNING rowid'
        return int(self.value(statement, *cells.values()))

    def update(self, table: str, ids: Sequence[int], **cells: object) -> None:
        changes = ", ".join(f'"{column}" = ?' for column in cells)
        self.rows(f"UPDATE {table} SET {changes} WHERE id IN {LIST}", *cells.values(), as_json(ids))

    def outside_changes(self) -> int:
        """A number that moves whenever another process has written."""
        return int(self.value("PRAGMA data_version"))

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """All or nothing, with other writers kept waiting. An inner one joins the outer."""
        with self._lock:
            if self._connection.in_transaction:
                yield
                return
            self.rows("BEGIN IMMEDIATE")
            try:
                yield
                self.rows("COMMIT")
            finally:
                self._connection.rollback()

    def _migrate(self) -> None:
        version = self.value("PRAGMA user_version")
        if version > len(MIGRATIONS):
            raise AsdError(
                f"The workspace in {self.path.parent} was saved by a newer ASD Workbench "
                f"(format {version}). Upgrade to open it."
            )
        for number, script in enumerate(MIGRATIONS[version:], version + 1):
            with self.transaction():
                for statement in (*script.split(";"), f"PRAGMA user_version = {number}"):
                    self.rows(statement)

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.IntegrityError as error:
            raise AsdError("The machine, clip or model was deleted in the meantime.") from error
        except (sqlite3.DatabaseError, OSError) as error:
            raise StorageError(
                f"The workspace in {self.path.parent} could not be read or written ({error}). "
                "Check that the disk has room and that the folder is yours to write to."
            ) from error


LIST = "(SELECT value FROM json_each(?))"
"""SQL for a list of any length, given as one `as_json` value."""


def as_json(value: object) -> str:
    return json.dumps(value, default=lambda array: array.tolist())


def as_text(time: datetime | None) -> str | None:
    """Times are stored as local clock times, which is what recorders put in names."""
    if time is None:
        return None
    local = time.astimezone().replace(tzinfo=None) if time.tzinfo else time
    return local.isoformat(timespec="microseconds")


def as_time(text: str | None) -> datetime | None:
    return datetime.fromisoformat(text) if text else None


def now() -> str | None:
    return as_text(datetime.now())
