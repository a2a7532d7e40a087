"""TabPFN v2's weights: where they are, and the two ways of getting them there.

Nothing calls `download_weights` unless the user asks.
"""

import os
import shutil
import tempfile
from pathlib import Path
from typing import Any

from asd_core import extras
from asd_core.atomic import atomic_file
from asd_core.detectors import hub
from asd_core.errors import AsdError

REPOSITORY = "Prior-Labs/TabPFN-v2-clf"
FILE_NAME = "tabpfn-v2-classifier-finetuned-zk73skhh.ckpt"
"""The tabpfn package's default among v2's classifiers."""
PAGE = hub.page_of(REPOSITORY)
NOTICE = "Built with PriorLabs-TabPFN"
FOLDER_VARIABLE = "ASD_TABPFN_WEIGHTS"


def weights_path() -> Path:
    """Where the weights are looked for and put."""
    return hub.weights_folder(FOLDER_VARIABLE) / FILE_NAME


def missing_weights() -> str | None:
    """How to get the weights, unless they are here."""
    if weights_path().is_file():
        return None
    return (
        "TabPFN's weights are not on this computer. Get them on the Train page or with "
        "`asd weights --download`, or name a folder that holds them with "
        "`asd weights --folder FOLDER`. timbre-pa needs none."
    )


def download_weights() -> Path:
    """Fetches them from the Hugging Face hub, under the Prior Labs licence shown at PAGE."""
    extras.require("tabpfn")
    from huggingface_hub import hf_hub_download

    with tempfile.TemporaryDirectory() as folder:
        with hub.downloading(REPOSITORY, FILE_NAME):
            hf_hub_download(
                REPOSITORY, FILE_NAME, local_dir=folder, etag_timeout=hub.TIMEOUT_S, token=False
            )
        return use_weights_from(folder)


def use_weights_from(folder: str | os.PathLike[str]) -> Path:
    """Checks the weights in `folder`, and keeps a copy so that the folder may go."""
    extras.require("tabpfn")
    given = Path(folder).expanduser()
    source, target = given if os.path.isfile(given) else given / FILE_NAME, weights_path()  # noqa: PTH113
    if not os.path.isfile(source):  # noqa: PTH113
        raise AsdError(f"There is no {FILE_NAME} in {given}. Save it there from {PAGE}.")
    fit_classifier(source, [[0.0], [1.0], [2.0], [3.0]], [0, 0, 1, 1], n_estimators=1)
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise AsdError(f"{target.parent} could not be made: {error.strerror}.") from error
    with atomic_file(target) as copy, source.open("rb") as original:
        shutil.copyfileobj(original, copy)
    return target


def weights_digest() -> str:
    """Tells a model whether these are the weights that it was calibrated with."""
    if reason := missing_weights():
        raise AsdError(reason)
    return hub.file_digest(weights_path())


def fit_classifier(
    path: Path, rows: Any, labels: Any, *, float32: bool = True, **options: Any
) -> Any:
    """A TabPFNClassifier on the checkpoint at `path`. It must exist: tabpfn would fetch it."""
    os.environ["TABPFN_NO_BROWSER"] = "1"
    import torch
    from tabpfn import TabPFNClassifier
    from tabpfn.constants import ModelVersion

    classifier = TabPFNClassifier.create_default_for_version(
        ModelVersion.V2,
        model_path=path,
        fit_mode="fit_with_cache",
        # Left to choose, it takes 16 bits on some hardware, and scores then differ by computer.
        # So they do on a GPU, which draws other random embeddings from the same seed.
        device="cpu" if float32 else "auto",
        inference_precision=torch.float32 if float32 else "auto",
        kv_cache_precision="auto",
        # The rows are kept within v2's limit, and this stills its warning that a CPU is slow.
        ignore_pretraining_limits=True,
        **options,
    )
    try:
        classifier.get_inference_config()
    # A file that is no checkpoint fails in torch, zipfile, pickle or pydantic, as it happens.
    except Exception as error:
        raise AsdError(
            f"{path} is not a TabPFN v2 classifier, or is damaged. Get it again from {PAGE}."
        ) from error
    return classifier.fit(rows, labels)
