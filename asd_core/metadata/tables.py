"""Facts about clips from a user's table, with a row a file."""

import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from itertools import dropwhile
from typing import TYPE_CHECKING, Any

from asd_core.errors import AsdError
from asd_core.metadata.cells import CellError, Row, Table, is_blank, read_rows
from asd_core.metadata.columns import KNOWN, find_columns, in_hz, plain, qualifier
from asd_core.metadata.naming import SPLITS, path_parts, without_suffix
from asd_core.metadata.row_labels import UNKNOWN, RowLabels
from asd_core.metadata.speeds import rpm_in_cell
from asd_core.metadata.time_column import TimeColumn

if TYPE_CHECKING:
    import pandas as pd

_MOST_NAMED = 8
_MOST_TITLE_ROWS = 20

Key = tuple[str, ...]


def look_up(names: Sequence[str], table: "Table") -> list[dict[str, Any] | None]:
    """For each name, the fields of `ClipFacts` that its row fills in; None if it has no row."""
    reader = _RowReader(_rows(table))
    records = reader.records
    matches = match_rows(names, {line: record["file"] for line, record in records.items()})
    if names and not any(matches):
        listed = f" It lists {next(iter(records.values()))['file']!r}." if records else ""
        raise AsdError(
            f"No row of the table names any of the recordings, such as {names[0]!r}.{listed} "
            'Put each recording\'s name or path in the "file" column.'
        )
    found: list[dict[str, Any] | None] = []
    for name, lines in zip(names, matches, strict=True):
        facts = [reader.facts(line) for line in lines]
        if differing := [n for n, each in zip(lines, facts, strict=True) if each != facts[0]]:
            raise AsdError(
                f"Lines {lines[0]} and {differing[0]} of the table both fit {name}, and disagree. "
                "Remove one, or give the recordings with their folders."
            )
        found.append(facts[0] if facts else None)
    return found


def column_cells(table: "Table", column: str) -> list[str]:
    """Those that are filled in, under whichever heading the column has."""
    return [record[column] for record in _records(_rows(table)).values() if column in record]


def ignored_columns(table: "Table | None") -> str:
    """A sentence that names them, since one may be a known column under an unknown heading."""
    if table is None:
        return ""
    (_, header), *rows = _rows(table)
    filled = {place for _, cells in rows for place, cell in enumerate(cells) if cell}
    ignored = sorted(filled.intersection(range(len(header))) - set(find_columns(header).values()))
    names = [repr(header[place]) for place in ignored if plain(header[place])]
    if not names:
        return ""
    more = f" and {len(names) - _MOST_NAMED} more" if len(names) > _MOST_NAMED else ""
    return (
        f"Columns of the table that were not used: {', '.join(names[:_MOST_NAMED])}{more}. "
        f"To use one, head it {KNOWN}."
    )


def has_headings(start: bytes) -> bool:
    """Whether a file that starts so is such a table, in whatever encoding."""
    lines = start.decode("utf-8-sig", "replace").splitlines()
    return any(_is_header(re.split(r"[,;\t|]", line)) for line in lines[:_MOST_TITLE_ROWS])


def _rows(table: "Table") -> list[Row]:
    """From the headings on."""
    is_file = isinstance(table, str | os.PathLike | bytes)
    rows = read_rows(table, _is_header) if is_file else _frame_rows(table)  # type: ignore[arg-type]
    rows = list(dropwhile(lambda row: not _is_header(row[1]), rows))
    if not rows:
        raise AsdError(f'The table needs a row of headings with "file", and {KNOWN}.')
    return rows


def match_rows(names: Sequence[str], files: dict[int, str]) -> list[list[int]]:
    """The lines that fit each name best. One path must be the end of the other."""
    whole: dict[Key, list[int]] = defaultdict(list)
    ends: dict[Key, list[int]] = defaultdict(list)
    for line, file in files.items():
        key = _key(file)
        whole[key].append(line)
        for start in range(1, len(key)):
            ends[key[start:]].append(line)

    def fitting(name: str) -> list[int]:
        key = _key(name)
        for each in (key, (*key[:-1], without_suffix(key[-1]))):
            tails = (whole.get(each[start:]) for start in range(1, len(each)))
            if lines := whole.get(each) or ends.get(each) or next(filter(None, tails), None):
                # Letter case counts only where it tells two rows apart.
                last = path_parts(name)[-1:]
                return [n for n in lines if path_parts(files[n])[-1:] == last] or lines
        return []

    matches = [fitting(name) for name in names]
    taken: dict[int, str] = {}
    for name, lines in zip(names, matches, strict=True):
        if lines and path_parts(other := taken.setdefault(lines[0], name)) != path_parts(name):
            raise AsdError(
                f"Line {lines[0]} of the table, {files[lines[0]]!r}, fits both {other} and {name}. "
                "Write enough of its path to tell them apart."
            )
    return matches


