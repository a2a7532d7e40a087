"""The SQLite catalogue, with transactions that processes and threads can share."""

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
from asd_core.model.outcome import outcome
from asd_core.workspace.schema import MIGRATIONS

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
            self._connection.create_function("outcome", 3, outcome, deterministic=True)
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

    def column(self, statement: str, *values: object) -> list[Any]:
        """The first cell of each row."""
        return [row[0] for row in self.rows(statement, *values)]

    def insert(self, table: str, **cells: object) -> int:
        columns, marks = '", "'.join(cells), ", ".join("?" * len(cells))
        with self._lock:
            self.rows(f'INSERT INTO {table} ("{columns}") VALUES ({marks})', *cells.values())
            return int(self.value("SELECT last_insert_rowid()"))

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
                for statement in (*script.split(";\n"), f"PRAGMA user_version = {number}"):
                    self.rows(statement)

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.IntegrityError as error:
            raise AsdError("The machine, clip or model was deleted in the meantime.") from error
        except (sqlite3.DatabaseError, OSError) as error:
            if getattr(error, "sqlite_errorname", "") == "SQLITE_ERROR":
                error.add_note(f"SQLite must be 3.34 or later, and is {sqlite3.sqlite_version}.")
                raise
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
