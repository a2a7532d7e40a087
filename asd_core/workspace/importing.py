"""Brings recordings into the workspace, with what their names or a table say of them."""

import uuid
from collections.abc import Iterable, Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace
from pathlib import Path

from asd_core.audio.sources import NOTHING_FOUND, Paths, Source, is_recording_or_zip
from asd_core.audio.windows import inspect
from asd_core.batch.parallel import core_count, parallel_map
from asd_core.errors import AsdError, UnusableAudioError
from asd_core.metadata.cells import Table
from asd_core.metadata.facts import ClipFacts, with_stamp
from asd_core.metadata.tables import ignored_columns, look_up
from asd_core.progress import Progress, silent
from asd_core.workspace.arrivals import (
    Arrival,
    find_arrivals,
    without_bundle_machine,
)
from asd_core.workspace.catalogue import LIST, as_json, as_text, now
from asd_core.workspace.scoring import in_batches, queue_scoring
from asd_core.workspace.store import write_file
from asd_core.workspace.workspace import Workspace

_MOST_NAMED = 5
_READERS_A_CORE = 2
"""One decodes while the other waits for the disk."""
_MOST_READERS = 8
_FACTS = ("label", "split", "unit", "domain", "group")


@dataclass
class ImportReport:
    clip_ids: list[int] = field(default_factory=list)
    """Of every file that could be opened, in order, those already there included."""
    added: int = 0
    inbox: int = 0
    earlier: int = 0
    """Recorded before their machine's present baseline began."""
    machine_ids: set[int] = field(default_factory=set)
    problems: list[str] = field(default_factory=list)
    """Each unusable file, with its cause."""
    table_remark: str = ""

    @property
    def summary(self) -> str:
        repeats, more = len(self.clip_ids) - self.added, len(self.problems) - _MOST_NAMED
        lines = [f"Added {self.added:,} recording{'' if self.added == 1 else 's'}."]
        lines += [f"Already here, and counted once: {repeats:,}."] if repeats else []
        lines += [f"Naming no machine, so in the inbox: {self.inbox:,}."] if self.inbox else []
        if self.earlier:
            lines += [f"Recorded before the repair, so kept with the history: {self.earlier:,}."]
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
    neither is applied.
    """
    arrivals = find_arrivals(paths, label, table)
    if machine_id is None:
        arrivals = without_bundle_machine(workspace, arrivals)
    report = ImportReport(table_remark=ignored_columns(table))
    done = 0
    readers = min(_READERS_A_CORE * core_count(), _MOST_READERS)
    with closing(parallel_map(_read, arrivals, workspace, jobs=readers)) as read:
        for batch in in_batches(read):
            with workspace.catalogue.transaction():
                for arrival in batch:
                    _record(workspace, arrival, machine_id, report)
                workspace.machines.place_clips(report.clip_ids[-len(batch) :])
            done += len(batch)
            progress(done / len(arrivals), f"Read {done:,} of {len(arrivals):,} recordings")
    report.earlier = workspace.catalogue.value(
        f"""SELECT count(*) FROM clips c WHERE id IN {LIST}
        AND baseline_id < (SELECT max(id) FROM baselines WHERE machine_id = c.machine_id)""",
        as_json(report.clip_ids),
    )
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
    files = [(name, stage(data)) for name, data in uploads if _is_wanted(name)]
    if not files and not path:
        raise AsdError(NOTHING_FOUND)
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
    report = import_recordings(
        workspace,
        [*uploads, *([path] if path else [])],
        machine_id,
        label=label,
        table=workspace.uploads / table if table else None,
        progress=progress,
    )
    for touched in sorted(report.machine_ids):
        queue_scoring(workspace, touched)
    return report.summary


def apply_table(workspace: Workspace, machine_id: int | None, table: bytes) -> str:
    """Gives a table's facts to clips already in a machine or the inbox, and says what it did."""
    clips = workspace.clips.of(machine_id)
    rows = look_up([clip.name for clip in clips], table)
    moves: dict[str, list[int]] = {}
    with workspace.catalogue.transaction():
        for clip, row in zip(clips, rows, strict=True):
            facts = ClipFacts(**row or {})
            cells: dict[str, object] = {f: getattr(facts, f) for f in _FACTS if getattr(facts, f)}
            cells |= {"guess": ""} if facts.label else {}
            cells |= {"recorded": as_text(facts.time)} if facts.time else {}
            if cells:
                workspace.catalogue.update("clips", [clip.id], **cells)
            if facts.machine and machine_id is None:
                moves.setdefault(facts.machine_name, []).append(clip.id)
        touched = [machine_id] if machine_id else []
        for name, clip_ids in moves.items():
            touched.append(workspace.machines.named_or_added(name).id)
            workspace.clips.move(clip_ids, touched[-1])
        workspace.machines.place_clips([clip.id for clip in clips])
    for each in touched:
        queue_scoring(workspace, each)
    matched = sum(row is not None for row in rows)
    said = f"The table has a row for {matched:,} of {len(rows):,} clips."
    return f"{said}\n{ignored_columns(table)}".strip()


def _is_wanted(name: str) -> bool:
    return is_recording_or_zip(name) or ("/" not in name and not name.startswith("."))


def _read(workspace: Workspace, arrival: Arrival) -> Arrival:
    """All that needs the file is done in one visit, while the system still has it in memory."""
    try:
        arrival = replace(arrival, content_hash=workspace.audio.put(arrival.source))
        stored = Source(arrival.source.name, workspace.audio.path(arrival.content_hash))
        arrival = replace(arrival, facts=with_stamp(arrival.facts, stored))
        return replace(arrival, quality=inspect(stored))
    except UnusableAudioError as error:
        return replace(arrival, refusal=str(error))


def _record(
    workspace: Workspace, arrival: Arrival, machine_id: int | None, report: ImportReport
) -> None:
    facts, quality, catalogue = arrival.facts, arrival.quality, workspace.catalogue
    if arrival.refusal:
        report.problems.append(f"{arrival.source.name}: {arrival.refusal}")
    if not arrival.content_hash:
        return
    if machine_id is None and facts.machine:
        machine_id = workspace.machines.named_or_added(facts.machine_name).id
    if machine_id:
        report.machine_ids.add(machine_id)
    workspace.audio.hold(arrival.source, arrival.content_hash)
    same = "content_hash = ? AND machine_id IS ifnull(?, machine_id)"
    if known := workspace.clips.where(same, arrival.content_hash, machine_id):
        if facts.label and not known[0].label:
            catalogue.update("clips", [known[0].id], label=facts.label, guess="", split=facts.split)
        report.clip_ids.append(known[0].id)
        return
    clip_id = catalogue.insert(
        "clips",
        machine_id=machine_id,
        content_hash=arrival.content_hash,
        name=arrival.source.name,
        **{fact: getattr(facts, fact) for fact in _FACTS},
        guess=arrival.guess,
        recorded=as_text(facts.time),
        added=now(),
        usable=not arrival.refusal,
        problem=arrival.refusal or " ".join(quality.problems),
        duration_s=quality.duration_s,
        rate=quality.rate,
        channels=quality.channels,
        level_dbfs=None if arrival.refusal else quality.level_dbfs,
    )
    report.clip_ids.append(clip_id)
    report.added += 1
    report.inbox += machine_id is None
