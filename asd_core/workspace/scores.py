"""Stored assessments. Each belongs to one clip and one model."""

import json
from collections.abc import Iterable
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

from asd_core.audio.quality import Quality
from asd_core.features.departure import Departure
from asd_core.model.faults import KnownFault
from asd_core.model.records import Assessment, Cause, WindowScore
from asd_core.workspace.catalogue import Catalogue, as_json
from asd_core.workspace.clips import DISMISSED, Clip, Clips
from asd_core.workspace.models import CURRENT, ModelRecord

if TYPE_CHECKING:
    import pandas as pd

_VERDICT = "ifnull(s.verdict, iif(c.usable OR NOT c.judged, '', 'unusable'))"
_COLUMNS = {
    "clip": "c.id",
    "name": "c.name",
    "content_hash": "c.content_hash",
    "baseline": "c.baseline_id",
    "label": "c.label",
    "judged": "c.judged",
    "guess": "c.guess",
    "split": "c.split",
    "unit": "c.unit",
    "domain": "c.domain",
    "group": 'c."group"',
    "time": "ifnull(c.recorded, c.added)",
    "dated": "c.recorded IS NOT NULL",
    "reviewed": "c.reviewed",
    "dismissed": DISMISSED,
    "note": "c.note",
    "usable": "c.usable",
    "flaw": "c.problem",
    "duration_s": "c.duration_s",
    "rate": "c.rate",
    "channels": "c.channels",
    "level_dbfs": "c.level_dbfs",
    "model": "m.id",
    "model_number": "m.number",
    "verdict": _VERDICT,
    "outcome": f"outcome({_VERDICT}, s.cause, m.still_learning)",
    "due": "c.judged AND m.id IS NOT NULL AND ifnull(s.stale, 1)",
    "still_learning": "ifnull(m.still_learning, 0)",
    "sounds_like": "ifnull(s.sounds_like, '')",
    "fault": "c.fault",
    "speed": "s.speed",
    "rpm": "ifnull(c.rpm, s.rpm)",
    "score": "s.score",
    "threshold": "m.threshold",
    "cause": "ifnull(s.cause, '')",
    "problem": "ifnull(s.problem, c.problem)",
    "trained_on": "ifnull(s.trained_on, 0)",
}
_FLAGS = "judged dated reviewed dismissed usable due still_learning trained_on".split()
_TYPES = dict.fromkeys(_FLAGS, "bool") | {
    "speed": "float",
    "rpm": "float",
    "score": "float",
    "threshold": "float",
    "level_dbfs": "float",
    "model": "Int64",
    "model_number": "Int64",
    "time": "datetime64[us]",
}
_JOINED = """clips c LEFT JOIN baselines b ON b.id = c.baseline_id
    LEFT JOIN models m ON m.id = ifnull(?, b.model_id)
    LEFT JOIN scores s ON s.clip_id = c.id AND s.model_id = m.id AND c.judged"""
_DUE = """clips.baseline_id = m.baseline_id AND judged
    AND ifnull((SELECT stale FROM scores WHERE clip_id = clips.id AND model_id = m.id), {})"""
_WORST_FIRST = """c.baseline_id DESC, CASE WHEN s.trained_on THEN 4 WHEN s.verdict = 'anomalous'
    THEN 0 WHEN s.verdict = 'check' THEN 1 WHEN s.verdict = 'normal' THEN 2 ELSE 3 END,
    s.score DESC, c.id"""


