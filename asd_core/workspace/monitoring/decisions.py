"""One decision on a whole case. Each gives a sentence on what follows from it."""

from datetime import datetime

from asd_core.errors import AsdError
from asd_core.monitor.condition import moment
from asd_core.workspace import training
from asd_core.workspace.machines import Machine
from asd_core.workspace.monitoring.cases import Case, add_note, clip_ids
from asd_core.workspace.workspace import Workspace

LONGEST_FAULT_NAME = 60


def confirm_fault(workspace: Workspace, machine: Machine, case: Case, name: str) -> str:
    """The machine stays at `alert` or worse until its repair, and the model learns the fault."""
    name = " ".join(name.split())
    if not 0 < len(name) <= LONGEST_FAULT_NAME:
        raise AsdError(f"Give the fault a name of 1 to {LONGEST_FAULT_NAME} characters.")
    with workspace.catalogue.transaction():
        _decide(workspace, case, "confirmed as a fault", "faulty", name)
        training.queue_remembering(workspace, machine)
    return f"Confirmed. Later recordings like these will say that they sound like {name}."


def accept_as_normal(workspace: Workspace, machine: Machine, case: Case) -> str:
    with workspace.catalogue.transaction():
        known = training.stock(workspace, machine).counts["healthy"]
        _decide(workspace, case, "marked as a new normal", "healthy")
        record = workspace.models.get(case.model_id)
        if workspace.models.lacking_clips(record) or 2 * known < record.healthy_count:
            return (
                "Marked healthy, but not learned yet.\nMany of the recordings that the model "
                "learned from are not in this baseline. Add healthy ones on Clips, then retrain."
            )
        training.queue_retraining(workspace, machine, record)
    return "Marked healthy. The model is learning it now."


def dismiss(workspace: Workspace, case: Case) -> str:
    """For a set-up that will be put back, or a sound that was not the machine's."""
    _decide(workspace, case, "dismissed", "")
    return "Dismissed. These recordings no longer count towards the machine's state."


def keep_set_up(workspace: Workspace, machine: Machine, case: Case) -> str:
    """The earlier healthy sound no longer applies, so a baseline starts with the case."""
    with workspace.catalogue.transaction():
        members = _members(workspace, case)
        options = training.usual_options(workspace, machine)
        workspace.machines.start_baseline(machine.id, case.started, "The set-up was changed.")
        machine = workspace.machines.get(machine.id)
        workspace.machines.put_in_baseline(members, machine.baseline_id)
        _record(workspace, case, members, "marked healthy in a new set-up", "healthy", keep=False)
        if obstacle := training.obstacle(options, training.stock(workspace, machine)):
            return f"A new baseline has started, and has no model yet.\n{obstacle}"
        training.queue_training(workspace, machine, options)
    return "A new baseline has started. The model is learning it from these recordings."


def close_with_repair(
    workspace: Workspace,
    machine: Machine,
    case: Case,
    work_done: str,
    *,
    back_in_service: datetime | None = None,
    keep_model: bool = True,
) -> str:
    """Starts a baseline, which closes every case. The faults stay known."""
    started, record = back_in_service or datetime.now(), workspace.models.get(case.model_id)
    if started <= case.started:
        raise AsdError(f"The case began on {moment(case.started)}. The repair comes after that.")
    with workspace.catalogue.transaction():
        _members(workspace, case)
        add_note(workspace, case.clearest_clip, f"Closed by a repair: {case.title}. {work_done}")
        workspace.machines.start_baseline(machine.id, started, work_done)
        if not keep_model:
            return "Closed. Add healthy recordings of the repaired machine, then train."
        workspace.models.use(record)
        # Naming the fault may have been the last thing done, and not yet learned.
        if workspace.models.forgets_faults(record):
            training.queue_remembering(workspace, workspace.machines.get(machine.id))
    return "Closed. New recordings will show whether it sounds as it did when healthy."


def _decide(workspace: Workspace, case: Case, action: str, label: str, fault: str = "") -> None:
    with workspace.catalogue.transaction():
        members = _members(workspace, case)
        _record(workspace, case, members, action, label, fault=fault, keep=label == "healthy")


def _record(
    workspace: Workspace,
    case: Case,
    members: list[int],
    action: str,
    label: str,
    *,
    fault: str = "",
    keep: bool,
) -> None:
    change_id = workspace.clips.review_together(members, action, label, fault=fault, keep=keep)
    said = f"The case of {moment(case.started)} was {action}{fault and ': '}{fault}."
    add_note(workspace, case.clearest_clip, said, change_id)


def _members(workspace: Workspace, case: Case) -> list[int]:
    """A second click, or one in a tab that is behind, must not land on other clips."""
    record = workspace.models.in_use(case.baseline_id)
    machine = record and workspace.machines.get(record.machine_id)
    is_current = machine and (machine.baseline_id, machine.model_id) == (
        case.baseline_id,
        case.model_id,
    )
    members = clip_ids(workspace, case) if is_current else []
    if case.clearest_clip not in members:
        raise AsdError(
            "That case has been decided or has changed meanwhile. Nothing more was done."
        )
    return members
