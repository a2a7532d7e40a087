"""Derived arrays, keyed by content and settings. The folder may be deleted at any time."""

import hashlib
import json
import shutil
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import numpy as np
import safetensors.numpy
from safetensors import SafetensorError

from asd_core.arrays import Arrays
from asd_core.errors import AsdError
from asd_core.workspace.store import write_file


class Cache:
    """`content_hash` is a clip's or a model's. `settings` is JSON naming all else that matters."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def get(self, content_hash: str, settings: object, compute: Callable[[], Arrays]) -> Arrays:
        found = self.find(content_hash, settings)
        if found is None:
            found = compute()
            self.put(content_hash, settings, found)
        return found

    def find(self, content_hash: str, settings: object) -> Arrays | None:
        try:
            return safetensors.numpy.load(self._path(content_hash, settings).read_bytes())
        except (OSError, SafetensorError):
            return None

    def put(self, content_hash: str, settings: object, arrays: Arrays) -> None:
        data = safetensors.numpy.save({k: np.asarray(a, order="C") for k, a in arrays.items()})
        with suppress(AsdError):
            write_file(self._path(content_hash, settings), [data])

    def forget(self, content_hash: str) -> None:
        shutil.rmtree(self.folder / _digest(content_hash), ignore_errors=True)

    def _path(self, content_hash: str, settings: object) -> Path:
        return self.folder / _digest(content_hash) / _digest(settings)


def _digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True, default=repr).encode()).hexdigest()[:32]
