"""Brings recordings into the workspace, with what their names or a table say of them."""

import uuid
from collections.abc import Iterable, Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePosixPath
from typing import Any

from asd_core.audio.kinds import is_litter
from asd_core.audio.sources import NOTHING_FOUND, Paths, Source
from asd_core.audio.windows import inspect
from asd_core.batch.parallel import core_count, parallel_map
from asd_core.errors import AsdError, UnusableAudioError
from asd_core.metadata.cells import Table
from asd_core.metadata.facts import with_stamp
from asd_core.metadata.tables import ignored_columns, look_up
from asd_core.progress import Progress, silent
from asd_core.workspace.arrivals import (
    Arrival,
    find_arrivals,
    without_bundle_machine,
)
from asd_core.workspace.catalogue import as_text, now
from asd_core.workspace.clips import Clip
from asd_core.workspace.scoring import in_batches
from asd_core.workspace.store import write_file
from asd_core.workspace.told import CLIP_FACTS, Corrections, Told, correct
from asd_core.workspace.workspace import Workspace

_MOST_NAMED = 5
_OTHER_MACHINES = (
    "The table names other machines than the one that you added to. Apply a table, on Clips, "
    "moves their clips there."
)
_READERS_A_CORE = 2
"""One decodes while the other waits for the disk."""
_MOST_READERS = 8
_TABLE_SUFFIXES = (".csv", ".tsv")


@dataclass
class ImportReport:
    clip_ids: list[int] = field(default_factory=list)
    """Of every file that could be opened, in order, those already there included."""
    added: int = 0
    inbox: int = 0
    earlier: int = 0
    """Recorded before their machine's present baseline began."""
    problems: list[str] = field(default_factory=list)
    """Each unusable file, with its cause."""
    table_remark: str = ""
    corrections: Corrections = field(default_factory=Corrections)
    """To the clips that were here already."""

    @property
    def summary(self) -> str:
        repeats, more = len(self.clip_ids) - self.added, len(self.problems) - _MOST_NAMED
        news = [f"Added {self.added:,} recording{'' if self.added == 1 else 's'}."]
        news += [f"Already here, and counted once: {repeats:,}."] if repeats else []
        lines = [" ".join(news), *self.corrections.sentences]
        lines += [f"Naming no machine, so in the inbox: {self.inbox:,}."] if self.inbox else []
        if self.earlier:
            lines += [
                f"Recorded before the repair, so kept with the history: {self.earlier:,}. "
                "Baseline, on Clips, changes that."
            ]
        lines += [self.table_remark] if self.table_remark else []
        lines += self.problems[:_MOST_NAMED]
        return "\n".join(lines + ([f"{more:,} more are unusable."] if more > 0 else []))


def import_recordings(
    workspace: Workspace,
    paths: Paths,
    machine_id: int | None = None,
    *,
    label: str = "",
    table: "Table | None" = None,
    progress: Progress = silent,
) -> ImportReport:
    """Adds files, folders or zips, here and now. It scores nothing.

    Without a machine, each clip goes to the one that it names, or to the inbox. A label from
    a clip's name is only a guess until it is confirmed, and where it contradicts `label`,
    neither is applied. A table also corrects the clips that are here already.
    """
    arrivals = find_arrivals(paths, label, table)
    if machine_id is None:
        arrivals = without_bundle_machine(workspace, arrivals)
    report = ImportReport(table_remark=ignored_columns(table))
    names = [arrival.source.name for arrival in arrivals]
    rows = {} if table is None else dict(zip(names, look_up(names, table), strict=True))
    if machine_id and _names_other_machines(workspace, machine_id, arrivals, rows):
        report.table_remark = f"{_OTHER_MACHINES} {report.table_remark}".strip()
    done = 0
    told: list[Told] = []
    readers = min(_READERS_A_CORE * core_count(), _MOST_READERS)
    with closing(parallel_map(read_arrival, arrivals, workspace, jobs=readers)) as read:
        for batch in in_batches(read):
            with workspace.catalogue.transaction():
                for arrival in batch:
                    row = rows.get(arrival.source.name) or {}
                    told += record_arrival(workspace, arrival, row, machine_id, report)
            done += len(batch)
            progress(done / len(arrivals), f"Read {done:,} of {len(arrivals):,} recordings")
    if told:
        report.corrections = correct(workspace, told, over_reviews=False)
    report.earlier = workspace.clips.in_history(report.clip_ids) if report.added else 0
    return report


def queue_import(
    workspace: Workspace,
    machine_id: int | None,
    *,
    uploads: Iterable[tuple[str, bytes]] = (),
    path: str = "",
    label: str = "",
    table: bytes | None = None,
) -> int:
    """The same in the background, then scoring. Uploads go to disk first, under names of ours."""

    def stage(data: bytes) -> str:
        staged = uuid.uuid4().hex
        write_file(workspace.uploads / staged, [data])
        return staged

    if path and not Path(path).expanduser().exists():
        raise AsdError(f"There is no folder or file {path} on this computer. Check the path.")
    # A folder brings its litter along; a file picked by hand gets a verdict or a cause.
    files = [(name, stage(data)) for name, data in uploads if not is_litter(name)]
    if not files and not path:
        raise AsdError(NOTHING_FOUND)
    if not path and all(_is_table(name) for name, _ in files):
        raise AsdError("That is a table. For clips that are here already, use Apply a table.")
    arguments = {
        "machine_id": machine_id,
        "files": files,
        "path": path and str(Path(path).expanduser().absolute()),
        "label": label,
        "table": table and stage(table),
    }
    to = f" to {workspace.machines.get(machine_id).name}" if machine_id else ""
    return workspace.jobs.submit(
        import_task, f"Adding recordings{to}", arguments, machine_id=machine_id
    )


