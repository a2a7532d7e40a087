"""The review queue, and what needs attention across a fleet."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

from asd_core.workspace.clips import Clip
from asd_core.workspace.machines import Machine
from asd_core.workspace.trend import Drift, machine_drifts
from asd_core.workspace.workspace import Workspace

if TYPE_CHECKING:
    import pandas as pd

Need = Literal["stopped", "drifting", "anomalous", "check", "recordings", "model", "nothing"]
NEEDS: tuple[Need, ...] = (
    "stopped", "drifting", "anomalous", "check", "recordings", "model", "nothing"
)  # fmt: skip
"""Most urgent first."""
_RECENT = 20
_NEW = """FROM clips c JOIN scores s ON s.clip_id = c.id AND s.model_id = ?
    WHERE c.baseline_id = ? AND NOT s.trained_on AND c.label NOT IN ('clean', 'noise')"""
_EXPORTED = (
    "name time verdict score threshold cause problem label reviewed note domain trained_on "
    "model_number content_hash"
).split()


@dataclass(frozen=True)
class Status:
    machine: Machine
    clips: int
    waiting: dict[str, int]
    """By verdict, or else under "stopped", the clips that nobody has reviewed."""
    recent: list[tuple[str, str]]
    """The latest clips' verdicts and causes, oldest first."""
    drift: Drift | None
    out_of_date: bool

    @property
    def stopped_now(self) -> bool:
        return bool(self.recent) and self.recent[-1][1] == "stopped"

    @property
    def need(self) -> Need:
        if self.machine.model_id is None:
            return "model" if self.clips else "recordings"
        if self.stopped_now or self.waiting.get("stopped"):
            return "stopped"
        if self.drift:
            return "drifting"
        if self.waiting.get("anomalous"):
            return "anomalous"
        return "check" if self.waiting.get("check") or self.waiting.get("unusable") else "nothing"


def status(workspace: Workspace, machine: Machine) -> Status:
    rows, keys = workspace.catalogue.rows, (machine.model_id, machine.baseline_id)
    waiting = rows(
        f"""SELECT iif(s.cause = 'stopped', s.cause, s.verdict), count(*) {_NEW}
        AND NOT c.reviewed GROUP BY 1""",
        *keys,
    )
    recent = rows(
        f"""SELECT s.verdict, s.cause {_NEW}
        ORDER BY ifnull(c.recorded, c.added) DESC, c.id DESC LIMIT {_RECENT}""",
        *keys,
    )
    record = workspace.models.get(machine.model_id) if machine.model_id else None
    return Status(
        machine,
        workspace.clips.count(machine.id),
        {row[0]: row[1] for row in waiting},
        [(verdict, cause) for verdict, cause in reversed(recent)],
        next((d for d in machine_drifts(workspace, machine.baseline_id) if d.ongoing), None),
        record is not None and workspace.models.is_out_of_date(record),
    )


def fleet(workspace: Workspace) -> list[Status]:
    """Every machine, the most urgent first."""
    statuses = [status(workspace, machine) for machine in workspace.machines.all()]
    return sorted(statuses, key=lambda s: (NEEDS.index(s.need), -s.waiting.get("anomalous", 0)))


def new_clips(table: "pd.DataFrame") -> "pd.DataFrame":
    """The rows of `Scores.table` whose verdicts say something about the machine."""
    return table[(table.verdict != "") & ~table.trained_on & ~table.label.isin(["clean", "noise"])]


def unscored(table: "pd.DataFrame") -> int:
    return int(((table.verdict == "") & ~table.label.isin(["clean", "noise"])).sum())


def queue(table: "pd.DataFrame", *, with_normal: bool = False) -> "pd.DataFrame":
    """The rows that wait for a person's word, worst first."""
    new = new_clips(table)
    return new[~new.reviewed & (with_normal | (new.verdict != "normal"))]


def decide(workspace: Workspace, clip: Clip, label: str, cause: str = "") -> None:
    """A clip heard to be healthy is learned however unusual, unless the machine was stopped."""
    with workspace.catalogue.transaction():
        workspace.clips.label([clip.id], label)
        workspace.clips.annotate(
            [clip.id], reviewed=True, keep=label == "healthy" and cause != "stopped"
        )


def export_table(table: "pd.DataFrame") -> "pd.DataFrame":
    """For a spreadsheet. A time is given only where it is the recording's own."""
    judged = table[~table.label.isin(["clean", "noise"])]
    exported = judged.assign(time=judged.time.where(judged.dated).dt.floor("s"))[_EXPORTED]
    return exported.rename(columns={"name": "file", "model_number": "model"})
