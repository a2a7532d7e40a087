"""asd watch"""

import json
import signal
import threading
from contextlib import closing
from pathlib import Path
from typing import Annotated, Any

import typer

from asd_core.cli.output import SOME_UNUSABLE, remark
from asd_core.errors import AsdError

_PATIENCE_S = 60


def command(
    folder: Annotated[Path, typer.Argument(help="Where the recorder writes. Subfolders count.")],
    machine: Annotated[
        str | None,
        typer.Option(help="The workspace's machine. Without it, folder and file names decide."),
    ] = None,
    model: Annotated[
        Path | None,
        typer.Option(help="A model file to put in use for --machine, which is added if it is new."),
    ] = None,
    settle: Annotated[
        float, typer.Option(min=0, help="Seconds for which a file must stay unchanged.")
    ] = 3.0,
    once: Annotated[
        bool, typer.Option("--once", help="Take what is there now, then stop.")
    ] = False,
) -> None:
    """Score recordings as they arrive, into the workspace, with a JSON line for each."""
    from filelock import Timeout

    from asd_core.alerts import courier
    from asd_core.workspace.watching import Watcher
    from asd_core.workspace.workspace import Workspace

    workspace = Workspace()
    patience_s = settle if once else max(settle, _PATIENCE_S)
    watcher = Watcher(
        workspace,
        folder,
        None,
        settle_s=settle,
        patience_s=patience_s,
        listens=not once,
        remark=remark,
    )
    watcher.machine_id = _machine_id(workspace, machine, model)
    stop, verdicts = threading.Event(), set()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: stop.set())

    def report(line: dict[str, Any]) -> None:
        print(json.dumps(line), flush=True)
        verdicts.add(line["verdict"])

    try:
        with watcher.lock().acquire(blocking=False), closing(watcher), courier.running(workspace):
            if not once:
                remark(f"Watching {watcher.folder}. Press Ctrl+C to stop.")
            while True:
                watcher.look(report, stop.is_set)
                if (once and not watcher.waiting) or stop.wait(min(1, max(settle / 2, 0.1))):
                    break
    except Timeout:
        raise AsdError(f"{folder} is being watched already. Stop the other asd watch.") from None
    if once and not verdicts:
        remark(f"Nothing new in {watcher.folder}. The workspace takes each file once.")
    if once and "unusable" in verdicts:
        raise typer.Exit(SOME_UNUSABLE)


def _machine_id(workspace: Any, name: str | None, model: Path | None) -> int | None:
    if name is None:
        if model:
            raise AsdError("Say which machine the model is for, with --machine NAME.")
        return None
    if model:
        from asd_core.api import load_model

        loaded = load_model(model)
        workspace.models.adopt(workspace.machines.named_or_added(name), loaded)
    machine = workspace.machines.named(name)
    if machine is None or machine.model_id is None:
        trained = ", ".join(each.name for each in workspace.machines.all() if each.model_id)
        raise AsdError(
            f"The workspace has no trained machine called {name!r}. Train it in the app, give "
            f"--model FILE{f', or choose from {trained}' if trained else ''}."
        )
    return int(machine.id)
