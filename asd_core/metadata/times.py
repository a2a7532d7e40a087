"""Dates and times as recorders and people write them in names."""

import re
from datetime import UTC, datetime, timedelta, timezone

_DATE = re.compile(r"(?<!\d)((?:19|20)\d\d)(?P<gap>[-_./]?)(\d\d)(?P=gap)(\d\d)")
# Straight after the date, any digits are its time. Further on, only what looks like a clock is.
_CLOCK_NEXT = re.compile(
    r"(?:[-_ T/,]{0,3}|,? (?:at|um|à|a las) )"
    r"(?P<hour>\d\d|(?<!\d)\d(?=[.:]\d\d(?:[.:]\d\d|\s?[ap]m)))(?P<mark>[-_.:h]?)(?P<minute>\d\d)"
    r"(?:[-_.:m]?(?P<second>\d\d)(?:\.\d{1,6})?)?(?!\d)",
    re.IGNORECASE,
)
_CLOCK_LATER = re.compile(
    r"(?<![\d.:])(?P<hour>\d\d?)(?P<mark>[:h]|(?=\.\d\d\.\d\d)\.|(?<=\d\d)(?=-\d\d-\d\d(?![-\d]))-)"
    r"(?P<minute>\d\d)(?:[-.:m](?P<second>\d\d))?(?!\d)"
)
_HALF_OF_DAY = re.compile(r"[-_\s]?([ap])\.?m(?![a-z])\.?", re.IGNORECASE)
_UTC = re.compile(r"(?:Z|[-_ (]{0,2}(?:UTC|GMT))(?![a-z])", re.IGNORECASE)
_OFFSET = re.compile(r"[_ ]?([-+])(0\d|1[0-4]|\d(?![\d:]))(?:([-_:]?)(00|30|45))?(?!\d)")


def local_time(time: datetime) -> datetime:
    """Recorders' clocks name no zone, so times that do are moved to this computer's."""
    return time.astimezone().replace(tzinfo=None) if time.tzinfo else time


def find_time(text: str) -> tuple[datetime, int] | None:
    """The last date in a name, and where it starts. Only year-first dates are beyond doubt."""
    for match in reversed(list(_DATE.finditer(text))):
        rest = text[match.end() :]
        clock = _CLOCK_NEXT.match(rest)
        if rest[:1].isdigit() and not clock:
            continue
        try:
            date = datetime(int(match[1]), int(match[3]), int(match[4]))
        except ValueError:
            continue
        # "2025-03-01_0007" counts files far more often than it tells of seven past midnight.
        if not clock or re.search(r"\D00\d\d$", clock[0]):
            clock = _CLOCK_LATER.search(rest)
        try:
            return local_time(_at(date, clock)) if clock else date, match.start()
        except (ValueError, OSError):
            return date, match.start()
    return None


def _at(date: datetime, clock: re.Match[str]) -> datetime:
    hour, rest = int(clock["hour"]), clock.string[clock.end() :]
    if (half := _HALF_OF_DAY.match(rest)) and 1 <= hour <= 12:
        hour, rest = hour % 12 + 12 * (half[1].lower() == "p"), rest[half.end() :]
    minute, second = int(clock["minute"]), int(clock["second"] or 0)
    return date.replace(hour=hour, minute=minute, second=second, tzinfo=_zone(rest, clock))


def _zone(rest: str, clock: re.Match[str]) -> timezone | None:
    utc = _UTC.match(rest)
    if offset := _OFFSET.match(rest, utc.end() if utc else 0):
        # In "143005-05" the last number counts files; in "T143005-0500" it is a zone.
        is_iso = clock[0][:1] == "T" and (offset[4] or clock["mark"] == ":")
        is_named = utc and utc[0].upper() != "Z"
        if offset[1] == "+" or offset[3] == ":" or is_iso or is_named:
            ahead = timedelta(hours=int(offset[2]), minutes=int(offset[4] or 0))
            return timezone(ahead if offset[1] == "+" else -ahead)
    return UTC if utc else None
