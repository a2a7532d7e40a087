"""A CSV file's rows of text, however a spreadsheet saved it."""

import csv
import io
import os
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

from asd_core.errors import AsdError

if TYPE_CHECKING:
    import pandas as pd

Table: TypeAlias = "pd.DataFrame | str | os.PathLike[str] | bytes"

MOST_TABLE_BYTES = 64 * 2**20
_SEPARATORS = ",;\t|"
_BLANKS = {"", "-", "–", "—", "?", "na", "n/a", "#n/a", "nan", "nat", "null", "none"}
_YES, _NO = ("true", "yes", "y", "x"), ("false", "no", "n")

Row = tuple[int, list[str]]
"""A line's number, from 1, and its cells."""


class CellError(Exception):
    """A cell's text, and why it cannot be taken."""


def read_rows(
    table: str | os.PathLike[str] | bytes, is_telling: Callable[[list[str]], bool]
) -> list[Row]:
    """The rows that are not blank, split by the separator under which one `is_telling`.

    Empty if there is no such separator.
    """
    text = _text(table)
    for separator in _SEPARATORS:
        lines = io.StringIO(text, newline=None)
        reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
        rows: list[Row] = []
        line, unclosed = 1, 0
        try:
            for raw in reader:
                cells = [cell.strip().strip("\u200b\ufeff") for cell in raw]
                if any(cells):
                    rows.append((line, cells))
                line = reader.line_num + 1
        except csv.Error:
            unclosed = line
        if any(is_telling(cells) for _, cells in rows):
            # A quote that is never closed swallows every row after it.
            if unclosed or (text.count('"') % 2 and "\n" in rows[-1][1][-1]):
                raise AsdError(
                    f"Line {unclosed or rows[-1][0]} of the table opens a quote that is never "
                    "closed. Remove it."
                )
            return rows
    return []


def is_blank(cell: str) -> bool:
    return cell.casefold() in _BLANKS


def yes_or_no(cell: str) -> bool | None:
    """None if it is neither. One blank cell makes pandas write a column of flags as 1.0 and 0.0."""
    if cell.casefold() in (*_YES, *_NO):
        return cell.casefold() in _YES
    try:
        return {0.0: False, 1.0: True}.get(float(cell.replace(",", ".")))
    except ValueError:
        return None


def _text(table: str | os.PathLike[str] | bytes) -> str:
    if not isinstance(table, bytes):
        try:
            with Path(table).open("rb") as file:
                table = file.read(MOST_TABLE_BYTES + 1)
        except OSError as error:
            raise AsdError(f"The table {table!s} could not be read: {error.strerror}.") from error
    if len(table) > MOST_TABLE_BYTES:
        raise AsdError(f"The table is over {MOST_TABLE_BYTES // 2**20} MiB. Split it.")
    try:
        return table.decode("utf-8-sig")
    except UnicodeError as error:
        raise AsdError(
            'The table is a workbook, or text that is not UTF-8. Save it as "CSV UTF-8".'
        ) from error
