"""Options and arguments that several commands take."""

from typing import Annotated

import typer

from asd_core.clock import read_time
from asd_core.errors import AsdError

Jobs = Annotated[int | None, typer.Option(min=1, help="Cores to use.  [default: all]")]
Cluster = Annotated[
    str | None,
    typer.Option(metavar="ADDRESS", help="Run on the Dask cluster whose scheduler is here."),
]


def parse_stretch(text: str) -> tuple[float, float]:
    times = [read_time(each) for each in text.split("-")] if "-" in text else []
    if len(times) != 2 or times[0] >= times[1]:
        raise AsdError(f"--exclude takes a start and an end, as 2.5-4 or 1:40-2:00, not {text!r}.")
    return times[0], times[1]
