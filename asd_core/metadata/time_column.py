"""A table's times, read as a column: one cell often shows how another is meant."""

import re
import time
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta

from asd_core.metadata.cells import CellError
from asd_core.metadata.times import local_time

_THREE_NUMBERS = re.compile(r"(?<![\d:./-])(\d\d?)([-/.]) ?(\d\d?)\2 ?(\d{4}|\d\d)(?!\d)")
_EXCEL_DAY_ZERO = datetime(1899, 12, 30)
_EARLIEST_EXCEL_YEAR = 2010
_MOST_YEARS_OLDER = 5
_DURATION = re.compile(r"m?s|secs?|seconds?|mins?|minutes?|h|hrs?|hours?|samples?", re.IGNORECASE)
_OFFSET = r"[-+]\d\d?(?::?\d\d)?"
# CST, IST, BST and AST are left out: each names zones that lie hours apart.
_ZONE_HOURS = {
    **{"UTC": 0, "GMT": 0, "Z": 0, "WET": 0, "WEST": 1, "CET": 1, "CEST": 2, "MEZ": 1, "MESZ": 2},
    **{"EET": 2, "EEST": 3, "MSK": 3, "SAST": 2, "SGT": 8, "HKT": 8, "JST": 9, "KST": 9},
    **{"AWST": 8, "ACST": 9.5, "ACDT": 10.5, "AEST": 10, "AEDT": 11, "NZST": 12, "NZDT": 13},
    **{"EST": -5, "EDT": -4, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7, "BRT": -3},
}
_EXAMPLE = "Write dates year first, as in 2025-03-31 14:30"


class TimeColumn:
    def __init__(self, texts: Iterable[str], qualifier: str = "") -> None:
        """`qualifier` is the heading's unit or zone."""
        self._orders = _orders([found for text in texts if (found := _THREE_NUMBERS.search(text))])
        self._unit = qualifier if _DURATION.fullmatch(qualifier) else ""
        is_zone = re.fullmatch(rf"(?:UTC|GMT) ?{_OFFSET}|[A-Z]{{1,3}}T", qualifier)
        self._zone = qualifier.upper() if is_zone or qualifier.upper() in _ZONE_HOURS else ""

    def read(self, text: str) -> datetime:
        """Local time. Raises CellError unless the cell holds one whole date, beyond doubt."""
        try:
            found = self._parse(text)
            if self._zone and not found.tzinfo:
                found = _parse_freely(f"{found} {self._zone}", text)
            return local_time(found)
        except (ValueError, OverflowError, OSError):
            raise CellError(text, f"which is no date. {_EXAMPLE}") from None

    def _parse(self, text: str) -> datetime:
        if re.fullmatch(r"1\d{9}([.,]\d+|\d{3})?", text):
            return datetime.fromtimestamp(int(text[:10]), UTC)
        if re.fullmatch(r"\d+([.,]\d+)?", text) and (self._unit or len(text) not in (8, 12, 14)):
            return self._excel_time(text)
        if re.fullmatch(r"\d{5}[.,]\d+", text):
            return self._excel_time(text)
        with suppress(ValueError):
            return datetime.fromisoformat(text)
        if not (found := _THREE_NUMBERS.search(text)):
            return _parse_freely(text, text)
        dates = {order: day for order in self._orders if (day := _date(found, order))}
        if len(set(dates.values())) > 1 or not self._orders:
            doubt = "the year could be first or last" if "ymd" in dates else None
            doubt = doubt or "day and month could be either way round"
            raise CellError(text, f"where {doubt}. {_EXAMPLE}")
        if not dates:
            raise ValueError(text)
        return _parse_freely(text.replace(found[0], str(dates.popitem()[1]), 1), text)

    def _excel_time(self, text: str) -> datetime:
        days = float(text.replace(",", "."))
        found = _EXCEL_DAY_ZERO + timedelta(seconds=round(86_400 * min(days, 10**6)))
        if self._unit or not _EARLIEST_EXCEL_YEAR <= found.year <= date.today().year + 1:
            under = f" under a heading in {self._unit}" if self._unit else ""
            raise CellError(
                text,
                f"which{under} is a count or a length of time, and no date. "
                f"{_EXAMPLE}, or rename the column",
            )
        return found


def _date(found: re.Match[str], order: str) -> date | None:
    parts = dict(zip(order, (found[1], found[3], found[4]), strict=True))
    if len(parts["y"]) == 1 or len(parts["d"]) == 4:
        return None
    try:
        year = int(parts["y"]) + (2000 if len(parts["y"]) == 2 else 0)
        return date(year, int(parts["m"]), int(parts["d"]))
    except ValueError:
        return None


def _orders(cells: list[re.Match[str]]) -> list[str]:
    """The orders of day, month and year under which every date in the column is one."""

    def fits(found: re.Match[str], order: str) -> bool:
        day = _date(found, order)
        if day is None or order != "ymd":
            return day is not None
        # Read year first, 31/03/25 is yet to come and 14/03/25 is long ago.
        last = _date(found, "dmy")
        return day <= date.today() and (not last or last.year - day.year <= _MOST_YEARS_OLDER)

    every = ("dmy", "mdy", "ymd")
    cells = [found for found in cells if any(_date(found, order) for order in every)]
    orders = [order for order in every if all(fits(found, order) for found in cells)]
    # Nobody writes the month first with dots.
    if "dmy" in orders and all(found[2] == "." for found in cells):
        return [order for order in orders if order != "mdy"]
    return orders


def _parse_freely(text: str, cell: str) -> datetime:
    from dateutil import parser

    def zone(name: str | None, offset: int | None) -> int | None:
        if offset is not None or name is None or name in time.tzname:
            return offset
        if name not in _ZONE_HOURS:
            raise CellError(
                cell, f"where {name} is not one certain time zone. Write its offset, as in +05:30"
            )
        return round(3600 * _ZONE_HOURS[name])

    # The parser would take UTC+2 as POSIX does, for two hours behind.
    text = re.sub(rf"\(?(?:UTC|GMT) ?({_OFFSET})\)?", r"\1", text, flags=re.IGNORECASE)
    # It fills a missing year, month or day from its default: two defaults show that.
    first, second = (
        parser.parse(text, default=default, tzinfos=zone)
        for default in (datetime(2000, 1, 1), datetime(2004, 3, 2))
    )
    if first != second:
        raise ValueError(text)
    return first
