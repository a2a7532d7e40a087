"""Where recordings come from: files, folders, zips and uploads."""

import hashlib
import io
import lzma
import os
import shutil
import tempfile
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path, PurePosixPath
from typing import IO

from asd_core import limits
from asd_core.errors import AsdError, UnusableAudioError

MEDIA_SUFFIXES = frozenset(
    ".wav .wave .bwf .rf64 .w64 .aif .aiff .aifc .caf .au .flac .wv .mp3 .m4a .aac .ogg .oga "
    ".opus .webm .mka .mkv .mp4 .m4v .mov .3gp .amr .wma .avi".split()
)
_GIVE_RECORDINGS = "Give sound files, or folders or zips of them."
NOTHING_FOUND = f"No recordings were found. {_GIVE_RECORDINGS}"
_MOST_NAMED = 5
_MOST_UNPACKED_IN_MEMORY = 64 * 2**20
# RuntimeError is zipfile's word for a password, and covers an unknown compression method.
READ_ERRORS = (OSError, EOFError, RuntimeError, zipfile.BadZipFile, zlib.error, lzma.LZMAError)


@dataclass(frozen=True)
class Source:
    """One recording's bytes: a file or an upload, or a member of one that is a zip."""

    name: str
    """For people to read. It never decides where anything is read or written."""
    origin: Path | bytes = field(repr=False)
    members: tuple[str, ...] = ()
    """The path through nested zips."""
    is_empty: bool = False
    """A folder or zip with no recordings, listed only so that it is named."""

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        if self.is_empty:
            raise UnusableAudioError("It holds no recordings. Check that it is the one you meant.")
        try:
            with self._stream() as stream:
                yield stream
        except READ_ERRORS as error:
            raise UnusableAudioError(_unreadable(error)) from error

    def content_hash(self) -> str:
        with self.open() as stream:
            return hashlib.file_digest(stream, "sha256").hexdigest()  # type: ignore[call-overload]

    def _stream(self) -> IO[bytes]:
        if self.members:
            return _unpacked(_archive(self.origin, self.members[:-1]), self.members[-1])
        return (
            io.BytesIO(self.origin)
            if isinstance(self.origin, bytes)
            else self.origin.open("rb", buffering=0)
        )


class DecoderStream:
    """A stream as decoders expect it: with no name to guess the format from, and no exception
    when a damaged header points before the start."""

    def __init__(self, stream: IO[bytes]) -> None:
        self.read, self.tell, self._seek = stream.read, stream.tell, stream.seek

    def seek(self, offset: int, whence: int = 0) -> int:
        try:
            return self._seek(offset, whence)
        except (OSError, ValueError, OverflowError):
            return -1


PathLike = str | os.PathLike[str] | Source
Paths = PathLike | Iterable[PathLike]


def find_sources(paths: Paths) -> list[Source]:
    """Every recording in `paths`, in the order given; folders and zips in name order.

    Whatever is named outright is always listed, so that it gets a verdict or a cause.
    """
    return refusing_all_empty([source for path in each_path(paths) for source in sources_in(path)])


def each_path(paths: Paths) -> Iterable[PathLike]:
    return [paths] if isinstance(paths, str | os.PathLike | Source) else paths


def sources_in(path: PathLike) -> list[Source]:
    """A folder or zip that holds no recordings stands for itself."""
    if isinstance(path, Source):
        given, found = path, _expand(path)
    elif Path(path).is_dir():
        given, found = _file(path), [item for file in _walk(Path(path)) for item in _expand(file)]
    else:
        given, found = _file(path), _in_zip(Path(path)) or _expand(_file(path))
    return found or [replace(given, is_empty=True)]


def refusing_all_empty(sources: list[Source]) -> list[Source]:
    if sources and all(source.is_empty for source in sources):
        names = ", ".join(source.name for source in sources[:_MOST_NAMED])
        raise AsdError(f"No recordings were found in {names}. {_GIVE_RECORDINGS}")
    return sources


def one_source(path: PathLike) -> Source:
    sources = find_sources(path)
    if len(sources) != 1:
        name = path.name if isinstance(path, Source) else path
        raise AsdError(f"{name} holds {len(sources)} recordings. Name exactly one.")
    return sources[0]


def is_recording_or_zip(relative_name: str) -> bool:
    """False for what systems and other programs leave beside recordings."""
    path = PurePosixPath(relative_name.replace("\\", "/"))
    hidden = any(p == "__MACOSX" or (p.startswith(".") and p != "..") for p in path.parts)
    return not hidden and (path.suffix.lower() in MEDIA_SUFFIXES or _is_zip(path.name))


def _file(path: str | os.PathLike[str]) -> Source:
    # A name in an old code page reaches Python as surrogates, which nothing can print or store.
    return Source(os.fsencode(path).decode(errors="replace"), Path(path))


def _in_zip(path: Path) -> list[Source]:
    """What a name such as `new.zip/pump/0042.wav`, as results give it, stands for."""
    holder = next((p for p in path.parents if _is_zip(p.name) and p.is_file()), None)
    inside = _expand(_file(holder)) if holder else []
    return [source for source in inside if Path(source.name).is_relative_to(path)]


