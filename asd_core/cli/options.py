"""Options and arguments that several commands take."""

import math
from typing import Annotated

import typer

from asd_core.errors import AsdError

Jobs = Annotated[int | None, typer.Option(min=1, help="Cores to use.  [default: all]")]
Cluster = Annotated[
    str | None,
    typer.Option(metavar="ADDRESS", help="Run on the Dask cluster whose scheduler is here."),
]


def parse_stretch(text: str) -> tuple[float, float]:
    try:
        start, end = map(float, text.split("-"))
    except ValueError:
        start = end = math.nan
    if not start < end < 1e9:
        raise AsdError(f"--exclude takes seconds from start to end, such as 2.5-4, not {text!r}.")
    return start, end
