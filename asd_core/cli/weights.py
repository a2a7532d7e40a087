"""asd weights"""

from pathlib import Path
from typing import Annotated

import typer

from asd_core import extras
from asd_core.detectors import weights
from asd_core.detectors.encoder import store
from asd_core.errors import AsdError


def command(
    download: Annotated[
        bool,
        typer.Option(
            "--download",
            help=f"Fetch them, accepting the licence on their page: for TabPFN, {weights.PAGE}.",
        ),
    ] = False,
    folder: Annotated[
        Path | None,
        typer.Option(help=f"Copy TabPFN's from a folder that holds {weights.FILE_NAME}."),
    ] = None,
    encoder: Annotated[
        str | None,
        typer.Option(
            help="An encoder instead of TabPFN: its name on the Hugging Face hub, a folder that "
            f"holds it, or `default` for {store.DEFAULT_MODEL}."
        ),
    ] = None,
    revision: Annotated[str, typer.Option(help="The encoder's commit, tag or branch.")] = "",
) -> None:
    """Get the weights that tabpfn-pa, tabpfn-id or encoder needs, or show where they are."""
    if download and folder:
        raise AsdError("Give --download or --folder, not both.")
    if encoder is not None:
        if folder:
            raise AsdError("--folder is for TabPFN. Give an encoder's folder as --encoder FOLDER.")
        _encoder(store.DEFAULT_MODEL if encoder == "default" else encoder, revision, download)
        return
    if revision:
        raise AsdError("--revision goes with --encoder.")
    if download:
        weights.download_weights()
    elif folder:
        weights.use_weights_from(folder)
    print(weights.missing_weights() or f"The weights are at {weights.weights_path()}.")
    if not weights.missing_weights():
        print(weights.NOTICE)


def _encoder(model: str, revision: str, download: bool) -> None:
    extras.require("encoder")
    found = store.download(model, revision) if download else store.locate(model, revision)
    store.remember(found)
    print(f"The encoder {found.name} is at {found.folder}.")
