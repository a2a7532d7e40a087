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
    from asd_core.errors import AsdError, UnusableAudioError
    from asd_core.explain.listening import Filtering

    for given in (model, clip):
        if out.exists() and given.exists() and out.samefile(given):
            raise AsdError(f"--out would overwrite {given}. Give another name.")
    if out.suffix.lower() != ".wav":
        raise AsdError(
            f"The filtered sound is written as WAV. Give a name that ends in .wav, not {out.name}."
        )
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
