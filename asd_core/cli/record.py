"""asd record"""

import json
import signal
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Annotated

import typer

from asd_core import extras
from asd_core.cli.output import SOME_UNUSABLE, remark
from asd_core.errors import AsdError


def command(
    machine: Annotated[str | None, typer.Option(help="The workspace's machine.")] = None,
    every: Annotated[
        float, typer.Option(min=0, max=604_800, help="Seconds from one clip's start to the next.")
    ] = 300,
    seconds: Annotated[float, typer.Option(min=1, max=600, help="The length of a clip.")] = 10,
    count: Annotated[int | None, typer.Option(min=1, help="Stop after so many turns.")] = None,
    healthy: Annotated[
        bool,
        typer.Option(
            "--healthy", help="Save them to learn from, and add the machine if it is new."
        ),
    ] = False,
    model: Annotated[
        Path | None,
        typer.Option(help="A model file to put in use for --machine, which is added if it is new."),
    ] = None,
    device: Annotated[
        str | None, typer.Option(help="Words from the sound card's name. See --list-devices.")
    ] = None,
    rate: Annotated[
        int | None, typer.Option(min=8000, max=384_000, help="In Hz. By default the card's own.")
    ] = None,
    channels: Annotated[int, typer.Option(min=1, max=8, help="How many inputs to keep.")] = 1,
    list_devices: Annotated[
        bool, typer.Option("--list-devices", help="List the sound cards that can record.")
    ] = False,
) -> None:
    """Record from a sound card on a schedule, into the workspace, with a JSON line a clip."""
    extras.require("record")
    if list_devices:
        _list_devices()
        return
    if machine is None:
        raise AsdError("Say which machine the microphone is at, with --machine NAME.")
    if healthy and count is None:
        raise AsdError("--healthy needs --count, or a fault that comes later would be learned too.")
    from asd_core.alerts import courier
    from asd_core.api import load_model
    from asd_core.recording.schedule import Listener, turns
    from asd_core.recording.sound_card import SoundCard
    from asd_core.workspace.intake import Intake
    from asd_core.workspace.workspace import Workspace

    workspace, loaded = Workspace(), load_model(model) if model else None
    machines = workspace.machines
    chosen = machines.named_or_added(machine) if healthy or loaded else machines.named(machine)
    if chosen is None:
        known = ", ".join(each.name for each in machines.all())
        raise AsdError(
            f"The workspace has no machine called {machine!r}. Start one with --healthy or "
            f"--model FILE{f', or choose from {known}' if known else ''}."
        )
    if loaded:
        workspace.models.adopt(chosen, loaded)
    listener = Listener(Intake(workspace), chosen, SoundCard(device, rate, channels), remark)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    remark(f"Recording {seconds:g} s of {chosen.name} every {every:g} s. Press Ctrl+C to stop.")
    verdicts = set()
    with suppress(KeyboardInterrupt), courier.running(workspace):
        for _ in islice(turns(every), count):
            line = listener.clip(seconds, label="healthy" if healthy else "")
            print(json.dumps(line), flush=True)
            verdicts.add(line["verdict"])
    if count and "unusable" in verdicts:
        raise typer.Exit(SOME_UNUSABLE)


def _list_devices() -> None:
    from asd_core.recording.sound_card import inputs

    found = inputs()
    for each in found:
        default = ", the default" if each["is_default"] else ""
        facts = f"up to {each['channels']} channels, {each['rate']} Hz{default}"
        print(f"{each['name']}, {each['system']}  ({facts})")
    if not found:
        remark("No sound card here can record. Plug one in, and close any program that uses it.")
