"""Finds new and changed files in a folder: from the system's events, where it gives them.

A network share gives none for what another computer writes. So a rare sweep checks the events,
and once it finds a change that they missed, the folder is swept often.
"""

import os
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from asd_core.audio.folders import list_folder
from asd_core.audio.kinds import bin_around, is_bin, is_litter
from asd_core.workspace.folder_events import FolderEvents

_CHECKED_FILES_A_SECOND = 100
_BETWEEN_CHECKS_S = (60, 600)
_SWEPT_FILES_A_SECOND = 500
_LONGEST_BETWEEN_SWEEPS_S = 60


@dataclass(frozen=True, slots=True)
class Stamp:
    size: int
    changed_ns: int


class FolderChanges:
    def __init__(self, folder: Path, *, listens: bool) -> None:
        self._folder, self._listens = folder, listens
        self._events: FolderEvents | None = None
        self._heard_from: list[Path] = []
        self._stamps: dict[Path, Stamp] = {}
        self._unannounced: set[Path] = set()
        self._misses_events = False
        self._swept = float("-inf")
        self._identity = self._home = _identity(folder)
        self.unreadable: dict[Path, str] = {}
        """Folders, with why."""

    @property
    def is_gone(self) -> bool:
        """Deleted, or left as the bare mount point of a drive or share."""
        if self._identity is None or self._home is None:
            return True
        is_other_disk = self._identity[0] != self._home[0]
        return is_other_disk and not self._stamps and not os.path.ismount(self._folder)

    def look(self, now: float, also: Iterable[Path] = ()) -> dict[Path, Stamp]:
        """The files that are new or changed since the last look, and those of `also` that exist."""
        touched = self._events.take() if self._events else set()
        # An event may have been on its way during the last sweep.
        if any(touched.isdisjoint([path, *path.parents]) for path in self._unannounced):
            self._misses_events = True
        self._unannounced = set()
        # A folder that is made anew may get the number of the old one, but not its events.
        identity = _identity(self._folder)
        if identity != self._identity or not touched.isdisjoint(self._heard_from):
            self._identity, self._swept = identity, float("-inf")
            self.close()
        touched, wanted = set(filter(self._counts, touched)), set(also)
        folders = set(filter(os.path.isdir, touched))
        is_due = now >= self._swept + self._between_sweeps_s()
        if is_due or any(map(os.path.islink, folders)):
            return self._sweep(now, touched, wanted)
        inside = (path for folder in folders for path in list_folder(folder).files)
        return self._visit({*(touched - folders), *inside, *wanted}, wanted)

    def close(self) -> None:
        if self._events:
            self._events.close()
        self._events, self._heard_from = None, []

    def _counts(self, path: Path) -> bool:
        name = path.relative_to(self._folder).as_posix()
        return path == self._folder or not (
            is_litter(name) or bin_around(name) or is_bin(path.name)
        )

    def _between_sweeps_s(self) -> float:
        files = len(self._stamps)
        if self._misses_events or not self._events:
            return min(files // _SWEPT_FILES_A_SECOND, _LONGEST_BETWEEN_SWEEPS_S)
        shortest, longest = _BETWEEN_CHECKS_S
        return min(max(shortest, files // _CHECKED_FILES_A_SECOND), longest)

    def _sweep(self, now: float, touched: set[Path], wanted: set[Path]) -> dict[Path, Stamp]:
        listing = list_folder(self._folder)
        folders = [self._folder, *listing.links]
        was_listening = folders == self._heard_from
        if self._listens and self._identity and not was_listening:
            self.close()
            self._heard_from = folders
            with suppress(OSError):
                self._events = FolderEvents(folders)
            # What came between the listing and the listening has no event.
            listing = list_folder(self._folder)
        earlier = {path: self._stamps[path] for path in listing.files if path in self._stamps}
        self._stamps, self._swept, self.unreadable = dict(earlier), now, listing.unreadable
        found = self._visit(listing.files, wanted)
        if was_listening:
            changed = (path for path in found if earlier.get(path) != found[path])
            self._unannounced = {p for p in changed if touched.isdisjoint([p, *p.parents])}
        return found

    def _visit(self, paths: Iterable[Path], wanted: set[Path]) -> dict[Path, Stamp]:
        found = {}
        for path in paths:
            before = self._stamps.pop(path, None)
            try:
                status = path.stat()
            except OSError:
                continue
            stamp = self._stamps[path] = Stamp(status.st_size, status.st_mtime_ns)
            if before != stamp or path in wanted:
                found[path] = stamp
        return found


def _identity(folder: Path) -> tuple[int, int] | None:
    try:
        status = folder.stat()
    except OSError:
        return None
    return status.st_dev, status.st_ino
