"""Scores what a recorder drops into a folder, once each, across restarts."""

import hashlib
import os
import time
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from filelock import FileLock

from asd_core.atomic import is_stream
from asd_core.audio.sources import Source, passed_over_remark, sources_in_file
from asd_core.audio.windows import inspect
from asd_core.errors import AsdError, UnreadableFileError, UnusableAudioError
from asd_core.workspace.folder_changes import FolderChanges
from asd_core.workspace.intake import Intake, Line, refusal_line
from asd_core.workspace.workspace import Workspace

_RETRY_S = 10


@dataclass
class _Sighting:
    stamp: str
    since: float
    looked_unfinished: bool = False


class Watcher:
    """A file is taken once it has not changed for `settle_s`, or `patience_s` if it seems cut."""

    def __init__(
        self,
        workspace: Workspace,
        folder: Path,
        machine_id: int | None,
        *,
        settle_s: float,
        patience_s: float,
        clock: Callable[[], float] = time.monotonic,
        listens: bool = False,
        remark: Callable[[str], object] = str,
    ) -> None:
        if not folder.is_dir():
            raise AsdError(f"{folder} is not a folder. Name the one that the recorder writes to.")
        self.workspace, self.folder, self.machine_id = workspace, folder.resolve(), machine_id
        self.settle_s, self.patience_s, self.clock = settle_s, patience_s, clock
        self.waiting: dict[Path, _Sighting] = {}
        self.remark = remark
        self._changes = FolderChanges(self.folder, listens=listens)
        self._was_gone = False
        self._retries: dict[Path, float] = {}
        """Files that the system would not hand over, and when to ask again."""
        self._told_unreadable: set[Path] = set()
        self._intake = Intake(workspace)

    def close(self) -> None:
        self._changes.close()

    def lock(self) -> FileLock:
        name = hashlib.sha256(os.fsencode(self.folder)).hexdigest()[:16]
        return FileLock(self.workspace.folder / f"watch-{name}.lock")

    def look(self, report: Callable[[Line], None], stop: Callable[[], bool] = bool) -> None:
        """One pass over the folder. A verdict is stored, then reported, then noted as reported."""
        earlier, self.waiting = self.waiting, {}
        due = {path for path, when in self._retries.items() if when <= self.clock()}
        self._retries = {path: when for path, when in self._retries.items() if path not in due}
        found = self._changes.look(self.clock(), also={*earlier, *due})
        self._tell_of_folders(report)
        others: list[Source] = []
        for path in sorted(found, key=lambda path: (found[path].changed_ns, path)):
            stamp = f"{found[path].size}:{found[path].changed_ns}"
            if self._is_noted(path, stamp):
                continue
            sighting = earlier.get(path)
            if sighting is None or sighting.stamp != stamp:
                sighting = _Sighting(stamp, self.clock())
            if stop() or not self._is_finished(path, sighting):
                self.waiting[path] = sighting
                continue
            try:
                others += self._take(path, found[path].changed_ns / 1e9, report)
                self._note(path, stamp)
                self._told_unreadable.discard(path)
            except UnreadableFileError as error:
                self._retries[path] = self.clock() + _RETRY_S
                self._tell_unreadable(path, str(error), report)
        if others:
            self.remark(passed_over_remark(others))

    def _is_finished(self, path: Path, sighting: _Sighting) -> bool:
        quiet_s = self.clock() - sighting.since
        if quiet_s >= self.patience_s:
            return True
        if quiet_s < self.settle_s or sighting.looked_unfinished:
            return False
        try:
            first = next((each for each in self._sources(path) if not each.is_passed_over), None)
            sighting.looked_unfinished = bool(first and inspect(first).file_notes)
        except AsdError:
            sighting.looked_unfinished = True
        return not sighting.looked_unfinished

    def _tell_of_folders(self, report: Callable[[Line], None]) -> None:
        is_gone = self._changes.is_gone
        if is_gone and not self._was_gone:
            self.remark(f"{self.folder} is gone. Nothing is scored until it is back.")
        elif self._was_gone and not is_gone:
            self.remark(f"{self.folder} is back.")
        self._was_gone = is_gone
        for folder, cause in () if is_gone else self._changes.unreadable.items():
            self._tell_unreadable(folder, cause, report)

    def _tell_unreadable(self, path: Path, cause: str, report: Callable[[Line], None]) -> None:
        if path not in self._told_unreadable:
            report(refusal_line(str(path), f"{cause} It will be tried again."))
            self._told_unreadable.add(path)

    def _sources(self, path: Path) -> list[Source]:
        source = Source(path.relative_to(self.folder.parent).as_posix(), path)
        if not is_stream(path):
            # What cannot be opened now would otherwise be passed over for good.
            with source.open():
                pass
        return sources_in_file(source)

    def _take(self, path: Path, changed: float, report: Callable[[Line], None]) -> list[Source]:
        """Gives what was passed over. A file that was only touched gets no second line."""
        sources = self._sources(path)
        for source in (each for each in sources if not each.is_passed_over):
            file = str(self.folder.parent / source.name)
            try:
                content = "/".join([*source.members, source.content_hash()])
                if not self._is_noted(path, content):
                    heard = self._intake.hear(source, self.machine_id)
                    clip = self._intake.keep(heard, datetime.fromtimestamp(changed))
                    report(self._intake.line(clip) | {"file": file})
                    self._note(path, content)
            except UnreadableFileError:
                raise
            except UnusableAudioError as error:
                report(refusal_line(file, str(error)))
        return [source for source in sources if source.is_passed_over]

    def _is_noted(self, path: Path, stamp: str) -> bool:
        statement = "SELECT 1 FROM watched WHERE path = ? AND stamp = ?"
        return bool(self.workspace.catalogue.value(statement, path.as_uri(), stamp))

    def _note(self, path: Path, stamp: str) -> None:
        statement = "INSERT OR IGNORE INTO watched VALUES (?, ?)"
        self.workspace.catalogue.rows(statement, path.as_uri(), stamp)
