"""Adding, renaming and deleting a machine, and starting its baseline afresh after a repair."""

from datetime import datetime

import streamlit as st

from asd_core.errors import AsdError
from asd_core.workspace.machines import Machine
from asd_core.workspace.workspace import Workspace
from pages.widgets import confirm, place, shell
from pages.widgets.text import count, escape


def new_machine_form(workspace: Workspace) -> None:
    with st.form("new_machine", border=False):
        name = st.text_input("Machine name", placeholder="Cooling pump 3")
        if st.form_submit_button("Add machine", icon=":material/add:"):
            with shell.boundary():
                place.move(machine=workspace.machines.add(name).id)
                place.open_page("clips")


def machine_settings(workspace: Workspace, machine: Machine) -> None:
    key = f"manage_{machine.id}"
    menu = st.popover("Manage", key=key, on_change="rerun")
    if not menu.open:
        return
    with menu, st.container(width=400):
        repair, rename, delete = st.tabs(["After a repair", "Rename", "Delete"])
        with repair:
            _baseline(workspace, machine, key)
        with rename:
            _rename(workspace, machine, key)
        with delete:
            _delete(workspace, machine)


def _rename(workspace: Workspace, machine: Machine, key: str) -> None:
    def rename() -> None:
        workspace.machines.rename(machine.id, st.session_state[f"{key}_name"])
        st.session_state[key] = False

    st.text_input("Name", machine.name, key=f"{key}_name")
    st.button("Save name", on_click=shell.guarded(rename))


def _baseline(workspace: Workspace, machine: Machine, key: str) -> None:
    def start() -> str:
        started = st.session_state[f"{key}_time"] or datetime.now()
        workspace.machines.start_baseline(machine.id, started, st.session_state[f"{key}_note"])
        st.session_state[key] = False
        return "New baseline started. Add healthy recordings of the repaired machine, then train."

    st.caption(
        "A repaired machine sounds different, so it needs a new model. Earlier clips keep "
        "their verdicts, and stay in the trend."
    )
    later = workspace.machines.baselines(machine.id)[1:]
    for baseline in later:
        st.markdown(f"New baseline on {baseline.started:%d %b %Y, %H:%M}. {escape(baseline.note)}")
    if later and machine.model_id is None:
        st.button(
            "Take the last one back",
            icon=":material/undo:",
            on_click=shell.guarded(workspace.machines.undo_baseline),
            args=(machine.id,),
        )
    since = st.datetime_input("Back in service since (if not just now)", None, key=f"{key}_time")
    st.text_input("What was done", placeholder="New bearings", key=f"{key}_note")
    try:
        handover = workspace.machines.handover(machine.id, since or datetime.now())
    except AsdError as error:
        st.warning(escape(error), icon=":material/block:")
        return
    said = f"Recorded since then, and so moving to the new baseline: {len(handover.moving):,}."
    if handover.undated:
        said += (
            f" Added since then with no recording time, and staying: {len(handover.undated):,}. "
            "Baseline, on Clips, moves any clip."
        )
    st.caption(said if handover.moving or handover.undated else "No clip will move.")
    st.button("Start a new baseline", type="primary", on_click=shell.guarded(start))


def _delete(workspace: Workspace, machine: Machine) -> None:
    def delete() -> str:
        workspace.delete_machine(machine.id)
        return f"Deleted {machine.name}."

    clip_ids = [row[0] for row in workspace.scores.select(machine.id, ["clip"])]
    models = count(len(workspace.models.of(machine.id)), "model")
    st.markdown(
        f"**Delete {escape(machine.name)}, with its {count(len(clip_ids), 'clip')} and {models}?** "
        "Your original files are not touched."
    )
    if affected := confirm.models_trained_on(workspace, clip_ids):
        st.markdown(f"Trained on its clips (other machines keep theirs):\n{affected}")
    st.button("Delete for good", type="primary", on_click=shell.guarded(delete))
