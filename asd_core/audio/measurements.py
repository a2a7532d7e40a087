"""Signals that a data acquisition system saved as a text table or a MAT file.

They count as sound only if they state their rate, or have a column of times that gives it.
"""

import re
import zlib
from dataclasses import dataclass
from typing import IO

import numpy as np

from asd_core import limits
from asd_core.arrays import Array
from asd_core.audio.sound import Audio
from asd_core.errors import UnusableAudioError

_HEAD_BYTES = 2**15
_SURE_ROWS = 32
_NUMBER = r"[-+]?(?:\d+[.,]?\d*|[.,]\d+)(?:e[-+]?\d+)?"
_RATE = r"fs|sr|sampl(?:e|ing)[_ ]?(?:rate|freq(?:uency)?)"
_STATED_RATE = re.compile(
    rf"(?<![a-z])(?:{_RATE})(?![a-z])\W*?(?:(k?)hz)?\W+(\d+(?:[.,]\d+)?) ?(k?)",
    re.IGNORECASE,
)
_TIME = re.compile(r"(?:t|time|timestamp|zeit|seconds|x_value)(?![a-z])", re.IGNORECASE)
_TIME_UNITS = {r"(?<![a-z])ms(?![a-z])": 1e-3, r"(?<![a-z])[uµμ]s(?![a-z])": 1e-6}
_MAT_ERRORS = (ValueError, TypeError, OSError, LookupError, NotImplementedError, zlib.error)


@dataclass(frozen=True)
class _Layout:
    skipped_lines: int
    separator: str
    decimal: str
    stated_rate: float | None
    time_column: int | None
    time_unit_s: float


def is_signal(stream: IO[bytes]) -> bool:
    head = _head(stream)
    return _is_mat_signal(stream) if head.startswith(b"MATLAB") else _layout(head) is not None


def read_signal(stream: IO[bytes]) -> Audio | None:
    """(channels, samples) in the file's own units, or None if it is no such file."""
    head = _head(stream)
    layout = _layout(head)
    if not layout and not head.startswith(b"MATLAB"):
        return None
    if stream.seek(0, 2) > limits.MOST_BYTES_IN_MEMORY:
        raise UnusableAudioError(
            f"It is over {limits.MOST_BYTES_IN_MEMORY // limits.GIB} GiB, which is past the limit "
            "for a table or a MAT file. Export it as WAV."
        )
    stream.seek(0)
    columns, rate, times = _from_text(stream, layout) if layout else _from_mat(stream)
    channels = [column for column in columns if not _counts_up(column)]
    if times is not None and len(times) > 1:
        rate = _rate_of(times, rate)
    if not channels or not rate or not 1 <= rate < np.inf:
        raise UnusableAudioError(
            "It holds no signal with a sample rate. Save the rate beside the samples as fs, or "
            "export it as WAV."
        )
    with np.errstate(over="ignore"):
        return Audio(np.array(channels, np.float32), round(rate))


def _head(stream: IO[bytes]) -> bytes:
    stream.seek(0)
    return stream.read(_HEAD_BYTES)


def _counts_up(column: Array) -> bool:
    return len(column) > 1 and bool((np.diff(column) >= 0).all()) and column[-1] > column[0]


def _rate_of(times: Array, stated: float | None) -> float:
    step = (times[-1] - times[0]) / (len(times) - 1)
    # Times are rounded as they are written, so they are held to the line and not to each other.
    astray = np.abs(times - times[0] - step * np.arange(len(times))).max()
    if not (step > 0 and astray <= max(1.5 * step, 1e-4)):
        raise UnusableAudioError(
            "Its times are not evenly spaced, so samples are missing. Export one unbroken stretch."
        )
    return stated if stated and abs(stated * step - 1) < 0.01 else float(1 / step)


def _layout(head: bytes) -> _Layout | None:
    if b"\0" in head:
        return None
    lines = [line.decode("utf-8-sig", "replace") for line in head.splitlines()[:-1]]
    for separator in ("\t", ";", ",", r"\s+"):
        rows = [re.split(separator, line.replace('"', "").strip(" \t;,")) for line in lines]
        start = len(rows)
        while start and _is_numbers(rows[start - 1]) and len(rows[start - 1]) == len(rows[-1]):
            start -= 1
        if len(rows) - start >= _SURE_ROWS and (found := _timed(lines, rows, start, separator)):
            return found
    return None


def _is_numbers(cells: list[str]) -> bool:
    return all(re.fullmatch(_NUMBER, cell.strip(), re.IGNORECASE) for cell in cells)


