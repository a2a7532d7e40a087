"""asd weights"""

from pathlib import Path
from typing import Annotated

import typer

from asd_core.detectors import weights
from asd_core.errors import AsdError


def command(
    download: Annotated[
        bool,
        typer.Option(
            "--download", help=f"Fetch them from {weights.PAGE}, accepting the licence shown there."
        ),
    ] = False,
    folder: Annotated[
        Path | None, typer.Option(help=f"Copy them from a folder that holds {weights.FILE_NAME}.")
    ] = None,
) -> None:
    """Get the TabPFN weights that tabpfn-pa and tabpfn-id need, or show where they are."""
    if download and folder:
        raise AsdError("Give --download or --folder, not both.")
    if download:
        weights.download_weights()
    elif folder:
        weights.use_weights_from(folder)
    print(weights.missing_weights() or f"The weights are at {weights.weights_path()}.")
    if not weights.missing_weights():
        print(weights.NOTICE)
