"""Where recordings come from: files, folders, zips, uploads and arrays."""

import hashlib
import io
import os
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import IO, Any
from zipfile import ZipInfo

from asd_core.atomic import is_stream
from asd_core.audio import kinds, zips
from asd_core.audio.folders import list_folder
from asd_core.audio.recording import Recording
from asd_core.errors import AsdError, PassedOverWarning, UnreadableFileError, UnusableAudioError

_GIVE_RECORDINGS = "Give sound files, or folders or zips of them."
NOTHING_FOUND = f"No recordings were found. {_GIVE_RECORDINGS}"
_EMPTY = "It holds no recordings. Check that it is the one you meant."
_NO_SOUND = "It is no sound file, nor a signal with a sample rate, so it was passed over."
_UNFINISHED = "It is named as an unfinished or spare copy, so it was passed over."
_MOST_NAMED = 5


@dataclass(frozen=True)
class Source:
    """One recording's bytes: a file or an upload, or a member of one that is a zip."""

    name: str
    """For people to read. It never decides where anything is read or written."""
    origin: Path | bytes = field(repr=False)
    members: tuple[str, ...] = ()
    """The path through nested zips."""
    refusal: str = ""
    """Why it cannot be opened, for what is listed only so that it is named."""
    is_passed_over: bool = False
    """It lay among the recordings and is none, so it gets no verdict."""

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        if self.refusal:
            raise UnusableAudioError(self.refusal)
        try:
            with self._stream() as stream:
                yield stream
        except zips.READ_ERRORS as error:
            raise _unreadable(error) from error

    def content_hash(self) -> str:
        with self.open() as stream:
            return hashlib.file_digest(stream, "sha256").hexdigest()  # type: ignore[call-overload]

    def _stream(self) -> IO[bytes]:
        if self.members:
            return zips.unpacked(zips.archive(self.origin, self.members[:-1]), self.members[-1])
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


PathLike = str | os.PathLike[str] | Source | Recording | IO[bytes]
Paths = PathLike | Iterable[PathLike]


def find_sources(paths: Paths) -> list[Source]:
    """Every recording in `paths`, in the order given; folders and zips in name order.

    Whatever is named outright is always listed, so that it gets a verdict or a cause.
    """
    found = refusing_all_empty([each for path in each_path(paths) for each in sources_in(path)])
    if remark := passed_over_remark(found):
        warnings.warn(remark, PassedOverWarning, stacklevel=2)
    return [source for source in found if not source.is_passed_over]


def each_path(paths: Paths) -> Iterator[str | os.PathLike[str] | Source]:
    """What is in memory without a name is called by its place, as in "recording 3"."""
    is_one = isinstance(paths, str | bytes) or hasattr(paths, "read")
    given = paths if isinstance(paths, Iterable) and not is_one else [paths]
    for number, each in enumerate(given, 1):
        if isinstance(each, str | os.PathLike | Source):
            yield each
        elif isinstance(each, Recording):
            yield Source(str(each.name or f"recording {number}"), each.encoded())
        elif hasattr(each, "read"):
            yield _open_file(each, f"recording {number}")
        else:
            raise AsdError(
                f"Recordings are given as paths or open binary files, not as {type(each).__name__}"
                ". Samples need their rate: give asd_core.Recording(samples, rate) for each clip."
            )


def _open_file(file: Any, otherwise: str) -> Source:
    """Read from its start and left where it was, so that it can be given twice."""
    name = getattr(file, "name", None)
    name = _file(name).name if isinstance(name, str | os.PathLike) and name else otherwise
    if isinstance(file, io.TextIOBase):
        raise AsdError(f'{name} is open as text. Open it with "rb".')
    try:
        if not file.seekable():
            return Source(name, file.read())
        place = file.tell()
        file.seek(0)
        content = file.read()
        file.seek(place)
    except (OSError, ValueError) as error:
        raise AsdError(f'{name} could not be read ({error}). Open it with "rb".') from error
    return Source(name, content)


def sources_in(path: str | os.PathLike[str] | Source) -> list[Source]:
    """With what is passed over. A folder or zip that holds no recordings stands for itself."""
    if isinstance(path, Source):
        given, found = path, _expand(path)
    elif os.path.isdir(path):  # noqa: PTH112 (Path.is_dir raises inside a closed folder)
        given, found = _file(path), _in_folder(Path(path))
    else:
        given, found = _file(path), _in_zip(Path(path)) or _expand(_file(path))
    if given.is_passed_over or not all(source.is_passed_over for source in found):
        return found
    return [replace(given, refusal=_EMPTY), *found]


def screened(source: Source) -> Source:
    """Marked as passed over unless its name or its content says that it is a recording."""
    if source.refusal or kinds.is_named_like_recording(source.name):
        return source
    if kinds.is_unfinished(source.name):
        return _passed_over(source, _UNFINISHED)
    try:
        with source.open() as stream:
            return source if kinds.holds_sound(stream) else _passed_over(source, _NO_SOUND)
    except UnusableAudioError as error:
        return _passed_over(source, str(error))


