"""Members of zips, and of zips in zips. No file stays open: Windows could not remove it."""

import io
import lzma
import os
import shutil
import tempfile
import zipfile
import zlib
from contextlib import ExitStack
from functools import lru_cache
from pathlib import Path
from typing import IO

from asd_core import limits
from asd_core.errors import UnusableAudioError

_MOST_UNPACKED_IN_MEMORY = 64 * 2**20
_CHUNK_BYTES = 2**20
# RuntimeError is zipfile's word for a password, and covers an unknown compression method.
READ_ERRORS = (OSError, EOFError, RuntimeError, zipfile.BadZipFile, zlib.error, lzma.LZMAError)


class _OpenedForEachRead(io.RawIOBase):
    def __init__(self, path: Path) -> None:
        self._path, self._size, self._position = path, path.stat().st_size, 0

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = 0) -> int:
        position = offset + (0, self._position, self._size)[whence]
        if position < 0:
            raise OSError("before the start")
        self._position = position
        return position

    def read(self, size: int = -1) -> bytes:
        with self._path.open("rb") as file:
            file.seek(self._position)
            data = file.read(min(size, self._size))
        self._position += len(data)
        return data


def archive(origin: Path | bytes, members: tuple[str, ...]) -> zipfile.ZipFile:
    # A forked worker must not share a lock with its parent.
    status = origin.stat() if isinstance(origin, Path) else None
    stamp = (os.getpid(), status and (status.st_mtime_ns, status.st_size))
    return _open_archive(origin, members, stamp)


@lru_cache(maxsize=limits.MOST_ZIP_DEPTH + 1)
def _open_archive(origin: Path | bytes, members: tuple[str, ...], stamp: object) -> zipfile.ZipFile:
    """Cached, since reading a data set's directory again for each clip is quadratic."""
    if not members:
        is_upload = isinstance(origin, bytes)
        return zipfile.ZipFile(io.BytesIO(origin) if is_upload else _OpenedForEachRead(origin))  # type: ignore[arg-type]
    outer = archive(origin, members[:-1])
    if outer.getinfo(members[-1]).file_size > limits.MOST_INNER_ZIP_BYTES:
        raise UnusableAudioError(
            f"It is a zip of over {limits.MOST_INNER_ZIP_BYTES // limits.GIB} GiB inside another "
            "zip. Unpack the outer one and give the folder."
        )
    return zipfile.ZipFile(io.BytesIO(outer.read(members[-1])))


def unpacked(holder: zipfile.ZipFile, member: str) -> IO[bytes]:
    """Whole, so that its checksum is tested before any of it is trusted, and seeking is quick."""
    if holder.getinfo(member).file_size > limits.MOST_ZIPPED_CLIP_BYTES:
        raise UnusableAudioError(
            f"It unpacks to over {limits.MOST_ZIPPED_CLIP_BYTES // limits.GIB} GiB, which is past "
            "the limit for a file in a zip. Unpack it and give the folder."
        )
    with ExitStack() as on_error:
        copy = on_error.enter_context(tempfile.SpooledTemporaryFile(_MOST_UNPACKED_IN_MEMORY))
        try:
            with holder.open(member) as packed:
                shutil.copyfileobj(packed, copy, _CHUNK_BYTES)
        except ValueError as error:
            raise zipfile.BadZipFile from error
        copy.seek(0)
        on_error.pop_all()
        return copy


def shown_name(info: zipfile.ZipInfo) -> str:
    name = info.filename.replace("\\", "/")
    try:
        # macOS writes UTF-8 names without the flag that says so.
        return name if info.flag_bits & 0x800 else name.encode("cp437").decode()
    except UnicodeError:
        return name


def past_limit(entries: int = 0, size: int = 0, depth: int = 0) -> str:
    """Why such a zip is refused, or ""."""
    if entries > limits.MOST_ZIP_ENTRIES:
        excess = f"has over {limits.MOST_ZIP_ENTRIES:,} entries"
    elif size > limits.MOST_ZIP_BYTES:
        excess = f"unpacks to over {limits.MOST_ZIP_BYTES // limits.GIB} GiB"
    elif depth > limits.MOST_ZIP_DEPTH:
        excess = f"nests zips over {limits.MOST_ZIP_DEPTH} deep"
    else:
        return ""
    return f"It {excess}, which is past the limit. Unpack it and give the folder."
