"""The review queue, and what needs attention across a fleet."""

from dataclasses import dataclass
from enum import Enum, auto
from typing import TYPE_CHECKING

from asd_core.model.outcome import QUIET, STOPPED
from asd_core.model.records import Cause
from asd_core.monitor.condition import Condition
from asd_core.workspace.clips import Clip
from asd_core.workspace.machines import Machine
from asd_core.workspace.monitoring.cases import IN_CONFIRMED_CASE, Case, cases
from asd_core.workspace.monitoring.tracking import condition
from asd_core.workspace.training import proposal
from asd_core.workspace.workspace import Workspace

if TYPE_CHECKING:
    import pandas as pd

_RECENT = 20
_EXPORTED = (
    "name time verdict score threshold cause problem label reviewed note domain trained_on "
    "model_number content_hash still_learning speed rpm sounds_like fault"
).split()


class Need(Enum):
    """What a machine needs of its engineer, most urgent first."""

    URGENT = auto()
    STOPPED = auto()
    ALERT = auto()
    WATCH = auto()
    ANOMALOUS = auto()
    CHECK = auto()
    OVERDUE = auto()
    SCORING = auto()
    CHOICE_OF_MODEL = auto()
    RECORDINGS = auto()
    MODEL = auto()
    NOTHING = auto()


@dataclass(frozen=True)
class Status:
    machine: Machine
    clips: int
    waiting: dict[str, int]
    """By outcome, the new clips that nobody has reviewed, singly or by their case."""
    unscored: int
    """Clips that the model in use has still to judge."""
    recent: list[str]
    """The latest new clips' outcomes, oldest first."""
    condition: Condition
    cases: list[Case]
    out_of_date: bool
    still_learning: bool
    has_proposal: bool

    @property
    def case(self) -> Case | None:
        """The one behind its state."""
        return next((case for case in self.cases if case.is_present), None)

    @property
    def need(self) -> Need:
        if self.machine.model_id is None:
            return Need.MODEL if self.clips else Need.RECORDINGS
        state = self.condition.state
        signs = {
            Need.URGENT: state == "urgent",
            Need.STOPPED: state == "stopped",
            Need.ALERT: state == "alert",
            Need.WATCH: state == "watch",
            Need.ANOMALOUS: self.waiting.get("anomalous"),
            Need.CHECK: any(map(self.waiting.get, (STOPPED, "check", "unusable"))),
            Need.OVERDUE: self.condition.overdue,
            Need.SCORING: self.unscored,
            Need.CHOICE_OF_MODEL: self.has_proposal,
        }
        return next((need for need, sign in signs.items() if sign), Need.NOTHING)


def status(workspace: Workspace, machine: Machine) -> Status:
    catalogue, keys = workspace.catalogue, (None, machine.baseline_id)
    clips = workspace.scores.view(("clip", "verdict", "outcome", "trained_on", "reviewed", "time"))
    new = f"FROM {clips} WHERE verdict != '' AND NOT trained_on"
    present = condition(workspace, machine)
    waiting = catalogue.rows(
        f"""SELECT outcome, count(*) {new} AND NOT reviewed AND clip NOT IN {IN_CONFIRMED_CASE}
        GROUP BY 1""",
        *keys,
        machine.baseline_id,
    )
    recent = f"SELECT outcome {new} ORDER BY time DESC, clip DESC LIMIT {_RECENT}"
    record = workspace.models.in_use(machine.baseline_id)
    return Status(
        machine,
        workspace.clips.count(machine.id),
        {row[0]: row[1] for row in waiting},
        catalogue.value(f"SELECT count(*) FROM {workspace.scores.view(['due'])} WHERE due", *keys),
        catalogue.column(recent, *keys)[::-1],
        present,
        cases(workspace, machine),
        record is not None and workspace.models.is_out_of_date(record),
        record is not None and record.still_learning,
        proposal(workspace, machine) is not None,
    )


def fleet(workspace: Workspace) -> list[Status]:
    """Every machine, the most urgent first."""
    statuses = [status(workspace, machine) for machine in workspace.machines.all()]
    return sorted(statuses, key=lambda s: (s.need.value, -s.waiting.get("anomalous", 0)))


def new_clips(table: "pd.DataFrame") -> "pd.DataFrame":
    """The rows of `Scores.table` whose verdicts say something about the machine."""
    return table[(table.verdict != "") & ~table.trained_on]


def queue(table: "pd.DataFrame", *, with_normal: bool = False) -> "pd.DataFrame":
    """The rows that wait for a person's word, worst first."""
    new = new_clips(table)
    return new[~new.reviewed & (with_normal | ~new.outcome.isin(QUIET))]


def open_to_review(table: "pd.DataFrame") -> "pd.DataFrame":
    """The rows that Review may show: none that was trained on, or may prove so once scored."""
    may_be_trained_on = (table.verdict == "") & (table.label == "healthy") & (table.split != "test")
    return table[table.judged & ~table.trained_on & ~may_be_trained_on]


def decide(workspace: Workspace, clip: Clip, label: str, cause: str = "") -> None:
    """A clip heard to be healthy is learned however unusual, unless the machine was stopped."""
    workspace.clips.review(clip.id, label, keep=label == "healthy" and cause != Cause.STOPPED)


def export_table(table: "pd.DataFrame") -> "pd.DataFrame":
    """For a spreadsheet. A time is given only where it is the recording's own."""
    judged = table[table.judged]
    exported = judged.assign(time=judged.time.where(judged.dated).dt.floor("s"))[_EXPORTED]
    return exported.rename(columns={"name": "file", "model_number": "model"})
