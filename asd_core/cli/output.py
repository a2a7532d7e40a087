"""Results go to standard output or a file; progress and remarks go to standard error."""

import sys
from collections.abc import Iterator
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
        from asd_core.audio.sources import refuse_to_overwrite_recording

        refuse_to_overwrite_recording(out, "results.csv")
        write_atomically(out, csv_bytes(table))
