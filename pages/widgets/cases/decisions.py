"""The buttons that settle a whole case."""

from collections.abc import Callable

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from asd_core.workspace.machines import Machine
from asd_core.workspace.monitoring import decisions
from asd_core.workspace.monitoring.cases import Case
from asd_core.workspace.workspace import Workspace
from pages.widgets import shell
from pages.widgets.text import count


def decision_buttons(workspace: Workspace, machine: Machine, case: Case, suggested: str) -> None:
    """`suggested` is a name for the fault."""
    key, clips = f"case_{case.baseline_id}_{case.number}", count(case.clips, "recording")
    given = st.session_state

    def closing(menu: str, act: Callable[[], str]) -> Callable[[], None]:
        def run() -> str:
            given[f"{key}_{menu}"] = False
            return act()

        return shell.guarded(run)

    def menu(label: str, name: str, *, leads: bool = False) -> DeltaGenerator:
        opened = st.popover(
            label, type="primary" if leads else "secondary", key=f"{key}_{name}", on_change="rerun"
        )
        return opened.container(width=380)

    def confirm() -> str:
        return decisions.confirm_fault(workspace, machine, case, given[f"{key}_name"])

    def repair() -> str:
        done, since, keep = (given[f"{key}_{name}"] for name in ("done", "since", "keep"))
        return decisions.close_with_repair(
            workspace, machine, case, done, back_in_service=since, keep_model=keep
        )

    fault = menu("Rename" if case.fault else "It is a fault", "fault", leads=not case.fault)
    with fault, st.form(f"{key}_naming", border=False):
        st.text_input(
            "What do you call this fault?",
            case.fault or case.sounds_like or suggested,
            max_chars=decisions.LONGEST_FAULT_NAME,
            key=f"{key}_name",
        )
        st.caption(f"It covers these {clips} and later ones like them, until the repair.")
        st.form_submit_button(
            "Confirm the fault", type="primary", on_click=closing("fault", confirm)
        )
    with menu("It is normal", "normal"):
        st.markdown(
            f"For a load or a speed that the model has not heard. It learns these {clips} as "
            "healthy, and **this sound raises no more alarms.**"
        )
        accept = closing("normal", lambda: decisions.accept_as_normal(workspace, machine, case))
        st.button("Learn it as normal", type="primary", on_click=accept)
    with menu("The set-up changed", "set_up"):
        st.markdown("The microphone or its gain was changed, or the sound was not the machine's.")
        dismiss = closing("set_up", lambda: decisions.dismiss(workspace, case))
        st.button("It was passing: dismiss the case", on_click=dismiss)
        keep = closing("set_up", lambda: decisions.keep_set_up(workspace, machine, case))
        st.button("It stays so: learn the machine afresh", on_click=keep)
        st.caption(f"That starts a new baseline, and takes these {clips} as healthy.")
    repaired = menu("Repaired", "repair", leads=bool(case.fault))
    with repaired, st.form(f"{key}_repairing", border=False):
        st.text_input("What was done", placeholder="New bearings", key=f"{key}_done")
        st.datetime_input("Back in service since (if not just now)", None, key=f"{key}_since")
        st.checkbox("It should sound as it did when healthy", True, key=f"{key}_keep")
        st.caption("If not, it needs new healthy recordings. All its cases close.")
        st.form_submit_button("Close the case", type="primary", on_click=closing("repair", repair))
