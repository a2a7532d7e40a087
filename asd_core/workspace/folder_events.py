"""What the system tells of changes in a folder, through watchdog."""

import os
from collections.abc import Iterable
from pathlib import Path
from queue import SimpleQueue

from watchdog.events import (
    DirCreatedEvent,
    DirDeletedEvent,
    DirMovedEvent,
    EventsLostEvent,
    FileAttribEvent,
    FileCreatedEvent,
    FileModifiedEvent,
    FileMovedEvent,
    FileSystemEvent,
    FileSystemEventHandler,
)
from watchdog.observers import Observer

_WANTED: list[type[FileSystemEvent]] = [
    *(FileCreatedEvent, FileModifiedEvent, FileMovedEvent, FileAttribEvent),
    *(DirCreatedEvent, DirDeletedEvent, DirMovedEvent, EventsLostEvent),
]


class _Handler(FileSystemEventHandler):
    """The system names real paths, and a linked folder's files go by the link's name."""

    def __init__(self, folder: Path, touched: SimpleQueue[Path]) -> None:
        self.folder, self.real, self._touched = folder, folder.resolve(), touched

    def on_any_event(self, event: FileSystemEvent) -> None:
        path = Path(os.fsdecode(event.dest_path or event.src_path))
        is_known = path.is_relative_to(self.real) and not isinstance(event, EventsLostEvent)
        self._touched.put(self.folder / path.relative_to(self.real) if is_known else self.folder)


class FolderEvents:
    """Raises OSError if the system will not tell, as when it has run out of watches."""

    def __init__(self, folders: Iterable[Path]) -> None:
        self._touched: SimpleQueue[Path] = SimpleQueue()
        self._observer = Observer()
        self._observer.start()
        try:
            for folder in folders:
                handler = _Handler(folder, self._touched)
                self._observer.schedule(handler, handler.real, recursive=True, event_filter=_WANTED)
        except OSError:
            self.close()
            raise

    def take(self) -> set[Path]:
        """The files and folders that were touched since the last call."""
        return {self._touched.get() for _ in range(self._touched.qsize())}

    def close(self) -> None:
        self._observer.stop()
        self._observer.join()
