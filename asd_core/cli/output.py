"""Results go to standard output or a file; progress and remarks go to standard error."""

import io
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from asd_core.atomic import write_atomically
from asd_core.figures.spreadsheet import csv_bytes
from asd_core.progress import Progress, silent

if TYPE_CHECKING:
    import pandas as pd

SOME_UNUSABLE = 1
VERDICT_MET = 3
_OUR_HEADINGS = re.compile(rb"(?=.*\bfile[,;]).*[,;](threshold|boominess)\b")


@contextmanager
def progress_bar() -> Iterator[Progress]:
    if not sys.stderr.isatty():
        yield silent
        return
    import rich.console
    import rich.progress

    columns = (
        rich.progress.TextColumn("{task.description}", markup=False),
        rich.progress.BarColumn(),
        rich.progress.TaskProgressColumn(),
        rich.progress.TimeElapsedColumn(),
    )
    console = rich.console.Console(stderr=True)
    with rich.progress.Progress(
        *columns, console=console, transient=True, redirect_stdout=False
    ) as bar:
        task = bar.add_task("Starting", total=1)
        yield lambda share, message: bar.update(task, completed=share, description=message)


def remark(text: str) -> None:
    print(text, file=sys.stderr)


def write_table(table: "pd.DataFrame", out: Path | None) -> None:
    """CSV, to `out` or standard output."""
    if out is None:
        sys.stdout.buffer.write(csv_bytes(table))
        sys.stdout.flush()
    else:
        check_table_destination(out)
        write_atomically(out, csv_bytes(table))


def check_table_destination(out: Path, inputs: Iterable[object] = ()) -> None:
    from asd_core.destinations import Kind, check_destination

    check_destination(out, Kind("a table of results", "results.csv", _is_results), inputs)


def _is_results(path: Path, head: bytes) -> bool:
    """One of our own, or a CSV file that is neither somebody's labels nor a DAQ's signal."""
    from asd_core.audio.measurements import is_signal
    from asd_core.destinations import is_text
    from asd_core.metadata.tables import has_headings

    if _OUR_HEADINGS.match(head):
        return True
    is_csv = path.suffix.lower() == ".csv" and is_text(head)
    return is_csv and not has_headings(head) and not is_signal(io.BytesIO(head))
