"""A machine's cases, and their notes. Cases follow from the verdicts, so a decision or a note is
kept with a case's clips, and outlasts a new model."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any

from asd_core.features.departure import Departure
from asd_core.monitor.condition import for_json, place_words
from asd_core.monitor.rules import RULES
from asd_core.workspace.catalogue import now
from asd_core.workspace.clips import Clip
from asd_core.workspace.machines import Machine
from asd_core.workspace.monitoring.tracking import DEPARTURE, as_departure, follow
from asd_core.workspace.workspace import Workspace

IN_CONFIRMED_CASE = """(SELECT clip_id FROM case_clips WHERE (baseline_id, number) IN
    (SELECT k.baseline_id, number FROM case_clips k JOIN clips c ON c.id = clip_id
    WHERE k.baseline_id = ? AND fault != ''))"""
"""SQL: the clips that a decision covers, those that came after it too. It takes a baseline."""
_MEMBERS = """FROM case_clips k JOIN clips c ON c.id = k.clip_id
    JOIN scores s ON s.clip_id = c.id AND s.model_id = ? WHERE k.baseline_id = ?"""


@dataclass(frozen=True)
class Case:
    """Alarms that sound alike."""

    baseline_id: int
    model_id: int
    number: int
    """Counted from 1 in each baseline. A new model may sort the clips otherwise."""
    started: datetime
    last_heard: datetime
    dated: bool
    """If not, those are the times at which its clips were added."""
    clips: int
    alarms: int
    clearest_clip: int
    sound: Departure | None
    fault: str
    """Its name, once a person has confirmed it."""
    sounds_like: str
    is_set_up: bool
    """Most of it sounds like a moved microphone or another gain."""
    is_present: bool
    """It is behind the machine's present state."""
    is_stray: bool
    """An alarm or two that never changed the state."""

    @property
    def title(self) -> str:
        if self.fault or self.sounds_like:
            return f"Fault: {self.fault}" if self.fault else f"Sounds like: {self.sounds_like}"
        if self.is_set_up:
            return "Perhaps a changed set-up"
        places = self.sound.places if self.sound else []
        return f"A change in the {place_words(places[0])}" if places else "An unusual sound"

    def as_dict(self) -> dict[str, Any]:
        told = "number title started last_heard clips alarms clearest_clip fault sounds_like"
        return for_json({name: getattr(self, name) for name in told.split()})


@dataclass(frozen=True)
class Note:
    written: datetime
    text: str


def cases(workspace: Workspace, machine: Machine) -> list[Case]:
    """Of its present baseline: the one behind its state, then the latest first, the strays last."""
    record = workspace.models.in_use(machine.baseline_id)
    if record is None:
        return []
    track = follow(workspace, record)
    keys = record.id, record.baseline_id
    clearest = workspace.catalogue.rows(
        f"""SELECT number, c.id, {DEPARTURE} FROM (SELECT number, c.id AS best,
        max(s.score - iif(s.verdict = 'anomalous', 0, 1e9)) {_MEMBERS} GROUP BY number)
        JOIN clips c ON c.id = best JOIN scores s ON s.clip_id = best AND s.model_id = ?""",
        *keys,
        record.id,
    )
    best = {number: (clip_id, as_departure(departure)) for number, clip_id, departure in clearest}
    rows = workspace.catalogue.rows(
        f"""SELECT number, min(ifnull(recorded, added)), max(ifnull(recorded, added)),
        min(recorded IS NOT NULL), count(*), sum(verdict = 'anomalous'), max(fault),
        max(sounds_like), avg(cause = 'set-up') > 0.5, max(state != 'ok')
        {_MEMBERS} GROUP BY number""",
        *keys,
    )
    found = []
    for number, first, last, dated, clips, alarms, fault, like, set_up, raised in rows:
        # Another process may have added a case between the two questions.
        if number in best:
            in_mind = track.cases.get(number)
            found.append(
                Case(
                    record.baseline_id,
                    record.id,
                    number,
                    datetime.fromisoformat(first),
                    datetime.fromisoformat(last),
                    bool(dated),
                    clips,
                    alarms,
                    best[number][0],
                    in_mind.sound if in_mind else best[number][1],
                    fault,
                    like,
                    bool(set_up),
                    number == track.present_case,
                    not (raised or fault or like or clips >= RULES.least_case_clips),
                )
            )
    found.sort(key=lambda case: case.last_heard, reverse=True)
    return sorted(found, key=lambda case: (not case.is_present, not case.fault, case.is_stray))


def clip_ids(workspace: Workspace, case: Case) -> list[int]:
    """Oldest first."""
    follow(workspace, workspace.models.get(case.model_id))
    return workspace.catalogue.column(
        f"SELECT c.id {_MEMBERS} AND number = ? ORDER BY ifnull(recorded, added), c.id",
        *(case.model_id, case.baseline_id, case.number),
    )


def covered_clips(workspace: Workspace, baseline_id: int) -> list[int]:
    """Those that need no review of their own, since their case is a confirmed fault."""
    return workspace.catalogue.column(f"SELECT * FROM {IN_CONFIRMED_CASE}", baseline_id)


def case_number(workspace: Workspace, clip: Clip) -> int | None:
    if record := workspace.models.in_use(clip.baseline_id):
        follow(workspace, record)
    statement = "SELECT number FROM case_clips WHERE baseline_id = ? AND clip_id = ?"
    return workspace.catalogue.value(statement, clip.baseline_id, clip.id)


def add_note(workspace: Workspace, clip_id: int, text: str, change_id: int | None = None) -> None:
    """To the case that the clip is in. `change_id` is that of a decision which the note records."""
    if text := text.strip():
        machine_id = workspace.clips.get(clip_id).machine_id
        cells = {"machine_id": machine_id, "clip_id": clip_id, "change_id": change_id}
        workspace.catalogue.insert("case_notes", **cells, written=now(), text=text)


def notes(workspace: Workspace, case: Case) -> list[Note]:
    members = "SELECT clip_id FROM case_clips WHERE baseline_id = ? AND number = ?"
    return _notes(workspace, f"clip_id IN ({members})", case.baseline_id, case.number)


def logbook(workspace: Workspace, machine: Machine) -> list[Note]:
    """Every note and decision, of closed cases too."""
    return _notes(workspace, "machine_id = ?", machine.id)


def _notes(workspace: Workspace, condition: str, *values: object) -> list[Note]:
    statement = f"SELECT written, text FROM case_notes WHERE {condition} ORDER BY id"
    rows = workspace.catalogue.rows(statement, *values)
    return [Note(datetime.fromisoformat(written), text) for written, text in rows]
