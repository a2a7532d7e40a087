"""Where an encoder's files are: in the Hugging Face cache, or in a folder that the user named.

Only `download` touches the network, and nothing calls it unless the user asks.
"""

import hashlib
import json
import os
import shlex
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from asd_core import extras
from asd_core.atomic import write_atomically
from asd_core.detectors import hub
from asd_core.errors import AsdError

DEFAULT_MODEL = "MIT/ast-finetuned-audioset-10-10-0.4593"
FOLDER_VARIABLE = "ASD_ENCODER_LIST"
FILES = "config.json, preprocessor_config.json and model.safetensors"
_FRONT_ENDS = ("preprocessor_config.json", "processor_config.json")
_WEIGHTS = ("model.safetensors", "pytorch_model.bin")
"""Preferred first. PyTorch reads the second for its tensors alone."""


@dataclass(frozen=True)
class Checkpoint:
    folder: Path
    name: str
    """The hub's name for it, or its folder's own name: never a path."""
    revision: str = ""
    """The hub's commit."""

    @property
    def weights(self) -> list[Path]:
        """Empty unless all of them are there."""
        for name in _WEIGHTS:
            files = [self.folder / name]
            with suppress(OSError, ValueError, LookupError):
                index = json.loads((self.folder / f"{name}.index.json").read_bytes())
                files = [self.folder / shard for shard in sorted({*index["weight_map"].values()})]
            if all(map(os.path.isfile, files)):
                return files
        return []

    @property
    def is_whole(self) -> bool:
        config, *front_ends = map(os.path.isfile, self._descriptions)
        return config and any(front_ends) and bool(self.weights)

    @property
    def digest(self) -> str:
        """Of all that the embeddings depend on."""
        files = filter(os.path.isfile, [*self._descriptions, *self.weights])
        return hashlib.sha256("".join(map(hub.file_digest, files)).encode()).hexdigest()

    @property
    def _descriptions(self) -> list[Path]:
        return [self.folder / name for name in ("config.json", *_FRONT_ENDS)]


def locate(model: str, revision: str = "") -> Checkpoint:
    """The encoder that a user means by a folder or a name."""
    folder = Path(os.path.expanduser(model)).absolute()  # noqa: PTH111
    if os.path.isfile(folder / "config.json"):  # noqa: PTH113
        candidates = [Checkpoint(folder, folder.name)]
    else:
        candidates = [*_cached(model, revision), *(c for c in _listed() if c.name == model)]
    for found in candidates:
        if found.is_whole:
            return found
    if not is_hub_name(model):
        raise AsdError(
            f"{model!r} is neither a folder that holds {FILES}, nor a name on the Hugging Face "
            "hub, such as openai/whisper-tiny."
        )
    raise AsdError(
        f"The encoder {model} is not on this computer. {_how_to_get(model, revision)} Or give a "
        "folder that holds it as the setting model."
    )


def locate_same(name: str, revision: str, digest: str) -> Checkpoint:
    """The very encoder that a model was trained with, wherever it is kept now."""
    listed = sorted(_listed(), key=lambda each: each.name != name)
    for found in (*_cached(name, revision), *listed):
        if found.is_whole and found.digest == digest:
            return found
    by_name = f"{_how_to_get(name, revision)} Or name" if revision else "Name"
    raise AsdError(
        f"This model needs the encoder {name}, with the weights that it was trained with, and "
        f"they are not on this computer. {by_name} a folder that holds them with "
        "`asd weights --encoder FOLDER`."
    )


def remember(checkpoint: Checkpoint) -> None:
    """Lists a folder, since a model file holds no path to find it by."""
    if checkpoint.revision or checkpoint in _listed():
        return
    path = os.fsencode(checkpoint.folder)
    try:
        _list_folder().mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise AsdError(f"{_list_folder()} could not be made: {error.strerror}.") from error
    write_atomically(_list_folder() / f"{hashlib.sha256(path).hexdigest()[:16]}.txt", path)


def download(model: str = DEFAULT_MODEL, revision: str = "") -> Checkpoint:
    """Fetches an encoder's settings and weights, and none of its code, into the hub's cache."""
    extras.require("encoder")
    from huggingface_hub import snapshot_download

    if not is_hub_name(model):
        raise AsdError(f"{model!r} is no name on the hub. Give one such as openai/whisper-tiny.")
    for weights in _WEIGHTS:
        shards = weights.replace(".", "-*-of-*.")
        with hub.downloading(model, FILES):
            folder = snapshot_download(
                model,
                revision=revision or None,
                allow_patterns=["config.json", *_FRONT_ENDS, weights, f"{weights}.*json", shards],
                etag_timeout=hub.TIMEOUT_S,
                token=False,
            )
        found = Checkpoint(Path(folder), model, Path(folder).name)
        if found.is_whole:
            return found
    raise AsdError(f"{model} is no audio model for transformers: it lacks one of {FILES}.")


def is_hub_name(model: str) -> bool:
    from huggingface_hub.utils._validators import validate_repo_id

    with suppress(ValueError):
        validate_repo_id(model)
        return "/" in model
    return False


def _how_to_get(name: str, revision: str) -> str:
    options = shlex.join(["--encoder", name, *["--revision", revision] * bool(revision)])
    return f"Get it on the Train page or with `asd weights {options} --download`."


def _cached(name: str, revision: str) -> Iterator[Checkpoint]:
    from huggingface_hub import try_to_load_from_cache

    if is_hub_name(name):
        config = try_to_load_from_cache(name, "config.json", revision=revision or None)
        if isinstance(config, str):
            yield Checkpoint(Path(config).parent, name, Path(config).parent.name)


def _list_folder() -> Path:
    return hub.weights_folder(FOLDER_VARIABLE) / "encoders"


def _listed() -> list[Checkpoint]:
    folders = (Path(os.fsdecode(each.read_bytes())) for each in _list_folder().glob("*.txt"))
    return [Checkpoint(folder, folder.name) for folder in sorted(folders)]
