"""The button that takes back a machine's last change of labels, whichever page made it."""

from collections.abc import Callable

import streamlit as st

from asd_core.workspace.undo import LabelChange
from asd_core.workspace.workspace import Workspace
from pages.widgets import shell
from pages.widgets.text import count


def undo_button(
    workspace: Workspace,
    machine_id: int,
    *,
    shortcut: str | None = None,
    then: Callable[[LabelChange], None] | None = None,
) -> None:
    """Draws nothing where there is nothing to undo."""
    change = workspace.undo.last(machine_id)
    if change is None:
        return

    def undo() -> None:
        workspace.undo.take_back(machine_id, change)
        if then:
            then(change)

    st.button(
        f"Undo: {count(len(change.clip_ids), 'clip')} {change.action}",
        icon=":material/undo:",
        shortcut=shortcut,
        key=f"undo_{change.id}",
        on_click=shell.guarded(undo),
    )