def _stated_rate(preamble: str) -> float | None:
    if not (stated := _STATED_RATE.search(preamble)):
        return None
    number = float(stated[2].replace(",", "."))
    # "25,600 Hz" and "25.6 kHz" come to the same.
    is_thousands = re.fullmatch(r"\d{1,3}[.,]\d{3}", stated[2])
    return number * 1000 if stated[1] or stated[3] or is_thousands else number


def _timed(lines: list[str], rows: list[list[str]], start: int, separator: str) -> _Layout | None:
    values = np.array([[float(c.replace(",", ".")) for c in row] for row in rows[start:]]).T
    rate = _stated_rate("\n".join(lines[:start]))
    above = (row for row in reversed(rows[:start]) if any(row))
    headings = next(above, [])[: len(values)]
    place = next((n for n, each in enumerate(headings) if _TIME.match(each.strip("# "))), None)
    named = headings[place] if place is not None else ""
    unit_s = next((s for unit, s in _TIME_UNITS.items() if re.search(unit, named)), 1.0)
    if place is None and not any(headings):
        place = 0
    if place is not None:
        span_s = (values[place, -1] - values[place, 0]) * unit_s
        is_fast = span_s * limits.LOWEST_RATE <= values.shape[1]
        place = place if len(values) > 1 and _counts_up(values[place]) and is_fast else None
    if place is None and (not rate or rate < limits.LOWEST_RATE or named):
        return None
    decimal = "," if separator != "," and "," in "".join(lines[start:]) else "."
    return _Layout(start, separator, decimal, rate, place, unit_s)


def _from_text(
    stream: IO[bytes], layout: _Layout
) -> tuple[list[Array], float | None, Array | None]:
    import pandas as pd

    try:
        table = pd.read_csv(
            stream,
            sep=layout.separator,
            decimal=layout.decimal,
            skiprows=layout.skipped_lines,
            header=None,
            dtype=float,
            encoding_errors="replace",
        )
    except ValueError as error:
        raise UnusableAudioError(
            "Among its samples is a line that is not a row of numbers. Export one unbroken stretch."
        ) from error
    table = table.dropna(axis="columns", how="all").dropna(how="all")
    # A logger that is stopped leaves its last line unfinished.
    table = table.iloc[:-1] if table.iloc[-1].isna().any() else table
    columns = list(table.to_numpy().T)
    times = None if layout.time_column is None else columns.pop(layout.time_column)
    return columns, layout.stated_rate, None if times is None else times * layout.time_unit_s


def _is_mat_signal(stream: IO[bytes]) -> bool:
    from scipy.io.matlab import MatReadError, whosmat

    try:
        stream.seek(0)
        shapes = {name: shape for name, shape, _ in whosmat(stream)}
    except (*_MAT_ERRORS, MatReadError):
        return False
    is_timed = any(re.fullmatch(_RATE, name, re.I) or _TIME.fullmatch(name) for name in shapes)
    shortest = limits.SHORTEST_CLIP_S * limits.LOWEST_RATE
    return is_timed and any(max(shape, default=0) >= shortest for shape in shapes.values())


def _from_mat(stream: IO[bytes]) -> tuple[list[Array], float | None, Array | None]:
    from scipy.io.matlab import MatReadError, loadmat, whosmat

    try:
        if 8 * sum(np.prod(shape, dtype=float) for _, shape, _ in whosmat(stream)) > (
            2 * limits.MOST_BYTES_IN_MEMORY
        ):
            raise UnusableAudioError("Its samples are past the limit. Export it as WAV.")
        stream.seek(0)
        saved = loadmat(stream)
    except (*_MAT_ERRORS, MatReadError) as error:
        raise UnusableAudioError(
            "The MAT file is damaged, or of version 7.3. Save it with -v7, or export it as WAV."
        ) from error
    arrays = {
        name: each if each.shape[0] < each.shape[1] else each.T
        for name, each in saved.items()
        if isinstance(each, np.ndarray) and each.dtype.kind in "fiu" and each.ndim == 2
    }
    rates = (a for name, a in arrays.items() if re.fullmatch(_RATE, name, re.I) and a.size == 1)
    rate = next((float(each.item()) for each in rates), None)
    length = max((each.shape[1] for each in arrays.values() if each.size), default=0)
    longest = {name: each for name, each in arrays.items() if each.size and each.shape[1] == length}
    times = next((each[0] for name, each in longest.items() if _TIME.fullmatch(name)), None)
    columns = [row.astype(float) for each in longest.values() for row in each]
    return columns, rate, None if rate else times
