"""asd alerts"""

import getpass
import sys
from typing import Annotated

import typer

from asd_core.cli.output import remark


def command(
    add: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="Add a recipient. Its address is read from the input."),
    ] = None,
    serious_only: Annotated[
        bool, typer.Option("--serious-only", help="With --add: only alert, urgent and silence.")
    ] = False,
    test: Annotated[
        int | None, typer.Option(metavar="NUMBER", help="Send this recipient a test.")
    ] = None,
    remove: Annotated[
        int | None, typer.Option(metavar="NUMBER", help="Forget it, and the alerts that wait.")
    ] = None,
) -> None:
    """List, add and test those who are told when a machine's state changes."""
    from asd_core.alerts.targets import Targets
    from asd_core.workspace.workspace import Workspace

    targets = Targets(Workspace())
    if remove is not None:
        targets.remove(remove)
    if add is not None:
        # As an argument, its password would show in the shell's history and the list of processes.
        is_typed = sys.stdin.isatty()
        address = getpass.getpass("Address (not shown): ") if is_typed else sys.stdin.readline()
        added = targets.add(add, address, serious_only=serious_only)
        remark(f"Added. Try it with `asd alerts --test {added.id}`.")
    if test is not None:
        targets.test(test)
        remark("The test was sent.")
    for target in targets.all():
        kind = f"{target.kind}, serious only" if target.serious_only else target.kind
        print(f"{target.id}  {target.name}  ({kind})  {target.standing}")
    if not targets.all():
        remark("Alerts are off. Turn them on with --add NAME.")
