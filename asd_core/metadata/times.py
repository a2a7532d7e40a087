"""Dates and times as people write them, in file names and in tables."""

import re
from collections.abc import Iterable
from datetime import UTC, datetime, timedelta

_IN_NAME = re.compile(
    r"(?<!\d)((?:19|20)\d\d)(?P<gap>[-_./]?)(\d\d)(?P=gap)(\d\d)"
    r"(?:(?:[-_ T/]{0,3}| at )(\d\d)[-_.:h]?(\d\d)(?:[-_.:m]?(\d\d))?(?P<utc>Z(?![a-z]))?)?(?!\d)",
    re.IGNORECASE,
)
_YEAR_LAST = re.compile(r"(?<![\d:./-])(\d\d?)([-/.]) ?(\d\d?)\2 ?(\d{4}|\d\d)(?!\d)")
_EXCEL_DAY_ZERO = datetime(1899, 12, 30)


class AmbiguousDateError(ValueError):
    """Day and month could be either way round."""


def local_time(time: datetime) -> datetime:
    """Recorders' clocks name no zone, so times that do are moved to this computer's."""
    return time.astimezone().replace(tzinfo=None) if time.tzinfo else time


def find_time(text: str) -> tuple[datetime, int] | None:
    """The last date in a name, and where it starts. Only year-first dates are beyond doubt."""
    for match in reversed(list(_IN_NAME.finditer(text))):
        year, month, day, hour, minute, second = (int(match[i] or 0) for i in (1, 3, 4, 5, 6, 7))
        try:
            date = datetime(year, month, day)
        except ValueError:
            continue
        # "2025-03-01_0007" counts files far more often than it tells of seven past midnight.
        if re.search(r"\D00\d\d$", match[0]):
            return date, match.start()
        try:
            zone = UTC if match["utc"] else None
            time = local_time(date.replace(hour=hour, minute=minute, second=second, tzinfo=zone))
        except (ValueError, OSError):
            time = date
        return time, match.start()
    return None


def day_comes_first(texts: Iterable[str]) -> bool | None:
    """How a column writes dates such as 01/02/2024, or None if its values do not settle it."""
    matches = [match for text in texts if (match := _YEAR_LAST.search(text))]
    day_first = any(int(match[1]) > 12 for match in matches)
    month_first = any(int(match[3]) > 12 for match in matches)
    if day_first != month_first:
        return day_first
    # Nobody writes the month first with dots.
    return True if not day_first and all(match[2] == "." for match in matches) else None


def parse_time(text: str, day_first: bool | None) -> datetime:
    """A table's cell. Raises ValueError unless it holds one whole date."""
    try:
        return local_time(_parse(text, day_first))
    except (OverflowError, OSError) as error:
        raise ValueError(text) from error


def _parse(text: str, day_first: bool | None) -> datetime:
    if re.fullmatch(r"[3-6]\d{4}([.,]\d+)?", text):
        return _EXCEL_DAY_ZERO + timedelta(seconds=round(86_400 * float(text.replace(",", "."))))
    if re.fullmatch(r"1\d{9}(\.\d+|\d{3})?", text):
        return datetime.fromtimestamp(int(text[:10]), UTC)
    try:
        return datetime.fromisoformat(text)
    except ValueError:
        return _parse_freely(text, day_first)


def _parse_freely(text: str, day_first: bool | None) -> datetime:
    from dateutil import parser

    if match := _YEAR_LAST.search(text):
        if day_first is None and int(match[1]) != int(match[3]):
            raise AmbiguousDateError(text)
        day, month = (match[1], match[3]) if day_first else (match[3], match[1])
        year = match[4] if len(match[4]) == 4 else f"20{match[4]}"
        text = f"{text[: match.start()]}{year}-{month:0>2}-{day:0>2}{text[match.end() :]}"
    elif text.isdigit() and len(text) not in (12, 14):
        raise ValueError(text)

    def zone(name: str | None, offset: int | None) -> int | None:
        """A zone's bare name, such as CET, counts as local time."""
        return offset

    # The parser fills a missing year, month or day from its default: two defaults show that.
    first, second = (
        parser.parse(text, default=default, tzinfos=zone)
        for default in (datetime(2000, 1, 1), datetime(2004, 3, 2))
    )
    if first != second:
        raise ValueError(text)
    return first
