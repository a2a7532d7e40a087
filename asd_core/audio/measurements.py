"""Signals that a data acquisition system saved as a text table or a MAT file.

They count as sound only if they state their rate, or have a column of times that gives it.
"""

import io
import re
import zlib
from collections import Counter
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
_TIME = re.compile(r"(?<![a-z])(?:t|time|timestamp|zeit|seconds|x_value)(?![a-z])", re.IGNORECASE)
_TIME_UNITS = {r"(?<![a-z])ms(?![a-z])": 1e-3, r"(?<![a-z])[uµμ]s(?![a-z])": 1e-6}
_MAT_ERRORS = (ValueError, TypeError, OSError, LookupError, NotImplementedError, zlib.error)


@dataclass(frozen=True)
class _Layout:
    skipped_lines: int
    separator: str
    decimal: str
    columns: tuple[int, ...]
    """Those that hold numbers."""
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
    lines = [
        line.decode("utf-8-sig", "replace").replace("−", "-") for line in head.splitlines()[:-1]
    ]
    for separator in ("\t", ";", ",", r"\s+"):
        cells = (re.split(separator, line.replace('"', "").strip(" ")) for line in lines)
        rows = {n: [c.strip() for c in row] for n, row in enumerate(cells) if "".join(row).strip()}
        shapes = {n: _places_of_numbers(row) for n, row in rows.items()}
        usual, count = next(iter(Counter(filter(None, shapes.values())).most_common(1)), ((), 0))
        if count < _SURE_ROWS:
            continue
        start = _first_sample_line(rows, shapes, usual)
        above = [n for n in rows if n < start]
        # Under "x,y", a line such as "12,34" is two numbers.
        if separator != "," and above and len(rows[start]) == 1 and "," in lines[above[-1]]:
            continue
        cells_below = [rows[n] for n in rows if n >= start and shapes[n] == usual]
        values = [[float(row[place].replace(",", ".")) for row in cells_below] for place in usual]
        headings = [
            " ".join(rows[n][place] for n in above[-2:] if len(rows[n]) > usual[-1])
            for place in usual
        ]
        rate = _stated_rate("\n".join(lines[:start]))
        place, unit_s = _time_column(np.array(values), headings, rate)
        if place is not None or (rate or 0) >= limits.LOWEST_RATE:
            has_commas = any("," in row[place] for row in cells_below for place in usual)
            return _Layout(start, separator, "," if has_commas else ".", usual, rate, place, unit_s)
    return None


def _first_sample_line(
    rows: dict[int, list[str]], shapes: dict[int, tuple[int, ...]], usual: tuple[int, ...]
) -> int:
    """The one under the headings, so that a spoiled first row is refused rather than skipped."""
    lines = list(rows)
    is_usual = "".join("y" if shapes[n] == usual else "n" for n in lines)
    first = is_usual.find("yyyy") if "yyyy" in is_usual else is_usual.find("y")
    for above in reversed(range(first)):
        row = rows[lines[above]]
        if len(row) != len(rows[lines[first]]) or _STATED_RATE.search(" ".join(row)):
            break
        if not shapes[lines[above]]:
            return lines[above + 1]
    return lines[first]


def _places_of_numbers(cells: list[str]) -> tuple[int, ...]:
    return tuple(n for n, cell in enumerate(cells) if re.fullmatch(_NUMBER, cell, re.IGNORECASE))


def _stated_rate(preamble: str) -> float | None:
    if not (stated := _STATED_RATE.search(preamble)):
        return None
    number = float(stated[2].replace(",", "."))
    # "25,600 Hz" and "25.6 kHz" come to the same.
    is_thousands = re.fullmatch(r"\d{1,3}[.,]\d{3}", stated[2])
    return number * 1000 if stated[1] or stated[3] or is_thousands else number


def _time_column(
    values: Array, headings: list[str], rate: float | None
) -> tuple[int | None, float]:
    """Its place and its unit in seconds, if it steps as fast as sound is sampled."""
    named = (n for n, heading in enumerate(headings) if _TIME.search(heading))
    place = next(named, None if rate or any(headings) else 0)
    if place is None or len(values) < 2 or not _counts_up(values[place]):
        return None, 1
    unit_s = next((s for unit, s in _TIME_UNITS.items() if re.search(unit, headings[place])), 1)
    is_fast = np.ptp(values[place]) * unit_s * limits.LOWEST_RATE <= values.shape[1]
    return (place, unit_s) if is_fast else (None, 1)


def _from_text(
    stream: IO[bytes], layout: _Layout
) -> tuple[list[Array], float | None, Array | None]:
    import pandas as pd

    try:
        table = pd.read_csv(
            io.BytesIO(stream.read().replace("−".encode(), b"-")),
            sep=layout.separator,
            decimal=layout.decimal,
            skiprows=layout.skipped_lines,
            header=None,
            usecols=list(layout.columns),
            skipinitialspace=True,
            dtype=float,
            encoding_errors="replace",
        )
    except ValueError as error:
        raise UnusableAudioError(
            f"Among its samples is a line that is not a row of numbers ({error}). Correct it."
        ) from error
    table = table.dropna(how="all")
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
