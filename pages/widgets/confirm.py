"""Deleting asks first, and names the models that learned from what is to go."""

from collections.abc import Callable, Sequence

import streamlit as st

from asd_core.workspace.workspace import Workspace
from pages.widgets import shell
from pages.widgets.text import count, escape

_MOST_NAMED = 8


def delete_button(
    label: str, key: str, question: Callable[[], str], act: Callable[[], str]
) -> None:
    """`question` gives Markdown, and is only called once the user has pressed the button."""

    def confirmed() -> str:
        st.session_state[key] = False
        return act()

    asking = st.popover(label, icon=":material/delete:", key=key, on_change="rerun")
    if asking.open:
        with asking:
            st.markdown(question())
            st.button(
                "Delete for good",
                type="primary",
                key=f"{key}_yes",
                on_click=shell.guarded(confirmed),
            )


def delete_clips(workspace: Workspace, clip_ids: Sequence[int], key: str) -> None:
    clips = count(len(clip_ids), "clip")

    def question() -> str:
        affected = models_trained_on(workspace, clip_ids)
        said = f"These models were trained on this sound, and stay as they are:\n{affected}"
        return (
            f"**Delete {clips} from the workspace?** Your original files are not touched.\n\n"
            + (said if affected else "No model was trained on this sound.")
        )

    def act() -> str:
        workspace.delete_clips(clip_ids)
        return f"Deleted {clips}."

    delete_button("Delete", key, question, act)


def models_trained_on(workspace: Workspace, clip_ids: Sequence[int]) -> str:
    """A Markdown list; empty if there are none."""
    records = workspace.models.trained_on(clip_ids)
    lines = [
        f"- {escape(workspace.machines.get(record.machine_id).name)}, {escape(record.title)}"
        for record in records[:_MOST_NAMED]
    ]
    more = len(records) - len(lines)
    return "\n".join(lines + ([f"- and {more} more"] if more else []))
