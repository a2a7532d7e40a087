"""What do I monitor, and what needs me?"""

import streamlit as st

from asd_core.workspace.demo import can_start, start_demo
from asd_core.workspace.training import queue_every_machine
from pages.widgets import place, shell
from pages.widgets.clips import adding, clip_table
from pages.widgets.machines.fleet import fleet_view
from pages.widgets.machines.inbox import inbox
from pages.widgets.machines.machine_settings import new_machine_form
from pages.widgets.text import count

MANY = (
    "Folder names, MIMII and DCASE names or a table say which machine each recording is of. "
    "Those that name none wait in an inbox."
)

workspace = shell.page("Machines", of_machine=False)
machines, waiting = workspace.machines.all(), workspace.clips.count(None)


def demo_button(kind: str) -> None:
    if st.button("Try the demo", type=kind, icon=":material/science:"):  # type: ignore[arg-type]
        place.move(machine=start_demo(workspace).id)
        place.open_page("review")


def train_every_machine() -> str:
    queued = queue_every_machine(workspace)
    if queued:
        return f"Training {count(queued, 'machine')}."
    return "Nothing to train: each machine is up to date, or has too few healthy recordings."


if not machines and not waiting:
    st.header("Hear when a machine starts to sound wrong", anchor=False)
    st.markdown(
        "Bring a few recordings of a healthy machine. The workbench learns them in seconds, tells "
        "you which new recordings sound wrong, shows why, and lets you hear it. "
        "Everything stays on this computer."
    )
    demo, own = st.columns(2, border=True)
    with demo:
        st.markdown("##### See it work")
        st.markdown(
            "A fan, a valve, a slider and a pump in a noisy hall, with faults from subtle to "
            "gross. The sound is synthetic and made here, so there is nothing to download."
        )
        demo_button("primary")
    with own:
        st.markdown("##### Start with your machine")
        new_machine_form(workspace)
    with st.expander("Import many machines, or a data set"):
        st.caption(MANY)
        adding.add_form(workspace, None)
else:
    with st.container(horizontal=True):
        with st.popover("Add a machine", icon=":material/add:"):
            new_machine_form(workspace)
        with st.popover("Import many", icon=":material/folder_open:"), st.container(width=560):
            st.caption(MANY)
            adding.add_form(workspace, None)
        st.button(
            "Train every machine",
            icon=":material/model_training:",
            help="Those with no model, or one that is out of date.",
            on_click=shell.guarded(train_every_machine),
        )
        if can_start(workspace):
            demo_button("secondary")
    if waiting:
        with st.expander(
            f"Inbox: {count(waiting, 'clip')}", True, icon=":material/inbox:", key="inbox_open"
        ):
            inbox(workspace)
    clip_table.guesses(workspace, [machine.id for machine in machines])
    if machines:
        fleet_view(workspace)
