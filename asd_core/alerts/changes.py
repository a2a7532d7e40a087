"""Compares each machine with what was last told of it, and queues an alert for each difference."""

import json
from dataclasses import asdict
from datetime import datetime

from asd_core.alerts.message import Alert, Event
from asd_core.monitor.condition import Condition
from asd_core.workspace.machines import Machine
from asd_core.workspace.monitoring.tracking import condition
from asd_core.workspace.scoring import keep_scored, verdicts_task
from asd_core.workspace.workspace import Workspace

Told = tuple[str | None, bool]
"""A machine's state, and whether it is overdue."""


def take_as_told(workspace: Workspace) -> None:
    """Whoever turns alerts on knows how things stand."""
    workspace.catalogue.rows("DELETE FROM told_states")
    for machine in workspace.machines.all():
        present = condition(workspace, machine)
        _note(workspace, machine, (present.state, present.overdue))


def queue_changes(workspace: Workspace, now: datetime | None = None) -> None:
    for machine in workspace.machines.all():
        if not _alert(workspace, machine, now) or _is_being_scored(workspace, machine):
            continue
        # Asked again, since another process may have told of it meanwhile.
        with workspace.catalogue.transaction():
            while alert := _alert(workspace, machine, now):
                _queue(workspace, alert)
                _note(workspace, machine, _after(alert, _told(workspace, machine)))


def _alert(workspace: Workspace, machine: Machine, now: datetime | None) -> Alert | None:
    present, (previous, was_overdue) = condition(workspace, machine, now), _told(workspace, machine)
    event = _event(present, (previous, was_overdue))
    return event and Alert(
        event,
        present.reason,
        present.next_step,
        machine.name,
        present.state or previous,
        previous,
        present.overdue,
        present.case,
        machine.synthetic,
    )


def _event(present: Condition, told: Told) -> Event | None:
    """A machine with no state, as after a repair, keeps the last one until it has another."""
    previous, was_overdue = told
    if present.state and present.state != previous:
        return "state"
    if present.overdue and not was_overdue:
        return "silent"
    return "heard" if was_overdue and not present.overdue and present.last_heard else None


def _after(alert: Alert, told: Told) -> Told:
    """An alert tells of one thing. If both have changed, the other gets the next."""
    return (alert.state, told[1]) if alert.event == "state" else (told[0], alert.overdue)


def _is_being_scored(workspace: Workspace, machine: Machine) -> bool:
    """Halfway through a history, as after retraining, the state is that of some day long past."""
    keep_scored(workspace)
    workspace.jobs.tend()
    job = workspace.jobs.latest(verdicts_task, {"model_id": machine.model_id})
    return bool(job and job.active)


def _queue(workspace: Workspace, alert: Alert) -> None:
    if (alert.event, alert.previous, alert.state) == ("state", None, "ok"):
        return
    workspace.catalogue.rows(
        """INSERT INTO outbox (target_id, alert)
        SELECT id, ? FROM alert_targets WHERE ? OR NOT serious_only""",
        *(json.dumps(asdict(alert)), alert.is_serious),
    )


def _told(workspace: Workspace, machine: Machine) -> Told:
    statement = "SELECT state, overdue FROM told_states WHERE machine_id = ?"
    rows = workspace.catalogue.rows(statement, machine.id)
    return (rows[0][0], bool(rows[0][1])) if rows else (None, False)


def _note(workspace: Workspace, machine: Machine, told: Told) -> None:
    statement = "INSERT OR REPLACE INTO told_states VALUES (?, ?, ?)"
    workspace.catalogue.rows(statement, machine.id, *told)
