"""asd status"""

import json
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from asd_core.cli.output import VERDICT_MET, remark
from asd_core.errors import AsdError

if TYPE_CHECKING:
    from asd_core.workspace.review import Status
    from asd_core.workspace.workspace import Workspace

_MEETS = {
    "watch": ("watch", "alert", "urgent"),
    "alert": ("alert", "urgent"),
    "urgent": ("urgent",),
    "stopped": ("stopped",),
}


def command(
    machine: Annotated[str | None, typer.Argument(help="Without it, every machine.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="A JSON line for each machine.")] = False,
    fail_on: Annotated[
        Literal["watch", "alert", "urgent", "stopped"] | None,
        typer.Option(help="Exit with 3 on this state. `watch` and `alert` include worse ones."),
    ] = None,
) -> None:
    """Say which of the workspace's machines need you, why, and what to do."""
    from asd_core.workspace.review import fleet, status
    from asd_core.workspace.workspace import Workspace

    workspace = Workspace()
    if machine is None:
        statuses = fleet(workspace)
    elif named := workspace.machines.named(machine):
        statuses = [status(workspace, named)]
    else:
        names = ", ".join(each.name for each in workspace.machines.all())
        choice = f" Choose from {names}." if names else ""
        raise AsdError(f"The workspace has no machine called {machine!r}.{choice}")
    if not statuses:
        remark(f"The workspace in {workspace.folder} has no machines. Add one in the app.")
    for each in statuses:
        facts = _facts(workspace, each)
        print(json.dumps(facts) if as_json else _text(facts))
    if fail_on and any(each.condition.state in _MEETS[fail_on] for each in statuses):
        raise typer.Exit(VERDICT_MET)


def _facts(workspace: "Workspace", status: "Status") -> dict[str, Any]:
    listed = [case.as_dict() for case in status.cases if not case.is_stray]
    cause = _likely_cause(workspace, status)
    more = {"likely_cause": cause, "unscored": status.unscored, "cases": listed}
    return {"machine": status.machine.name, **status.condition.as_dict(), **more}


def _likely_cause(workspace: "Workspace", status: "Status") -> str | None:
    if status.case is None:
        return None
    from asd_core.workspace.monitoring.findings import examine

    try:
        model = workspace.models.load(workspace.models.get(status.case.model_id))
        cause = examine(workspace, status.machine, status.case, model).cause
    except AsdError as error:
        remark(f"{status.machine.name}: no cause could be looked for. {error}")
        return None
    return cause.name if cause else None


def _text(facts: dict[str, Any]) -> str:
    flags = {
        "still learning": facts["still_learning"],
        "overdue": facts["overdue"],
        f"{facts['unscored']:,} not scored yet": facts["unscored"],
    }
    words = [facts["state"] or "no state yet", *(flag for flag, shown in flags.items() if shown)]
    lines = [f"{facts['machine']}: {', '.join(words)}", facts["reason"]]
    lines += [f"Likely cause: {facts['likely_cause']}"] if facts["likely_cause"] else []
    lines.append(f"Next: {facts['next_step']}")
    for case in facts["cases"]:
        span = f"{case['started'][:10]} to {case['last_heard'][:10]}"
        clips = f"{case['clips']:,} clip{'s' * (case['clips'] != 1)}"
        lines.append(f"Case {case['number']}, {clips}, {span}: {case['title']}")
    return "\n  ".join(lines)
