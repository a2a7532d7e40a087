"""Where alerts go, and what waits to go there.

Addresses hold passwords, so they lie in a private folder and never in the catalogue.
"""

import json
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from filelock import FileLock, Timeout

from asd_core.alerts.changes import take_as_told
from asd_core.alerts.message import Alert, trial_alert
from asd_core.alerts.senders import sender_for
from asd_core.atomic import write_atomically
from asd_core.errors import AsdError
from asd_core.monitor.condition import moment
from asd_core.workspace.catalogue import as_time, now
from asd_core.workspace.workspace import Workspace

_LONGEST_NAME = 120


@dataclass(frozen=True)
class Target:
    id: int
    name: str
    kind: str
    serious_only: bool
    """It is not told of changes among `ok`, `watch` and `stopped`."""
    last_sent: datetime | None
    problem: str
    """Why the last try failed."""
    waiting: int

    @property
    def standing(self) -> str:
        said = [f"Alerts waiting: {self.waiting:,}."] if self.waiting else []
        if self.problem:
            return " ".join([*said, f"The last try failed. {self.problem}"])
        sent = f"Last sent {moment(self.last_sent)}." if self.last_sent else "Nothing sent yet."
        return " ".join([*said, sent])


class Targets:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace, self._catalogue = workspace, workspace.catalogue
        self._folder = workspace.folder / "secrets"

    def all(self) -> list[Target]:
        rows = self._catalogue.rows(
            """SELECT id, name, kind, serious_only, last_sent, problem,
            (SELECT count(*) FROM outbox WHERE target_id = t.id) FROM alert_targets t ORDER BY id"""
        )
        return [Target(r[0], r[1], r[2], bool(r[3]), as_time(r[4]), r[5], r[6]) for r in rows]

    def get(self, target_id: int) -> Target:
        for target in self.all():
            if target.id == target_id:
                return target
        raise AsdError(f"There is no recipient {target_id}. It may have been removed.")

    def add(self, name: str, address: str, *, serious_only: bool = False) -> Target:
        name, address = " ".join(name.split()), address.strip()
        if not 0 < len(name) <= _LONGEST_NAME or "://" in name:
            raise AsdError("Give the recipient a short name, such as Maintenance, and no address.")
        kind = sender_for(address).kind
        self._folder.mkdir(mode=0o700, exist_ok=True)
        with self._catalogue.transaction():
            others = self.all()
            for other in others:
                if self._path(other.id).exists() and self._address(other.id) == address:
                    raise AsdError(f"Alerts go to that address already, as {other.name}.")
            if not others:
                take_as_told(self._workspace)
            cells = {"name": name, "kind": kind, "serious_only": serious_only}
            target_id = self._catalogue.insert("alert_targets", **cells)
            write_atomically(self._path(target_id), address.encode())
            self._path(target_id).chmod(0o600)
            return self.get(target_id)

    def remove(self, target_id: int) -> None:
        """With its address, and the alerts that wait for it."""
        self._catalogue.rows("DELETE FROM alert_targets WHERE id = ?", self.get(target_id).id)
        self._path(target_id).unlink(missing_ok=True)

    def test(self, target_id: int) -> None:
        """Sends a test now, or says why it did not get through. It is not kept."""
        self._send(self.get(target_id).id, trial_alert())

    def deliver(self, target_id: int) -> None:
        """Sends what waits, oldest first, until one fails. Each is kept until it has got there."""
        oldest = "SELECT id, alert FROM outbox WHERE target_id = ? ORDER BY id LIMIT 1"
        try:
            with FileLock(self._workspace.folder / f"alerts-{target_id}.lock", blocking=False):
                while rows := self._catalogue.rows(oldest, target_id):
                    self._send(target_id, Alert(**json.loads(rows[0]["alert"])))
                    self._catalogue.rows("DELETE FROM outbox WHERE id = ?", rows[0]["id"])
        except Timeout:
            return  # Another process is sending them.

    def _send(self, target_id: int, alert: Alert) -> None:
        try:
            sender_for(self._address(target_id)).send(alert)
        except AsdError as error:
            self._catalogue.update("alert_targets", [target_id], problem=str(error))
            raise
        self._catalogue.update("alert_targets", [target_id], problem="", last_sent=now())

    def _address(self, target_id: int) -> str:
        try:
            return self._path(target_id).read_text(encoding="utf-8")
        except OSError as error:
            advice = "Remove this recipient, and add it again."
            raise AsdError(f"Its address could not be read ({error.strerror}). {advice}") from None

    def _path(self, target_id: int) -> Path:
        return self._folder / f"alert-{target_id}"
