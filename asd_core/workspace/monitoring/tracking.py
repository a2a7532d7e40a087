"""Follows a baseline's stored verdicts. Its track is kept, so that each new clip costs one step.

The catalogue's triggers drop a track when anything that it has taken in changes.
"""

import json
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from datetime import datetime, timedelta
from typing import Any

from asd_core.features.departure import Departure
from asd_core.monitor.cases import CaseInMind, Cases
from asd_core.monitor.condition import Condition, condition_of
from asd_core.monitor.evidence import Evidence, Pace
from asd_core.monitor.growth import Growth, Mark
from asd_core.monitor.readings import Reading
from asd_core.monitor.rules import RULES
from asd_core.monitor.track import Spell, State, Track
from asd_core.workspace.catalogue import Catalogue, StorageError, as_json, as_time
from asd_core.workspace.clips import DISMISSED
from asd_core.workspace.machines import Machine
from asd_core.workspace.models import ModelRecord
from asd_core.workspace.workspace import Workspace

DEPARTURE = "json_extract(s.details, '$.departure')"
"""SQL: that of score `s`, for `as_departure`."""
_TIME = "ifnull(c.recorded, c.added)"
_AFTER = f"""FROM clips c INDEXED BY clips_in_time
    CROSS JOIN scores s ON s.clip_id = c.id AND s.model_id = ?1
    WHERE c.baseline_id = ?2 AND c.judged AND {_TIME} >= ?3 AND ({_TIME} > ?3 OR c.id > ?4)"""
_PARTS = (Track, Pace, Evidence, Spell, Growth, Mark, Cases, CaseInMind, Departure)


@dataclass
class _Followed:
    track: Track = field(default_factory=Track)
    last_time: str = ""
    last_clip: int = 0
    is_stored: bool = False


def condition(workspace: Workspace, machine: Machine, now: datetime | None = None) -> Condition:
    """The machine's state by the verdicts stored so far, with its reason and the next step."""
    record = workspace.models.in_use(machine.baseline_id)
    if record is None:
        return Condition(None, "It has no model yet.", "Train one on healthy recordings.")
    track = follow(workspace, record)
    return condition_of(track, now or datetime.now(), still_learning=record.still_learning)


def follow(workspace: Workspace, record: ModelRecord) -> Track:
    """Brings the track, cases and states of the model's baseline up to its last verdict."""
    catalogue, followed = workspace.catalogue, _stored(workspace.catalogue, record)
    place = record.id, record.baseline_id, followed.last_time, followed.last_clip
    if followed.is_stored and not catalogue.value(f"SELECT EXISTS (SELECT 1 {_AFTER})", *place):
        return followed.track
    # A full disk must not hide a machine's state.
    with suppress(StorageError), catalogue.transaction():
        followed = _stored(catalogue, record)
        _advance(catalogue, record, followed)
    return followed.track


def state_spans(workspace: Workspace, baseline_id: int) -> list[tuple[datetime, datetime, State]]:
    """The start and end of each time for which the machine was not `ok`, oldest first."""
    if (record := workspace.models.in_use(baseline_id)) is None:
        return []
    last = follow(workspace, record).pace.last
    statement = "SELECT time, state FROM state_changes WHERE baseline_id = ? ORDER BY rowid"
    rows = workspace.catalogue.rows(statement, baseline_id)
    times = [datetime.fromisoformat(time) for time, _ in rows]
    ends = [*times[1:], last or max(times, default=datetime.min)]
    spans = zip(times, ends, rows, strict=False)
    return [(start, end, state) for start, end, (_, state) in spans if state != "ok"]


def as_departure(text: str | None) -> Departure | None:
    return Departure(**json.loads(text)) if text else None


def _advance(catalogue: Catalogue, record: ModelRecord, followed: _Followed) -> None:
    track, limits, baseline_id = followed.track, record.thresholds, record.baseline_id
    rows = catalogue.rows(
        f"""SELECT c.id, {_TIME}, c.recorded, s.verdict, s.score, s.cause, s.trained_on,
        iif(s.score > ?5, {DEPARTURE}, NULL), s.sounds_like, {DISMISSED},
        reviewed AND label = 'healthy', c.fault {_AFTER} ORDER BY {_TIME}, c.id""",
        *(record.id, baseline_id, followed.last_time, followed.last_clip, limits.slight),
    )
    members, changes = [], []
    for clip_id, time, recorded, verdict, score, cause, trained_on, departure, *rest in rows:
        heard = verdict, score, cause, trained_on, as_departure(departure)
        before = track.state
        reading = Reading(as_time(recorded), *heard, *rest)
        if case := track.add(
            reading if recorded else replace(reading, arrived=as_time(time)), limits
        ):
            members.append((case, clip_id, track.state))
        if track.state != before:
            changes.append((time, track.state))
        followed.last_time, followed.last_clip = time, clip_id
    for table, cells, added in (("case_clips", 3, members), ("state_changes", 2, changes)):
        if not followed.is_stored:
            catalogue.rows(f"DELETE FROM {table} WHERE baseline_id = ?", baseline_id)
        picked = ", ".join(f"json_extract(value, '$[{cell}]')" for cell in range(cells))
        statement = f"INSERT INTO {table} SELECT ?, {picked} FROM json_each(?)"
        catalogue.rows(statement, baseline_id, as_json(added))
    catalogue.rows(
        "INSERT OR REPLACE INTO tracks VALUES (?, ?, ?, ?, ?, ?)",
        *(baseline_id, record.id, _made_with(record), followed.last_time, followed.last_clip),
        json.dumps(track, default=_encoded),
    )


def _stored(catalogue: Catalogue, record: ModelRecord) -> _Followed:
    rows = catalogue.rows(
        """SELECT track, last_time, last_clip FROM tracks
        WHERE baseline_id = ? AND model_id = ? AND made_with = ?""",
        *(record.baseline_id, record.id, _made_with(record)),
    )
    if not rows:
        return _Followed()
    track, last_time, last_clip = rows[0]
    return _Followed(json.loads(track, object_hook=_decoded), last_time, last_clip, True)


def _made_with(record: ModelRecord) -> str:
    """A track that was made with other thresholds, or under other rules, is made again."""
    return f"{record.thresholds} {RULES}"


def _encoded(value: Any) -> dict[str, Any]:
    if isinstance(value, datetime):
        return {"kind": "time", "text": value.isoformat()}
    if isinstance(value, timedelta):
        return {"kind": "span", "seconds": value.total_seconds()}
    cells = asdict(value) if isinstance(value, Departure) else vars(value)
    return {"kind": type(value).__name__, **cells}


def _decoded(cells: dict[str, Any]) -> Any:
    kind = cells.pop("kind")
    if kind == "time":
        return datetime.fromisoformat(cells["text"])
    return {"span": timedelta, **{part.__name__: part for part in _PARTS}}[kind](**cells)
