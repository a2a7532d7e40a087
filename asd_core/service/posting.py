"""Stores a posted recording once, however often it is sent."""

from dataclasses import dataclass
from datetime import datetime

from asd_core.audio.sources import Source
from asd_core.errors import AsdError
from asd_core.workspace.catalogue import StorageError
from asd_core.workspace.clips import Clip
from asd_core.workspace.intake import Heard, Intake, Line, stored_line
from asd_core.workspace.machines import Machine
from asd_core.workspace.workspace import Workspace

UNNAMED = "posted.wav"
"""Under a recording's name, a damaged file is kept as unusable and counts against its recorder."""


class ConflictError(AsdError):
    """The request contradicts an earlier one."""


@dataclass(frozen=True)
class Post:
    source: Source
    time: datetime | None = None
    rpm: float | None = None
    serial: str = ""
    lot: str = ""
    label: str = ""
    key: str = ""
    """The sender's own name for the request."""


def take(intake: Intake, machine: Machine, post: Post) -> tuple[Line, bool]:
    """The verdict, and whether the clip is new. By then it is on disk."""
    return settle(intake, machine, post, hear(intake, machine, post))


def hear(intake: Intake, machine: Machine, post: Post) -> Heard:
    return intake.hear(post.source, machine.id, label=post.label, time=post.time, rpm=post.rpm)


def settle(intake: Intake, machine: Machine, post: Post, heard: Heard) -> tuple[Line, bool]:
    workspace, content_hash = intake.workspace, heard.arrival.content_hash
    try:
        with workspace.catalogue.transaction():
            is_new = not workspace.clips.with_hashes(machine.id, [content_hash])
            clip = intake.keep(heard)
            _note_key(workspace, machine, clip, post.key)
            clip = _with_facts(workspace, clip, post)
    except ConflictError:
        workspace.audio.release([content_hash])
        raise
    try:
        return intake.line(clip), is_new
    except StorageError:
        raise
    except AsdError as error:
        problem = f"The clip is stored, but could not be scored. {error}"
        return stored_line(workspace, clip) | {"problem": problem}, is_new


def _note_key(workspace: Workspace, machine: Machine, clip: Clip, key: str) -> None:
    if not key:
        return
    catalogue = workspace.catalogue
    catalogue.rows("INSERT OR IGNORE INTO receipts VALUES (?, ?, ?)", machine.id, key, clip.id)
    (earlier,) = workspace.clips.where(
        "id = (SELECT clip_id FROM receipts WHERE machine_id = ? AND key = ?)", machine.id, key
    )
    if earlier.content_hash != clip.content_hash:
        raise ConflictError(
            f"That Idempotency-Key came with another recording before (clip {earlier.id}). "
            "Give each recording a key of its own."
        )


def _with_facts(workspace: Workspace, clip: Clip, post: Post) -> Clip:
    if post.serial and clip.serial and post.serial != clip.serial:
        raise ConflictError(
            f"The very same file came with serial number {clip.serial} before (clip {clip.id}), "
            "so it gets no verdict. Check that the recorder is not stuck."
        )
    serial, name = clip.serial or post.serial, clip.name
    if name == UNNAMED:
        name = f"{serial} {clip.recorded:%Y-%m-%d %H.%M.%S}".strip()
    workspace.clips.annotate([clip.id], name=name, serial=serial, lot=clip.lot or post.lot)
    return workspace.clips.get(clip.id)
