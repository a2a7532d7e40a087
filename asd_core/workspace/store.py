"""Files kept untouched under their content hash: the recordings, and the models."""

import hashlib
import shutil
from collections.abc import Iterable, Iterator
from pathlib import Path

from asd_core.atomic import atomic_file, sync_folder
from asd_core.audio.sources import Source
from asd_core.errors import AsdError, UnusableAudioError
from asd_core.workspace.catalogue import Catalogue, StorageError

_CHUNK_BYTES = 2**20
_RELEASED = ".released"
RESERVED_BYTES = 32 * 2**20
"""Left free, so that the catalogue can still record what happened."""


class Store:
    def __init__(self, folder: Path, catalogue: Catalogue, table: str) -> None:
        self.folder, self._catalogue, self._table = folder, catalogue, table

    def path(self, content_hash: str) -> Path:
        return self.folder / content_hash[:2] / content_hash

    def put(self, source: Source) -> str:
        """Copies the bytes in, and gives their hash. Follow it with `hold` and a catalogue row."""
        content_hash = source.content_hash()
        self.hold(source, content_hash)
        return content_hash

    def hold(self, source: Source, content_hash: str) -> None:
        """Call it in the transaction that adds the row: `release` may have run since `put`."""
        path = self.path(content_hash)
        try:
            if not path.exists():
                write_file(path, _verified_chunks(source, content_hash))
        except AsdError as error:
            # On Windows, of two who store one content, the second cannot replace what is open.
            if not (isinstance(error.__cause__, PermissionError) and path.exists()):
                raise

    def release(self, hashes: Iterable[str]) -> None:
        """Deletes those of the files that no row names any more.

        Windows will not remove a file that is being read. Such a one is tried again at each call.
        """
        with self._catalogue.transaction():
            marks = list(self.folder.glob(f"*{_RELEASED}"))
            released = {*hashes, *(mark.stem for mark in marks)}
            if not released:
                return
            named = {
                row[0] for row in self._catalogue.rows(f"SELECT content_hash FROM {self._table}")
            }
            for content_hash in released:
                mark = self.folder / f"{content_hash}{_RELEASED}"
                try:
                    if content_hash not in named:
                        self.path(content_hash).unlink(missing_ok=True)
                    mark.unlink(missing_ok=True)
                except PermissionError:
                    mark.touch()


def write_file(path: Path, chunks: Iterable[bytes]) -> None:
    """Atomically, making its folder, and stopping short of a full disk."""
    with atomic_file(_in_folder(path)) as file:
        for chunk in chunks:
            if shutil.disk_usage(path.parent).free < len(chunk) + RESERVED_BYTES:
                raise StorageError("The disk is full. Free some space, then run this again.")
            file.write(chunk)


def _in_folder(path: Path) -> Path:
    try:
        missing = [folder for folder in path.parents if not folder.exists()]
        path.parent.mkdir(parents=True, exist_ok=True)
        for folder in missing:
            sync_folder(folder.parent)
    except OSError as error:
        raise StorageError(f"{path.parent} could not be made: {error.strerror}.") from error
    return path


def _verified_chunks(source: Source, content_hash: str) -> Iterator[bytes]:
    digest = hashlib.sha256()
    with source.open() as stream:
        while chunk := stream.read(_CHUNK_BYTES):
            digest.update(chunk)
            yield chunk
    if digest.hexdigest() != content_hash:
        raise UnusableAudioError(
            "The file changed while it was read. Add it again when it is whole."
        )
