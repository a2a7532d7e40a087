"""A machine's current models side by side, on clips that they were not trained on."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from asd_core.arrays import Array, Arrays
from asd_core.evaluation.labelled import Performance, performance
from asd_core.workspace.machines import Machine
from asd_core.workspace.models import ModelRecord
from asd_core.workspace.workspace import Workspace

TRAINED_ON = "trained on"


@dataclass(frozen=True)
class Entry:
    record: ModelRecord
    name: str
    performance: Performance | None
    learned_faults: int
    """Faulty clips that it was trained on, and that only the other models are judged on."""
    waiting: int
    """Clips that it has still to score. It has no performance until then."""


@dataclass(frozen=True)
class Comparison:
    clips: pd.DataFrame
    """By clip id: name and label, the most flagged first."""
    verdicts: pd.DataFrame
    """The same rows, and a column an entry: an outcome, `TRAINED_ON`, or empty if not scored."""
    entries: list[Entry]
    healthy_from_calibration: bool
    """No healthy clip is new to every model, so held-out scores from training stand in."""


def compare(workspace: Workspace, machine: Machine) -> Comparison | None:
    """None if the machine has no model."""
    records = workspace.models.current(machine.baseline_id)
    if not records:
        return None
    tables = {_name(record): _judged(workspace, record) for record in records}
    first = next(iter(tables.values()))
    # The clips may change between two of the queries above.
    shared = first.index[np.all([first.index.isin(t.index) for t in tables.values()], axis=0)]
    tables = {name: table.loc[shared] for name, table in tables.items()}
    seen = pd.concat([table["seen"] for table in tables.values()], axis=1).any(axis=1)
    clips = first.loc[shared, ["name", "label"]][~seen | (first["label"][shared] == "faulty")]
    tables = {name: table.loc[clips.index] for name, table in tables.items()}
    from_calibration = set(clips["label"]) & {"healthy", "faulty"} == {"faulty"}
    entries = [
        _entry(workspace, record, name, table, from_calibration)
        for record, (name, table) in zip(records, tables.items(), strict=True)
    ]
    verdicts = pd.DataFrame(
        {n: t["outcome"].mask(t["seen"], TRAINED_ON) for n, t in tables.items()}
    )
    votes = (2 * (verdicts == "anomalous") + (verdicts == "check")).sum(axis=1)
    order = votes.sort_values(ascending=False, kind="stable").index
    return Comparison(clips.loc[order], verdicts.loc[order], entries, from_calibration)


def _name(record: ModelRecord) -> str:
    return record.detector + ("" if record.filter == "none" else f" + {record.filter}")


def _judged(workspace: Workspace, record: ModelRecord) -> pd.DataFrame:
    table = workspace.scores.table(record.machine_id, record.id).set_index("clip")
    given = workspace.models.training_hashes(record.id)
    table["seen"] = table["trained_on"] | table["content_hash"].isin(given)
    judged = table["usable"] & table["judged"]
    return table[judged & (table["baseline"] == record.baseline_id)]


def _entry(
    workspace: Workspace, record: ModelRecord, name: str, table: pd.DataFrame, calibration: bool
) -> Entry:
    new = table[~table["seen"] & (table["label"] != "")]
    learned, waiting = int(table["seen"].sum()), int((new["verdict"] == "").sum())
    if waiting:
        return Entry(record, name, None, learned, waiting)
    scores, verdicts = new["score"].to_numpy(float), new["verdict"].to_numpy(str)
    faulty = (new["label"] == "faulty").to_numpy(bool)
    if calibration:
        held_out = _held_out_scores(workspace, record)
        scores, faulty = np.append(scores, held_out), np.pad(faulty, (0, len(held_out)))
        verdicts = np.append(verdicts, np.where(held_out > record.threshold, "anomalous", "normal"))
    return Entry(record, name, performance(scores, verdicts, faulty), learned, 0)


def _held_out_scores(workspace: Workspace, record: ModelRecord) -> Array:
    def read() -> Arrays:
        clips = (clip for clip in workspace.models.load(record).clips if not clip.left_out)
        scores = [clip.held_out_score for clip in clips if clip.held_out_score is not None]
        return {"scores": np.array(scores, float)}

    return workspace.cache.get(record.content_hash, "held-out scores", read)["scores"]
