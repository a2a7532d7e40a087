"""Options and arguments that several commands take."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from asd_core.errors import AsdError

if TYPE_CHECKING:
    from asd_core.audio.sources import Source

Jobs = Annotated[int | None, typer.Option(min=1, help="Cores to use.  [default: all]")]
Cluster = Annotated[
    str | None,
    typer.Option(metavar="ADDRESS", help="Run on the Dask cluster whose scheduler is here."),
]


def find_recordings(paths: Sequence[str | Path]) -> list["Source"]:
    from asd_core.audio.sources import NOTHING_FOUND, find_sources

    if not (sources := find_sources(paths)):
        raise AsdError(NOTHING_FOUND)
    return sources


def parse_stretch(text: str) -> tuple[float, float]:
    try:
        start, end = map(float, text.split("-"))
    except ValueError:
        start = end = math.nan
    if not start < end < 1e9:
        raise AsdError(f"--exclude takes seconds from start to end, such as 2.5-4, not {text!r}.")
    return start, end
