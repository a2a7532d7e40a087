"""Scores what a recorder drops into a folder, once each, across restarts."""

import hashlib
import os
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from filelock import FileLock

from asd_core.audio.sources import Source, find_sources
from asd_core.audio.windows import inspect
from asd_core.errors import AsdError, UnusableAudioError
from asd_core.workspace import scoring
from asd_core.workspace.clips import Clip
from asd_core.workspace.folder_changes import FolderChanges
from asd_core.workspace.importing import import_recordings
from asd_core.workspace.workspace import Workspace

if TYPE_CHECKING:
    from asd_core.api import Model

Line = dict[str, Any]
_KEYS = "file machine clip time verdict score threshold cause problem model".split()
_MOST_MODELS_HELD = 64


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
    ) -> None:
        if not folder.is_dir():
            raise AsdError(f"{folder} is not a folder. Name the one that the recorder writes to.")
        self.workspace, self.folder, self.machine_id = workspace, folder.resolve(), machine_id
        self.settle_s, self.patience_s, self.clock = settle_s, patience_s, clock
        self.waiting: dict[Path, _Sighting] = {}
        self._touched: set[int] = set()
        self._changes = FolderChanges(self.folder)
        self._model = lru_cache(_MOST_MODELS_HELD)(self._load_model)

    def lock(self) -> FileLock:
        name = hashlib.sha256(os.fsencode(self.folder)).hexdigest()[:16]
        return FileLock(self.workspace.folder / f"watch-{name}.lock")

    def look(self, report: Callable[[Line], None], stop: Callable[[], bool] = bool) -> None:
        """One pass over the folder. A verdict is stored, then reported, then noted as reported."""
        earlier, self.waiting = self.waiting, {}
        found = self._changes.look(self.clock(), also=earlier)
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
            for line, content in self._lines(path, found[path].changed_ns / 1e9):
                report(line)
                self._note(path, content)
            self._note(path, stamp)
        while self._touched:
            # The machine's other models catch up when the app is next open.
            scoring.queue_scoring(self.workspace, self._touched.pop())

    def _is_finished(self, path: Path, sighting: _Sighting) -> bool:
        quiet_s = self.clock() - sighting.since
        if quiet_s >= self.patience_s:
            return True
        if quiet_s < self.settle_s or sighting.looked_unfinished:
            return False
        try:
            sighting.looked_unfinished = bool(inspect(find_sources(path)[0]).file_notes)
        except AsdError:
            sighting.looked_unfinished = True
        return not sighting.looked_unfinished

    def _lines(self, path: Path, changed: float) -> Iterator[tuple[Line, str]]:
        """With each line, what it is about: a file that was only touched gets no second one."""
        name = path.relative_to(self.folder.parent).as_posix()
        try:
            sources = find_sources(Source(name, path))
        except AsdError as error:
            yield _refusal(str(path), error), "refused"
            return
        for source in sources:
            file = str(path) + source.name.removeprefix(name)
            try:
                content = "/".join([*source.members, source.content_hash()])
                if not self._is_noted(path, content):
                    yield self._line(self._add(source, changed)) | {"file": file}, content
            except UnusableAudioError as error:
                yield _refusal(file, error), "refused"

    def _add(self, source: Source, changed: float) -> Clip:
        clips = self.workspace.clips
        imported = import_recordings(self.workspace, source, self.machine_id)
        if not imported.clip_ids:
            raise UnusableAudioError(imported.problems[0])
        self._touched |= imported.machine_ids
        if clips.get(imported.clip_ids[0]).recorded is None:
            clips.annotate(imported.clip_ids, recorded=datetime.fromtimestamp(changed))
        return clips.get(imported.clip_ids[0])

    def _line(self, clip: Clip) -> Line:
        time = clip.recorded and clip.recorded.isoformat(timespec="seconds")
        line = dict.fromkeys(_KEYS) | {"clip": clip.id, "time": time}
        if clip.machine_id is None or clip.baseline_id is None:
            return line | {"problem": "It names no machine, so it waits in the app's inbox."}
        line["machine"] = self.workspace.machines.get(clip.machine_id).name
        records = self.workspace.models.current(clip.baseline_id)
        if not records:
            return line | {"problem": "The machine has no model yet. Train one in the app."}
        model = self._model(records[0].id, records[0].false_alarm_rate)
        found = scoring.assessment(self.workspace, clip, records[0], model)
        told = {key: getattr(found, key) for key in _KEYS[4:-1]}
        return line | told | {"model": records[0].number}

    def _load_model(self, model_id: int, _false_alarm_rate: float) -> "Model":
        return self.workspace.models.load(self.workspace.models.get(model_id))

    def _is_noted(self, path: Path, stamp: str) -> bool:
        statement = "SELECT 1 FROM watched WHERE path = ? AND stamp = ?"
        return bool(self.workspace.catalogue.value(statement, path.as_uri(), stamp))

    def _note(self, path: Path, stamp: str) -> None:
        statement = "INSERT OR IGNORE INTO watched VALUES (?, ?)"
        self.workspace.catalogue.rows(statement, path.as_uri(), stamp)


def _refusal(file: str, error: AsdError) -> Line:
    return dict.fromkeys(_KEYS) | {"file": file, "verdict": "unusable", "problem": str(error)}
