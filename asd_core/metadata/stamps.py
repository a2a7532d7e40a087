"""The time that a recorder wrote into a file."""

import re
from datetime import datetime

from asd_core.audio.ffmpeg import open_track
from asd_core.audio.sources import Source
from asd_core.errors import UnusableAudioError
from asd_core.metadata.times import find_time, local_time

# Clocks that were never set start in 1904, 1970, 1980 or 2000.
_EARLIEST = datetime(2000, 2, 1)


def stamped_time(source: Source) -> datetime | None:
    """From a BWF's origination date and time, or a container's creation time."""
    try:
        with source.open() as stream, open_track(stream, for_tags=True) as track:
            tags = track.tags
    except UnusableAudioError:
        return None
    created = tags.get("com.apple.quicktime.creationdate") or tags.get("creation_time", "")
    stamp = _parse(created) or _parse(f"{tags.get('date', '')} {created}".strip())
    return stamp if stamp and stamp >= _EARLIEST else None


def _parse(text: str) -> datetime | None:
    try:
        return local_time(datetime.fromisoformat(text))
    except (ValueError, OverflowError, OSError):
        # BWF allows any separator between the parts of a date.
        found = find_time(re.sub("[:/]", "-", text))
        return found[0] if found else None
