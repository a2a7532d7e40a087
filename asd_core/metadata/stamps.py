"""The time that a recorder wrote into a file."""

import re
from contextlib import suppress
from datetime import datetime, timedelta, timezone
from typing import IO

from asd_core.audio.chunks import ChunkedFile
from asd_core.audio.sources import Source
from asd_core.errors import UnusableAudioError
from asd_core.metadata.times import find_time

# Clocks that were never set start in 1904, 1970, 1980 or 2000.
_EARLIEST = datetime(2000, 2, 1)
_BEXT_TIME = slice(320, 338)
_GUANO = re.compile(r"^Timestamp:\s*(\S+(?: \d\S+)?)", re.MULTILINE)
_AUDIOMOTH = re.compile(
    r"Recorded at (\d\d:\d\d:\d\d)(?:\.\d+)? (\d\d/\d\d/\d{4}) "
    r"\(UTC(?:([-+])(\d\d?)(?::(\d\d))?)?\)"
)


def recorder_time(source: Source) -> datetime | None:
    """From a WAV's GUANO, AudioMoth comment or BWF origination, with its zone if it names one."""
    with suppress(UnusableAudioError), source.open() as stream:
        return _first_set(_wav_stamps(stream))
    return None


def container_time(source: Source) -> datetime | None:
    """The creation time in any file's tags, with its zone if it names one."""
    from asd_core.audio.ffmpeg import open_track

    try:
        with source.open() as stream, open_track(stream, for_tags=True) as track:
            tags = track.tags
    except UnusableAudioError:
        return None
    created = tags.get("com.apple.quicktime.creationdate") or tags.get("creation_time", "")
    return _first_set([_parse(created), _parse(f"{tags.get('date', '')} {created}".strip())])


def _first_set(stamps: list[datetime | None]) -> datetime | None:
    latest = datetime.max - timedelta(days=2)
    return next((s for s in stamps if s and _EARLIEST <= s.replace(tzinfo=None) < latest), None)


def _wav_stamps(stream: IO[bytes]) -> list[datetime | None]:
    found: dict[bytes, str] = {}
    for name, content in ChunkedFile(stream).contents(b"guan", b"LIST", b"bext"):
        found[name] = found.get(name, "") + content.decode("latin-1")
    guano = _GUANO.search(found.get(b"guan", ""))
    origination = found.get(b"bext", "")[_BEXT_TIME]
    stamps = [
        _parse(guano[1].strip("\0")) if guano else None,
        _audiomoth_time(found.get(b"LIST", "")),
        _parse(f"{origination[:10]} {origination[10:]}".strip("\0 ")),
    ]
    return sorted(stamps, key=lambda stamp: not (stamp and stamp.tzinfo))


def _audiomoth_time(comment: str) -> datetime | None:
    if said := _AUDIOMOTH.search(comment):
        ahead = timedelta(hours=int(said[4] or 0), minutes=int(said[5] or 0))
        with suppress(ValueError):
            time = datetime.strptime(f"{said[2]} {said[1]}", "%d/%m/%Y %H:%M:%S")
            return time.replace(tzinfo=timezone(-ahead if said[3] == "-" else ahead))
    return None


def _parse(text: str) -> datetime | None:
    try:
        return datetime.fromisoformat(text)
    except ValueError:
        # BWF allows any separator between the parts of a date.
        found = find_time(re.sub("[:/ ]", "-", text))
        return found[0] if found else None
