"""asd filter"""

from pathlib import Path
from typing import Annotated

import typer


def command(
    model: Annotated[Path, typer.Argument(help="A model file.")],
    clip: Annotated[Path, typer.Argument(help="One recording, of any length.")],
    out: Annotated[Path, typer.Option(metavar="WAV", help="The WAV file to write.")],
    removed: Annotated[
        bool, typer.Option("--removed", help="Write what the filter takes out instead.")
    ] = False,
) -> None:
    """Write a recording with the noise turned down, at its true level."""
    from asd_core.api import load_model
    from asd_core.audio.sources import one_source
    from asd_core.cli.output import SOME_UNUSABLE, progress_bar, remark
    from asd_core.destinations import FILTERED, check_destination
    from asd_core.errors import UnusableAudioError
    from asd_core.explain.listening import Filtering

    check_destination(out, FILTERED, [model, clip])
    loaded = load_model(model)
    try:
        filtering = Filtering(loaded, one_source(clip))
        with progress_bar() as progress:
            filtering.write(out, removed=removed, progress=progress)
    except UnusableAudioError as error:
        remark(f"asd: {clip}: {error}")
        raise typer.Exit(SOME_UNUSABLE) from error
    if filtering.remark:
        remark(filtering.remark)
