"""What a result may be written over: an earlier result of its kind, and never an input."""

import io
import os
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

from asd_core.atomic import is_stream
from asd_core.audio.kinds import holds_sound, is_named_like_recording
from asd_core.errors import AsdError

WRITTEN_BY = "ASD Workbench filter"
"""The software tag of filtered sound, which nothing else tells from a recording."""
_HEAD_BYTES = 2**16
_MODEL_START = re.compile(rb'.{8}\{"[0-9a-f]{64}":', re.DOTALL)
"""A safetensors file whose arrays are named by their hashes."""


@dataclass(frozen=True)
class Kind:
    noun: str
    example: str
    is_one: Callable[[Path, bytes], bool]
    """Of an existing file and its first bytes."""
    suffixes: tuple[str, ...] = ()
    """The name must end in one, if there are any."""


def is_text(head: bytes) -> bool:
    return b"\0" not in head


def _is_model(path: Path, head: bytes) -> bool:
    """A damaged one too, going by its name: training anew is the remedy for it."""
    is_named_so = path.suffix.lower() == ".asd" and not holds_sound(io.BytesIO(head))
    return is_named_so or bool(_MODEL_START.match(head))


MODEL = Kind("a model file", "pump.asd", _is_model)
REPORT = Kind("a web page", "report.html", lambda _, head: is_text(head), (".html", ".htm"))
FILTERED = Kind(
    "a WAV that asd filter wrote",
    "filtered.wav",
    lambda _, head: WRITTEN_BY.encode() in head,
    (".wav",),
)


def check_destination(
    path: str | os.PathLike[str], kind: Kind, inputs: Iterable[object] = ()
) -> None:
    """Call it before the work, which can take minutes. `inputs` that are no paths are ignored."""
    target = Path(path)
    try:
        objection = "" if is_stream(target) else _objection(target, kind, inputs)
    except OSError as error:
        raise AsdError(f"{target} could not be written: {error.strerror}.") from error
    if objection:
        raise AsdError(f"{objection} Give another name, such as {kind.example}.")


def _objection(target: Path, kind: Kind, inputs: Iterable[object]) -> str:
    if target.is_dir():
        return f"{target} is a folder."
    if not (folder := Path(os.path.realpath(target)).parent).is_dir():
        return f"{target} could not be written: there is no folder {folder}."
    read = (each for each in inputs if isinstance(each, str | os.PathLike))
    if target.exists() and any(map(target.samefile, filter(os.path.exists, read))):
        return f"That would overwrite {target}, which is being read."
    if kind.suffixes and target.suffix.lower() not in kind.suffixes:
        suffix = kind.suffixes[0]
        return f"The result is {suffix[1:].upper()}, so end its name in {suffix}, unlike {target}."
    if not kind.suffixes and is_named_like_recording(target.name):
        return f"{target} is named like a recording."
    if not target.exists():
        return ""
    # Opened for writing, so that a file that is protected from it stays so.
    with target.open("r+b") as file:
        head = file.read(_HEAD_BYTES)
    if head and not kind.is_one(target, head):
        return f"That would overwrite {target}, which is not {kind.noun}."
    return ""
