"""Writes that either finish or leave the old file as it was."""

import errno
import os
import re
import shutil
import stat
import tempfile
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from asd_core.errors import AsdError

_DESCRIPTOR = re.compile(r"/dev/(stdout|stderr|fd/\d+)|/proc/\w+/fd/\d+")
# Some file systems cannot sync a folder, and a drop box cannot be opened.
_CANNOT_SYNC = (errno.EINVAL, errno.ENOTSUP, errno.EACCES)


@contextmanager
def atomic_file(path: str | os.PathLike[str]) -> Iterator[IO[bytes]]:
    """A file with a name, which can seek. A link is followed, and a pipe or device is fed."""
    try:
        real = Path(os.path.realpath(path))
        with _feeding(Path(path)) if is_stream(path) else _replacing(real) as file:
            yield file
    except OSError as error:
        raise AsdError(f"{path} could not be written: {error.strerror}.") from error


def write_atomically(path: str | os.PathLike[str], data: bytes) -> None:
    with atomic_file(path) as file:
        file.write(data)


def is_stream(path: str | os.PathLike[str]) -> bool:
    """A pipe or a device, or whatever the shell has opened for us."""
    try:
        mode = Path(path).stat().st_mode
    except OSError:
        return False
    is_special = not (stat.S_ISREG(mode) or stat.S_ISDIR(mode))
    return is_special or bool(_DESCRIPTOR.fullmatch(os.fspath(path)))


def sync_folder(folder: Path) -> None:
    """A new name outlives a power cut only once its folder is on disk. Windows has no such call."""
    if os.name != "posix":
        return
    try:
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
    except OSError as error:
        if error.errno not in _CANNOT_SYNC:
            raise


@contextmanager
def _replacing(target: Path) -> Iterator[IO[bytes]]:
    partial = target.parent / f".{uuid.uuid4().hex}.partial"
    try:
        with partial.open("wb") as file:
            with suppress(OSError):
                _copy_access(target, partial)
            yield file
            file.flush()
            os.fsync(file.fileno())
        partial.replace(target)
        sync_folder(target.parent)
    finally:
        with suppress(OSError):
            partial.unlink()


def _copy_access(old: Path, new: Path) -> None:
    shutil.copymode(old, new)
    if os.name == "posix":
        status = old.stat()
        # Apart, since only root may give a file away.
        os.chown(new, -1, status.st_gid)
        os.chown(new, status.st_uid, -1)


@contextmanager
def _feeding(target: Path) -> Iterator[IO[bytes]]:
    with tempfile.TemporaryDirectory() as folder, Path(folder, "whole").open("w+b") as file:
        yield file
        file.seek(0)
        with target.open("ab") as stream:
            shutil.copyfileobj(file, stream)
