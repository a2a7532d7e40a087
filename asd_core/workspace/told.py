"""Gives what a table says to clips that are in the workspace already."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from asd_core.metadata.facts import ClipFacts, clip_facts
from asd_core.metadata.tables import ignored_columns, look_up
from asd_core.workspace.clips import Clip
from asd_core.workspace.workspace import Workspace

CLIP_FACTS = ("label", "split", "unit", "domain", "group", "rpm")
"""The fields that `ClipFacts` and `Clip` share."""


@dataclass(frozen=True)
class Told:
    """What is newly said of a clip."""

    clip: Clip
    cells: dict[str, Any]
    """Fields of `ClipFacts`, as a table's row gives them."""
    machine: str = ""
    """The name of the machine that it belongs to, if that is said."""


@dataclass
class Corrections:
    changed: int = 0
    kept: int = 0
    """Labels given in the app, which stand though the table differs."""
    moved: dict[str, int] = field(default_factory=dict)
    """By the name of the machine that they went to."""

    @property
    def sentences(self) -> list[str]:
        said = [f"Clips whose facts changed: {self.changed:,}."] if self.changed else []
        said += [f"Moved to {name}: {number:,}." for name, number in self.moved.items() if number]
        if self.kept:
            said += [f"Labels that you gave in the app, and that were kept: {self.kept:,}."]
        return said


def apply_table(workspace: Workspace, machine_id: int | None, table: bytes) -> str:
    """For the clips of a machine or of the inbox. It says what it did."""
    clips = workspace.clips.of(machine_id)
    names = [clip.name for clip in clips]
    told = [
        Told(clip, row, facts.machine_name if "machine" in row else "")
        for clip, row, facts in zip(
            clips, look_up(names, table), clip_facts(names, table), strict=True
        )
        if row is not None
    ]
    done = correct(workspace, told, over_reviews=True).sentences or ["Nothing changed."]
    said = " ".join([f"The table has a row for {len(told):,} of {len(clips):,} clips.", *done])
    return f"{said}\n{ignored_columns(table)}".strip()


def correct(workspace: Workspace, told: Sequence[Told], *, over_reviews: bool) -> Corrections:
    """With `over_reviews` a label replaces one given in the app. "Unknown" never does."""
    done = Corrections()
    moves: dict[int, list[int]] = defaultdict(list)
    with workspace.undo.recording([each.clip.id for each in told], "relabelled in bulk"):
        for each in told:
            clip, cells = each.clip, _differences(each)
            if clip.reviewed:
                cells.pop("split", None)
                if "label" in cells and not (over_reviews and cells["label"]):
                    done.kept += bool(cells.pop("label"))
            if cells:
                workspace.clips.annotate([clip.id], **cells)
                done.changed += 1
            if each.machine:
                moves[workspace.machines.named_or_added(each.machine).id].append(clip.id)
        for machine_id, clip_ids in moves.items():
            name = workspace.machines.get(machine_id).name
            done.moved[name] = workspace.clips.move(clip_ids, machine_id)
    return done


def _differences(told: Told) -> dict[str, Any]:
    facts = ClipFacts(**told.cells)
    cells = {name: getattr(facts, name) for name in CLIP_FACTS if name in told.cells}
    cells |= {"guess": ""} if "label" in cells else {}
    cells |= {"recorded": facts.time} if facts.time else {}
    return {name: cell for name, cell in cells.items() if cell != getattr(told.clip, name)}
