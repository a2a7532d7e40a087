"""Finds new and changed recordings in a folder, without visiting every file each time.

It polls, since a network share does not tell of what another computer writes to it.
"""

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from asd_core.audio.sources import is_recording_or_zip

_SWEPT_FILES_A_SECOND = 500
_LONGEST_BETWEEN_SWEEPS_S = 60
_BUSY_S = 2 * _LONGEST_BETWEEN_SWEEPS_S


@dataclass(frozen=True, slots=True)
class Stamp:
    size: int
    changed_ns: int


@dataclass
class _Listing:
    changed_ns: int = -1
    is_final: bool = False
    """A folder's time is coarse, so a listing is trusted only once it has been made twice."""
    names: set[str] = field(default_factory=set)
    folders: set[str] = field(default_factory=set)
    stamps: dict[str, Stamp] = field(default_factory=dict)


class FolderChanges:
    """A look lists only the folders whose time has moved, and visits only new and busy files.

    Writing over a file leaves its folder's time alone, so now and then a look sweeps them all.
    """

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._listings: dict[Path, _Listing] = {}
        self._busy_until: dict[Path, float] = {}
        self._next_sweep = float("-inf")

    def look(self, now: float, also: Iterable[Path] = ()) -> dict[Path, Stamp]:
        """The files that are new or changed since the last look, and those of `also` that exist."""
        sweep = now >= self._next_sweep
        self._busy_until = {path: until for path, until in self._busy_until.items() if until > now}
        wanted, earlier, self._listings = set(also), self._listings, {}
        found = {}
        for path in {*self._unseen(self._folder, earlier, sweep), *self._busy_until, *wanted}:
            stamps = self._listings.get(path.parent, _Listing()).stamps
            before = stamps.pop(path.name, None)
            try:
                stat = path.stat()
            except OSError:
                continue
            stamp = stamps[path.name] = Stamp(stat.st_size, stat.st_mtime_ns)
            if before not in (None, stamp):
                self._busy_until[path] = now + _BUSY_S
            if before != stamp or path in wanted:
                found[path] = stamp
        if sweep:
            files = sum(len(listing.stamps) for listing in self._listings.values())
            self._next_sweep = now + min(files // _SWEPT_FILES_A_SECOND, _LONGEST_BETWEEN_SWEEPS_S)
        return found

    def _unseen(self, folder: Path, earlier: dict[Path, _Listing], sweep: bool) -> Iterator[Path]:
        """The recordings that the last listings lacked; in a sweep, all."""
        listing = earlier.get(folder, _Listing())
        try:
            changed_ns = folder.stat().st_mtime_ns
        except OSError:
            return
        self._listings[folder] = listing
        if sweep or changed_ns != listing.changed_ns or not listing.is_final:
            _, folders, files = next(os.walk(folder), ("", [], []))
            names, inside = set(files), folder.relative_to(self._folder).as_posix()
            for name in names if sweep else names - listing.names:
                if name in listing.stamps or is_recording_or_zip(f"{inside}/{name}"):
                    yield folder / name
            for name in listing.names - names:
                listing.stamps.pop(name, None)
            listing.is_final, listing.changed_ns = changed_ns == listing.changed_ns, changed_ns
            listing.names = names
            listing.folders = {name for name in folders if not (folder / name).is_symlink()}
        for name in listing.folders:
            yield from self._unseen(folder / name, earlier, sweep)