def refuse_to_overwrite_recording(path: str | os.PathLike[str], what: str) -> None:
    """A slip such as `--out *.wav` must not cost a recording."""
    if is_recording_or_zip(Path(path).name):
        raise AsdError(f"{path} is named like a recording. Give another name, such as {what}.")


def _is_zip(name: str) -> bool:
    return name.lower().endswith(".zip")


def _walk(folder: Path) -> Iterator[Source]:
    seen = set()
    files = []
    for parent, children, names in os.walk(folder, followlinks=True):
        seen.add(os.path.realpath(parent))
        children[:] = [c for c in children if os.path.realpath(Path(parent, c)) not in seen]
        files += [Path(parent, name) for name in names]
    for file in sorted(files):
        if is_recording_or_zip(file.relative_to(folder).as_posix()):
            yield _file(file)


def _expand(source: Source) -> list[Source]:
    """The recordings in a zip and its inner zips. One that will not open stands for itself."""
    found: list[Source] = []
    pending = [source]
    entries = size = 0
    while pending:
        item = pending.pop()
        listing = _listing(item) if _is_zip(item.name) else None
        if listing is None:
            found.append(item)
            continue
        entries += len(listing)
        size += sum(info.file_size for info in listing)
        _check_zip(source.name, entries, size, depth=len(item.members) + 1)
        wanted = [i for i in listing if i.filename[-1:] != "/" and is_recording_or_zip(i.filename)]
        pending += [
            replace(item, name=f"{item.name}/{_shown(i)}", members=(*item.members, i.filename))
            for i in sorted(wanted, key=_shown, reverse=True)
        ]
    return found


def _listing(source: Source) -> list[zipfile.ZipInfo] | None:
    try:
        return _archive(source.origin, source.members).infolist()
    except (*READ_ERRORS, ValueError):
        return None


def _check_zip(name: str, entries: int, size: int, depth: int) -> None:
    if entries > limits.MOST_ZIP_ENTRIES:
        excess = f"has over {limits.MOST_ZIP_ENTRIES:,} entries"
    elif size > limits.MOST_ZIP_BYTES:
        excess = f"unpacks to over {limits.MOST_ZIP_BYTES // limits.GIB} GiB"
    elif depth > limits.MOST_ZIP_DEPTH:
        excess = f"nests zips over {limits.MOST_ZIP_DEPTH} deep"
    else:
        return
    raise AsdError(f"{name} {excess}, which is past the limit. Unpack it and give the folder.")


def _shown(info: zipfile.ZipInfo) -> str:
    name = info.filename.replace("\\", "/")
    try:
        # macOS writes UTF-8 names without the flag that says so.
        return name if info.flag_bits & 0x800 else name.encode("cp437").decode()
    except UnicodeError:
        return name


def _archive(origin: Path | bytes, members: tuple[str, ...]) -> zipfile.ZipFile:
    # A forked worker must not share a file position with its parent.
    changed = origin.stat().st_mtime_ns if isinstance(origin, Path) else 0
    return _open_archive(origin, members, (os.getpid(), changed))


@lru_cache(maxsize=limits.MOST_ZIP_DEPTH + 1)
def _open_archive(origin: Path | bytes, members: tuple[str, ...], stamp: object) -> zipfile.ZipFile:
    """Cached, since reading a data set's directory again for each clip is quadratic."""
    if not members:
        return zipfile.ZipFile(io.BytesIO(origin) if isinstance(origin, bytes) else origin)
    outer = _archive(origin, members[:-1])
    if outer.getinfo(members[-1]).file_size > limits.MOST_INNER_ZIP_BYTES:
        raise AsdError(
            f"{members[-1]} is a zip of over {limits.MOST_INNER_ZIP_BYTES // limits.GIB} GiB "
            "inside another zip. Unpack the outer one and give the folder."
        )
    return zipfile.ZipFile(io.BytesIO(outer.read(members[-1])))


def _unpacked(archive: zipfile.ZipFile, member: str) -> IO[bytes]:
    """Whole, so that its checksum is tested before any of it is trusted, and seeking is quick."""
    if archive.getinfo(member).file_size > limits.MOST_ZIPPED_CLIP_BYTES:
        raise UnusableAudioError(
            f"It unpacks to over {limits.MOST_ZIPPED_CLIP_BYTES // limits.GIB} GiB, which is past "
            "the limit for a file in a zip. Unpack it and give the folder."
        )
    with ExitStack() as on_error:
        copy = on_error.enter_context(tempfile.SpooledTemporaryFile(_MOST_UNPACKED_IN_MEMORY))
        try:
            with archive.open(member) as packed:
                shutil.copyfileobj(packed, copy)
        except ValueError as error:
            raise zipfile.BadZipFile from error
        copy.seek(0)
        on_error.pop_all()
        return copy


def _unreadable(error: BaseException) -> str:
    if isinstance(error, FileNotFoundError):
        return "There is no such file. Check the path."
    if isinstance(error, OSError) and error.strerror:
        return f"The file could not be read ({error.strerror}). Check that you can open it."
    if "encrypted" in str(error):
        return "The zip has a password. Unpack it and give the folder."
    return "The zip is damaged here, or packed in a way that cannot be read. Pack it again."