def deleted_folder(source: Source) -> Source:
    return _passed_over(source, "It holds deleted files or old copies, so it was passed over.")


def passed_over_remark(sources: Sequence[Source]) -> str:
    others = [source for source in sources if source.is_passed_over]
    if not others:
        return ""
    return f"Passed over, as deleted or as no sound that can be read: {_some_names(others)}."


def refusing_all_empty(sources: list[Source]) -> list[Source]:
    if not sources or not all(source.refusal for source in sources):
        return sources
    empty = [source for source in sources if source.refusal == _EMPTY]
    refused = [s for s in sources if s.refusal != _EMPTY and not s.is_passed_over]
    said = [f"No recordings were found{f' in {_some_names(empty)}' if empty else ''}."]
    said += [f"{source.name}: {source.refusal}" for source in refused[:_MOST_NAMED]]
    said += [passed_over_remark(sources), "" if refused else _GIVE_RECORDINGS]
    raise AsdError(" ".join(filter(None, said)))


def one_source(path: PathLike) -> Source:
    sources = find_sources(path)
    if len(sources) != 1:
        name = path if isinstance(path, str | os.PathLike) else getattr(path, "name", "This")
        raise AsdError(f"{name} holds {len(sources)} recordings. Name exactly one.")
    return sources[0]


def _some_names(sources: Sequence[Source]) -> str:
    more = f" and {len(sources) - _MOST_NAMED:,} more" if len(sources) > _MOST_NAMED else ""
    return ", ".join(source.name for source in sources[:_MOST_NAMED]) + more


def _passed_over(source: Source, cause: str) -> Source:
    return replace(source, refusal=cause, is_passed_over=True)


def _file(path: str | os.PathLike[str]) -> Source:
    # A name in an old code page reaches Python as surrogates, which nothing can print or store.
    return Source(os.fsencode(path).decode(errors="replace"), Path(path))


def _in_zip(path: Path) -> list[Source]:
    """What a name such as `new.zip/pump/0042.wav`, as results give it, stands for."""
    holder = next((p for p in path.parents if kinds.is_zip(p.name) and p.is_file()), None)
    inside = _expand(_file(holder)) if holder else []
    return [source for source in inside if Path(source.name).is_relative_to(path)]


def _in_folder(folder: Path) -> list[Source]:
    listing = list_folder(folder)
    found = {path: [deleted_folder(_file(path))] for path in listing.bins}
    found |= {path: [replace(_file(path), refusal=why)] for path, why in listing.unreadable.items()}
    found |= {path: sources_in_file(_file(path)) for path in listing.files}
    return [source for path in sorted(found) for source in found[path]]


def sources_in_file(source: Source) -> list[Source]:
    """Of a file that was met in a folder, rather than named."""
    # Opening a pipe would wait for ever.
    if isinstance(source.origin, Path) and is_stream(source.origin):
        return [_passed_over(source, _NO_SOUND)]
    return _expand(screened(source))


def _expand(source: Source) -> list[Source]:
    """What a zip and its inner zips hold. One that will not open stands for itself."""
    found: list[Source] = []
    pending = [source]
    entries = size = 0
    while pending:
        item = pending.pop()
        if item.refusal or not kinds.is_zip(item.name):
            found.append(screened(item) if item is not source else item)
            continue
        try:
            if cause := zips.past_limit(depth=len(item.members) + 1):
                raise UnusableAudioError(cause)
            listing = zips.archive(item.origin, item.members).infolist()
        except UnusableAudioError as error:
            found.append(replace(item, refusal=str(error)))
        except (*zips.READ_ERRORS, ValueError):
            found.append(item)
        else:
            entries += len(listing)
            size += sum(info.file_size for info in listing)
            if cause := zips.past_limit(entries, size):
                return [replace(source, refusal=cause)]
            pending += reversed(_members(item, listing))
    return found


def _members(holder: Source, listing: list[ZipInfo]) -> list[Source]:
    found = []
    for info in sorted(listing, key=zips.shown_name):
        name = zips.shown_name(info)
        if not name or name.endswith("/") or kinds.is_litter(name):
            continue
        if deleted := kinds.bin_around(name):
            found.append(deleted_folder(replace(holder, name=f"{holder.name}/{deleted}")))
        else:
            members = (*holder.members, info.filename)
            found.append(replace(holder, name=f"{holder.name}/{name}", members=members))
    return list(dict.fromkeys(found))


def _unreadable(error: BaseException) -> UnusableAudioError:
    if isinstance(error, FileNotFoundError):
        return UnreadableFileError("There is no such file. Check the path.")
    if isinstance(error, OSError) and error.strerror:
        return UnreadableFileError(
            f"The file could not be read ({error.strerror}). Check that you can open it."
        )
    if "encrypted" in str(error):
        return UnusableAudioError("The zip has a password. Unpack it and give the folder.")
    return UnusableAudioError(
        "The zip is damaged here, or packed in a way that cannot be read. Pack it again."
    )