def _key(name: str) -> Key:
    # Our own exports put an apostrophe before what a spreadsheet would run as a formula.
    return tuple(path_parts(re.sub(r"^'(?=[-=+@])", "", name).casefold())) or ("",)


def _is_header(cells: list[str]) -> bool:
    columns = find_columns(cells)
    return "file" in columns and len(columns) > 1


def _frame_rows(frame: "pd.DataFrame") -> list[Row]:
    """Numbered as the lines of the same table saved as CSV."""
    if frame.index.name is not None and frame.index.name not in frame.columns:
        frame = frame.reset_index()

    def text(cell: object) -> str:
        # One missing value turns a column of whole numbers into floats.
        return str(int(cell) if isinstance(cell, float) and cell.is_integer() else cell).strip()

    cells = frame.astype(object).where(frame.notna(), "").to_numpy().tolist()
    return [(n, list(map(text, row))) for n, row in enumerate([list(frame.columns), *cells], 1)]


def _records(rows: Sequence[Row]) -> dict[int, dict[str, str]]:
    """Each line's cells by column, without the blank ones."""
    header = rows[0][1]
    columns = find_columns(header)
    plains = [plain(heading) for heading in header]
    named = [place for column, place in columns.items() if column != "rpm"]
    if twice := [header[place] for place in named if plains.count(plains[place]) > 1]:
        raise AsdError(f"The table has two columns headed {twice[0]!r}. Remove or rename one.")
    records = {}
    for line, cells in rows[1:]:
        if any(cells[len(header) :]):
            raise AsdError(
                f"Line {line} of the table has more cells than there are headings. "
                "Put quotes around any value that holds the separator."
            )
        given = {column: cells[place] for column, place in columns.items() if place < len(cells)}
        record = {column: cell for column, cell in given.items() if not is_blank(cell)}
        if "file" in record:
            records[line] = record
    _unify_spellings(list(records.values()))
    return records


def _unify_spellings(records: Sequence[dict[str, str]]) -> None:
    """ "Pump 1" and "pump 1" are one machine, and groups 3 and 3.0 one group."""
    for column in ("machine", "unit", "domain", "condition", "group"):
        spellings = {"source": "source", "target": "target"}
        for record in records:
            if text := record.get(column):
                key = " ".join(unicodedata.normalize("NFKC", text).casefold().split())
                record[column] = spellings.setdefault(re.sub(r"\.0*$", "", key), text)


def _time_text(record: dict[str, str]) -> str:
    date, time = record.get("date", ""), record.get("time", "")
    is_hour_alone = re.fullmatch(r"\d\d?(:\d\d){1,2}([.,]\d+)?[a-z\s]*([-+][\d:]+)?", time, re.I)
    return f"{date} {time}".strip() if is_hour_alone else time or date


class _RowReader:
    def __init__(self, rows: Sequence[Row]) -> None:
        header = rows[0][1]
        self._cells, self.records = dict(rows), _records(rows)
        self._headings = {column: header[place] for column, place in find_columns(header).items()}
        records = self.records.values()
        self._labels = RowLabels(header, (r["condition"] for r in records if "condition" in r))
        units = (qualifier(self._headings.get(column, "")) for column in ("time", "date"))
        self._times = TimeColumn(map(_time_text, records), next(filter(None, units), ""))

    def facts(self, line: int) -> dict[str, Any]:
        try:
            return self._facts(self.records[line], self._cells[line])
        except CellError as error:
            text, cause = error.args
            raise AsdError(f"Line {line} of the table has {text!r}, {cause}.") from None

    def _facts(self, record: dict[str, str], cells: Sequence[str]) -> dict[str, Any]:
        label, domain = self._labels.read(cells, record.get("condition", ""))
        facts: dict[str, Any] = {"domain": domain} if domain else {}
        facts |= {c: record[c] for c in ("machine", "unit", "domain", "group") if c in record}
        if label:
            facts |= {"label": "", "marked_unknown": True} if label == UNKNOWN else {"label": label}
        if text := record.get("split"):
            if text.casefold() not in SPLITS:
                raise CellError(text, "which is no split. Write train, test or nothing")
            facts["split"] = SPLITS[text.casefold()]
        if text := record.get("rpm"):
            facts["rpm"] = rpm_in_cell(text, in_hz=in_hz(self._headings["rpm"]))
        if text := _time_text(record):
            facts["time"] = self._times.read(text)
        return facts