def import_task(
    workspace: Workspace,
    progress: Progress,
    *,
    machine_id: int | None,
    files: Sequence[tuple[str, str]],
    path: str,
    label: str,
    table: str | None,
) -> str:
    uploads = [Source(name, workspace.uploads / staged) for name, staged in sorted(files)]
    loose_tables = [each for each in uploads if _is_table(each.name)]
    paths: list[Source | str] = [each for each in uploads if each not in loose_tables]
    paths += [path] if path else []
    given: Table | None = workspace.uploads / table if table else None
    remarks = []
    for loose in loose_tables:
        try:
            if given is not None:
                raise AsdError("An import takes one table.")
            find_arrivals(paths, label, loose.origin)
            given = loose.origin
            remarks.append(f"{loose.name} was read as the table of these recordings.")
        except AsdError as error:
            remarks.append(f"{loose.name} is no recording, and was not used as a table. {error}")
    report = import_recordings(
        workspace, paths, machine_id, label=label, table=given, progress=progress
    )
    return "\n".join([report.summary, *remarks])


def _is_table(name: str) -> bool:
    return PurePosixPath(name).suffix.lower() in _TABLE_SUFFIXES


def _names_other_machines(
    workspace: Workspace, machine_id: int, arrivals: Sequence[Arrival], rows: dict[str, Any]
) -> bool:
    names = {a.facts.machine_name for a in arrivals if "machine" in (rows.get(a.source.name) or {})}
    return any(
        (m := workspace.machines.named(name)) is None or m.id != machine_id for name in names
    )


def read_arrival(workspace: Workspace, arrival: Arrival) -> Arrival:
    """All that needs the file is done in one visit, while the system still has it in memory."""
    try:
        arrival = replace(arrival, content_hash=workspace.audio.put(arrival.source))
        stored = Source(arrival.source.name, workspace.audio.path(arrival.content_hash))
        arrival = replace(arrival, facts=with_stamp(arrival.facts, stored))
        return replace(arrival, quality=inspect(stored))
    except UnusableAudioError as error:
        return replace(arrival, refusal=str(error))


def record_arrival(
    workspace: Workspace,
    arrival: Arrival,
    row: dict[str, Any],
    machine_id: int | None,
    report: ImportReport,
) -> list[Told]:
    """Adds a new clip, or gives what the import says of one that is here already."""
    facts = arrival.facts
    if arrival.refusal:
        report.problems.append(f"{arrival.source.name}: {arrival.refusal}")
    if not arrival.content_hash:
        return []
    workspace.audio.hold(arrival.source, arrival.content_hash)
    chosen = workspace.machines.get(machine_id).name if machine_id else ""
    name = chosen or (facts.machine_name if facts.machine else "")
    clip = _known(workspace, arrival, name, is_chosen=bool(chosen))
    if clip is None:
        machine_id = workspace.machines.named_or_added(name).id if name else None
        report.clip_ids.append(_insert(workspace, arrival, machine_id))
        report.added += 1
        report.inbox += machine_id is None
        return []
    report.clip_ids.append(clip.id)
    if facts.label and not clip.label and not clip.reviewed and clip.usable:
        row = {"label": facts.label, "split": facts.split} | row
    # A name's guess at the machine does not undo a move that the user has made.
    goes_there = clip.machine_id is None or "machine" in row
    return [Told(clip, row, name if goes_there else "")]


def _known(workspace: Workspace, arrival: Arrival, name: str, is_chosen: bool) -> Clip | None:
    """The same sound in that machine or the inbox, or else under the same name anywhere."""
    same = workspace.clips.where("content_hash = ?", arrival.content_hash)
    machine = workspace.machines.named(name)
    found = [clip for clip in same if machine and clip.machine_id == machine.id]
    found += [clip for clip in same if clip.machine_id is None or not name]
    found += [clip for clip in same if not is_chosen and clip.name == arrival.source.name]
    return next(iter(found), None)


def _insert(workspace: Workspace, arrival: Arrival, machine_id: int | None) -> int:
    facts, quality = arrival.facts, arrival.quality
    if arrival.refusal:
        facts = replace(facts, label="")
    clip_id = workspace.catalogue.insert(
        "clips",
        machine_id=machine_id,
        content_hash=arrival.content_hash,
        name=arrival.source.name,
        **{fact: getattr(facts, fact) for fact in CLIP_FACTS},
        guess="" if arrival.refusal else arrival.guess,
        recorded=as_text(facts.time),
        added=now(),
        usable=not arrival.refusal,
        problem=arrival.refusal or " ".join(quality.problems),
        duration_s=quality.duration_s,
        rate=quality.rate,
        channels=quality.channels,
        level_dbfs=None if arrival.refusal else quality.level_dbfs,
    )
    workspace.machines.place_clips([clip_id])
    return clip_id
