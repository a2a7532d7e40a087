"""asd timbre"""

from pathlib import Path
from typing import Annotated

import typer

from asd_core.cli.output import SOME_UNUSABLE, progress_bar, remark, write_table


def command(
    paths: Annotated[list[Path], typer.Argument(help="Sound files, or folders or zips of them.")],
    out: Annotated[Path | None, typer.Option(help="Write the CSV here, not to the screen.")] = None,
    tfs: Annotated[
        bool, typer.Option("--tfs", help="Add the means of all frames and of the selected ones.")
    ] = False,
    healthy: Annotated[
        list[Path] | None,
        typer.Option(help="As --tfs, with the selection learned from these healthy recordings."),
    ] = None,
) -> None:
    """Measure each recording's boominess, brightness, depth, roughness and more."""
    from asd_core.explain.timbre_table import timbre

    with progress_bar() as progress:
        table = timbre(paths, tfs=tfs, healthy=healthy or None, progress=progress)
    write_table(table.round(3), out)
    unusable = table[table["boominess"].isna()]
    for name, problem in zip(unusable["file"], unusable["problem"], strict=True):
        remark(f"{name}: {problem}")
    if not unusable.empty:
        raise typer.Exit(SOME_UNUSABLE)
