"""TabPFN v2's weights: where they are, and the two ways of getting them there.

Nothing else touches the network, and nothing calls `download_weights` unless the user asks.
"""

import hashlib
import os
import shutil
import tempfile
from functools import lru_cache
from pathlib import Path
from typing import Any

from platformdirs import user_data_path

from asd_core import extras
from asd_core.atomic import atomic_file
from asd_core.errors import AsdError

REPOSITORY = "Prior-Labs/TabPFN-v2-clf"
FILE_NAME = "tabpfn-v2-classifier-finetuned-zk73skhh.ckpt"
"""The tabpfn package's default among v2's classifiers."""
PAGE = f"https://huggingface.co/{REPOSITORY}"
NOTICE = "Built with PriorLabs-TabPFN"
FOLDER_VARIABLE = "ASD_TABPFN_WEIGHTS"
_TIMEOUT_S = 15


def weights_path() -> Path:
    """Where the weights are looked for and put."""
    named = os.environ.get(FOLDER_VARIABLE)
    folder = Path(named).expanduser() if named else user_data_path("asd-workbench-weights", False)
    return folder / FILE_NAME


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
        try:
            hf_hub_download(
                REPOSITORY, FILE_NAME, local_dir=folder, etag_timeout=_TIMEOUT_S, token=False
            )
        # The client's errors, and those of its two transports, share no base.
        except Exception as error:
            raise AsdError(
                f"The weights could not be downloaded ({type(error).__name__}). Check the "
                f"connection, or save {FILE_NAME} from {PAGE} on another computer and name "
                "its folder."
            ) from error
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
    path = weights_path()
    return _digest(path, path.stat().st_mtime_ns)


@lru_cache(maxsize=4)
def _digest(path: Path, changed_ns: int) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def fit_classifier(path: Path, rows: Any, labels: Any, **options: Any) -> Any:
    """A TabPFNClassifier on the checkpoint at `path`. It must exist: tabpfn would fetch it."""
    os.environ["TABPFN_NO_BROWSER"] = "1"
    from tabpfn import TabPFNClassifier
    from tabpfn.constants import ModelVersion

    classifier = TabPFNClassifier.create_default_for_version(
        ModelVersion.V2,
        model_path=path,
        fit_mode="fit_with_cache",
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
