"""What all pretrained weights share: their folder, their digests, and how a download fails."""

import hashlib
import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path

from platformdirs import user_data_path

from asd_core.errors import AsdError

TIMEOUT_S = 15


def page_of(repository: str) -> str:
    return f"https://huggingface.co/{repository}"


def weights_folder(variable: str) -> Path:
    """The one that an environment variable names, or else the user's own."""
    named = os.environ.get(variable)
    return Path(named).expanduser() if named else user_data_path("asd-workbench-weights", False)


def file_digest(path: Path) -> str:
    return _digest(path, path.stat().st_mtime_ns)


@lru_cache(maxsize=64)
def _digest(path: Path, changed_ns: int) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@contextmanager
def downloading(repository: str, files: str) -> Iterator[None]:
    """Turns a failed download into its cause, and the way to get `files` by hand."""
    try:
        yield
    # The client's errors, and those of its two transports, share no base.
    except Exception as error:
        raise AsdError(
            f"The weights could not be downloaded: {_cause(error)}. Try again, or save {files} "
            f"from {page_of(repository)} on another computer and name the folder."
        ) from error


def _cause(error: BaseException) -> str:
    # The client reports a refusal as a file that is not in its cache.
    answers = (getattr(each, "response", None) for each in (error, error.__cause__))
    status = next((answer.status_code for answer in answers if answer is not None), None)
    if status == 404:
        return "the hub has nothing of that name and revision (HTTP 404)"
    if status in (401, 403):
        return f"the hub, or a proxy on the way, refused (HTTP {status})"
    if isinstance(error, OSError) and error.strerror:
        return error.strerror.lower()
    return f"the connection failed or broke off ({status or type(error).__name__})"