class Scores:
    def __init__(self, catalogue: Catalogue, clips: Clips) -> None:
        self._catalogue, self._clips = catalogue, clips

    def table(self, machine_id: int | None, model_id: int | None = None) -> "pd.DataFrame":
        """A row a clip, worst first, by one model or else by the one in use for each baseline.

        The verdict is empty for a clip not yet scored, and `due` says that its model has still to.
        `time` is the recording's where `dated`, and otherwise when it was added. `flaw` is the
        part of `problem` that needs no model.
        """
        import pandas as pd

        rows = self.select(machine_id, _COLUMNS, model_id)
        return pd.DataFrame(rows, columns=list(_COLUMNS)).astype(_TYPES)

    def select(
        self, machine_id: int | None, columns: Iterable[str], model_id: int | None = None
    ) -> list[tuple[Any, ...]]:
        """Some of `table`'s columns, as plain rows."""
        wanted = ", ".join(_COLUMNS[column] for column in columns)
        statement = (
            f"SELECT {wanted} FROM {_JOINED} WHERE c.machine_id IS ? ORDER BY {_WORST_FIRST}"
        )
        return [tuple(row) for row in self._catalogue.rows(statement, model_id, machine_id)]

    def view(self, columns: Iterable[str]) -> str:
        """SQL: `table`'s columns as a subquery. It takes a model id or None, and a baseline's."""
        wanted = ", ".join(f'{_COLUMNS[column]} AS "{column}"' for column in columns)
        return f"(SELECT {wanted} FROM {_JOINED} WHERE c.baseline_id = ?)"

    def fresh(self, clip_id: int, model_id: int) -> Assessment | None:
        """As `get`, but never one that an earlier release gave."""
        statement = "SELECT stale FROM scores WHERE clip_id = ? AND model_id = ?"
        is_stale = self._catalogue.value(statement, clip_id, model_id)
        return None if is_stale else self.get(clip_id, model_id)

    def get(self, clip_id: int, model_id: int) -> Assessment | None:
        return self.of_clip(clip_id).get(model_id)

    def of_clip(self, clip_id: int) -> dict[int, Assessment]:
        """By model id: every model that has scored the clip."""
        rows = self._catalogue.rows(
            """SELECT m.id, s.details, m.threshold FROM scores s JOIN models m ON m.id = s.model_id
            WHERE s.clip_id = ?""",
            clip_id,
        )
        return {model_id: _assessment(details, threshold) for model_id, details, threshold in rows}

    def missing(self, record: ModelRecord) -> list[Clip]:
        """The clips that a model has still to score, those that it learned from last."""
        clips = self._clips.where(
            f"id IN (SELECT clips.id FROM models m, clips WHERE m.id = ? AND {_DUE.format(1)})",
            record.id,
        )
        return sorted(clips, key=lambda clip: clip.label == "healthy" and clip.split != "test")

    def behind(self) -> list[tuple[int, str]]:
        """Each model that owes verdicts, and when the newest clip that waits for it was added.

        A model that is no longer current only keeps up the verdicts that it has given.
        """
        rows = self._catalogue.rows(
            f"""SELECT m.id, (SELECT max(added) FROM clips WHERE {_DUE.format(CURRENT)})
            FROM models m JOIN baselines b ON b.id = m.baseline_id
            WHERE {CURRENT} OR m.id IN (SELECT model_id FROM scores WHERE stale)
            ORDER BY m.id IS NOT b.model_id, m.id DESC"""
        )
        return [(model_id, added) for model_id, added in rows if added]

    def lost_faults(self, record: ModelRecord) -> list[Clip]:
        """Clips labelled faulty that the model in use calls anomalous, and this one does not."""
        return self._clips.where(
            """baseline_id = ? AND label = 'faulty' AND EXISTS (SELECT 1 FROM baselines b
            JOIN scores old ON old.model_id = b.model_id AND old.clip_id = clips.id
            JOIN scores new ON new.model_id = ? AND new.clip_id = clips.id
            WHERE b.id = baseline_id AND old.verdict = 'anomalous' AND new.verdict != 'anomalous')
            """,
            record.baseline_id,
            record.id,
        )

    def save(self, record: ModelRecord, results: Iterable[tuple[Clip, Assessment]]) -> None:
        """Drops a result whose clip or false-alarm rate changed while it was worked out."""
        with self._catalogue.transaction():
            for clip, found in results:
                self._catalogue.rows(
                    """INSERT OR REPLACE INTO scores (model_id, clip_id,
                    verdict, score, cause, problem, speed, rpm, sounds_like, trained_on, details)
                    SELECT m.id, c.id, ?, ?, ?, ?, ?, ?, ?, ?, ?
                    FROM models m JOIN clips c USING (machine_id) WHERE m.id = ?
                    AND m.false_alarm_rate = ? AND c.id = ? AND c.excluded = ? AND c.rpm IS ?""",
                    *(found.verdict, found.score, found.cause, found.problem),
                    *(found.speed, found.rpm, found.sounds_like),
                    *(bool(found.trained_on), as_json(asdict(found))),
                    *(record.id, record.false_alarm_rate),
                    *(clip.id, as_json(clip.excluded), clip.rpm),
                )


def _assessment(details: str, threshold: float) -> Assessment:
    cells = json.loads(details)
    quality = cells["quality"]
    quality["live_channels"] = tuple(quality["live_channels"])
    quality["dropouts"] = [tuple(stretch) for stretch in quality["dropouts"]]
    windows = tuple(WindowScore(**w | {"cause": Cause(w["cause"])}) for w in cells["windows"])
    parsed = {"quality": Quality(**quality), "windows": windows, "threshold": threshold}
    event = cells.get("event") and tuple(cells["event"])
    if cells.get("departure"):
        parsed["departure"] = Departure(**cells["departure"])
    if cells.get("known_fault"):
        parsed["known_fault"] = KnownFault.from_dict(cells["known_fault"])
    return Assessment(**cells | parsed | {"event": event, "cause": Cause(cells["cause"])})
