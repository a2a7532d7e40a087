"""Finished results, written down as they come, so that an interrupted run goes on from there."""

import hashlib
import json
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import IO, Any

from asd_core.errors import AsdError


def key_of(*parts: object) -> str:

    return hashlib.sha256(json.dumps(parts, sort_keys=True, default=str).encode()).hexdigest()


@cache
def code_digest(module: str = "asd_core") -> str:
    """Of the source of an imported module's package. A version number misses edits."""
    top = Path(sys.modules[module.partition(".")[0]].__file__ or "")
    files = top.parent.rglob("*.py") if top.stem == "__init__" else [top]
    texts = sorted(file.read_bytes().replace(b"\r\n", b"\n") for file in files)
    return hashlib.sha256(b"".join(texts)).hexdigest()


class Journal:
    """One JSON line a result, under a key made from everything that the result depends on."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self.results: dict[str, Any] = {}
        file.seek(0)
        line = b"\n"
        for line in file.read().splitlines(keepends=True):
            # A kill can tear the last line.
            with suppress(ValueError, TypeError):
                key, result = json.loads(line)
                self.results[key] = result
        self._start = b"" if line.endswith(b"\n") else b"\n"

    def add(self, key: str, result: object) -> None:
        try:
            self._file.write(self._start + json.dumps([key, result]).encode() + b"\n")
        except OSError as error:
            raise _unwritable(Path(self._file.name), error) from error
        self._start = b""


@contextmanager
def open_journal(path: Path) -> Iterator[Journal]:
    try:
        file = path.open("a+b", buffering=0)
    except OSError as error:
        raise _unwritable(path, error) from error
    try:
        with file:
            yield Journal(file)
    finally:
        with suppress(OSError):
            if not path.stat().st_size:
                path.unlink()


def _unwritable(path: Path, error: OSError) -> AsdError:
    return AsdError(f"Nothing can be written in {path.parent}: {error.strerror}.")
