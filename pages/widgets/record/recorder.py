"""The browser's microphone, and the storing of what it hands in."""

import base64

import streamlit as st

from asd_core.figures.player import asset
from asd_core.recording import takes
from asd_core.workspace.intake import Intake
from asd_core.workspace.machines import Machine
from asd_core.workspace.workspace import Workspace
from pages.widgets import shell

_KINDS = {False: "New, to be checked", True: "Healthy, to learn from"}


def recorder(workspace: Workspace, machine: Machine) -> None:
    # The first model changes the key, so that "healthy" is not left on by oversight.
    is_new = machine.model_id is None
    healthy = st.radio(
        "This recording is",
        list(_KINDS),
        index=int(is_new),
        format_func=_KINDS.__getitem__,
        horizontal=True,
        key=f"take_kind_{machine.id}_{is_new}",
    )
    script = "\n".join(map(asset, [*takes.RECORDER_SCRIPTS, "recorder_app.js"]))
    mount = st.components.v2.component("asd_recorder", js=script, css=asset("recorder.css"))
    mount(
        key="recorder",
        data={
            "subject": {"machine": machine.id, "healthy": healthy},
            "received": st.session_state.get("take_received", ""),
        },
        on_take_change=shell.guarded(lambda: _receive(workspace)),
    )


def _receive(workspace: Workspace) -> None:
    """A take that could not be stored is not acknowledged, so the browser offers it again."""
    take = st.session_state.recorder.take
    if not take or take["id"] == st.session_state.get("take_received"):
        return
    if machine := next((m for m in workspace.machines.all() if m.id == take["machine"]), None):
        intake, label = Intake(workspace), "healthy" if take["healthy"] else ""
        source, started = takes.from_browser(base64.b64decode(take["wav"]))
        clip = intake.keep(intake.hear(source, machine.id, label=label, time=started))
        takes.note_processing(workspace, clip.id, take["processing"])
        st.session_state.last_take = clip.id
    else:
        shell.notify("The recording was not kept, because its machine has been deleted.", "error")
    st.session_state.take_received = take["id"]
