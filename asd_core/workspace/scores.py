"""Stored assessments. Each belongs to one clip and one model."""

import json
from collections.abc import Iterable
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

from asd_core.audio.quality import Quality
from asd_core.model.records import Assessment, WindowScore
from asd_core.workspace.catalogue import Catalogue, as_json
from asd_core.workspace.clips import Clip, Clips
from asd_core.workspace.models import ModelRecord

if TYPE_CHECKING:
    import pandas as pd

_JUDGED = "label NOT IN ('clean', 'noise')"
_COLUMNS = {
    "clip": "c.id",
    "name": "c.name",
    "content_hash": "c.content_hash",
    "baseline": "c.baseline_id",
    "label": "c.label",
    "guess": "c.guess",
    "split": "c.split",
    "unit": "c.unit",
    "domain": "c.domain",
    "group": 'c."group"',
    "time": "ifnull(c.recorded, c.added)",
    "dated": "c.recorded IS NOT NULL",
    "reviewed": "c.reviewed",
    "note": "c.note",
    "usable": "c.usable",
    "flaw": "c.problem",
    "duration_s": "c.duration_s",
    "rate": "c.rate",
    "channels": "c.channels",
    "level_dbfs": "c.level_dbfs",
    "model": "m.id",
    "model_number": "m.number",
    "verdict": "ifnull(s.verdict, iif(c.usable, '', 'unusable'))",
    "score": "s.score",
    "threshold": "m.threshold",
    "cause": "ifnull(s.cause, '')",
    "problem": "ifnull(s.problem, c.problem)",
    "trained_on": "ifnull(s.trained_on, 0)",
}
_TYPES = dict.fromkeys(("dated", "reviewed", "usable", "trained_on"), "bool") | {
    "score": "float",
    "threshold": "float",
    "level_dbfs": "float",
    "model": "Int64",
    "model_number": "Int64",
    "time": "datetime64[us]",
}
_JOINED = f"""clips c LEFT JOIN baselines b ON b.id = c.baseline_id
    LEFT JOIN models m ON m.id = ifnull(?, b.model_id)
    LEFT JOIN scores s ON s.clip_id = c.id AND s.model_id = m.id AND {_JUDGED}"""
_WORST_FIRST = """c.baseline_id DESC, CASE WHEN s.trained_on THEN 4 WHEN s.verdict = 'anomalous'
    THEN 0 WHEN s.verdict = 'check' THEN 1 WHEN s.verdict = 'normal' THEN 2 ELSE 3 END,
    s.score DESC, c.id"""


class Scores:
    def __init__(self, catalogue: Catalogue, clips: Clips) -> None:
        self._catalogue, self._clips = catalogue, clips

    def table(self, machine_id: int | None, model_id: int | None = None) -> "pd.DataFrame":
        """A row a clip, worst first, by one model or else by the one in use for each baseline.

        The verdict is empty for a clip not yet scored. `time` is the recording's where `dated`,
        and otherwise when it was added. `flaw` is the part of `problem` that needs no model.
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
            f"""baseline_id = ? AND {_JUDGED}
            AND NOT EXISTS (SELECT 1 FROM scores WHERE clip_id = clips.id AND model_id = ?)""",
            record.baseline_id,
            record.id,
        )
        return sorted(clips, key=lambda clip: clip.label == "healthy" and clip.split != "test")

    def save(self, record: ModelRecord, results: Iterable[tuple[Clip, Assessment]]) -> None:
        """Drops a result whose clip or false-alarm rate changed while it was worked out."""
        with self._catalogue.transaction():
            for clip, found in results:
                self._catalogue.rows(
                    """INSERT OR REPLACE INTO scores SELECT m.id, c.id, ?, ?, ?, ?, ?, ?
                    FROM models m JOIN clips c USING (machine_id)
                    WHERE m.id = ? AND m.false_alarm_rate = ? AND c.id = ? AND c.excluded = ?""",
                    *(found.verdict, found.score, found.cause, found.problem),
                    *(bool(found.trained_on), as_json(asdict(found))),
                    *(record.id, record.false_alarm_rate, clip.id, as_json(clip.excluded)),
                )


def _assessment(details: str, threshold: float) -> Assessment:
    cells = json.loads(details)
    quality = cells["quality"]
    quality["live_channels"] = tuple(quality["live_channels"])
    quality["dropouts"] = [tuple(stretch) for stretch in quality["dropouts"]]
    windows = tuple(WindowScore(**window) for window in cells["windows"])
    parsed = {"quality": Quality(**quality), "windows": windows, "threshold": threshold}
    event = cells.get("event") and tuple(cells["event"])
    return Assessment(**cells | parsed | {"event": event})
