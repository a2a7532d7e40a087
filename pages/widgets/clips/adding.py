"""The form that brings recordings in: uploads of files, zips or a folder, or a path."""

import streamlit as st

from asd_core.workspace.importing import queue_import
from asd_core.workspace.told import apply_table
from asd_core.workspace.workspace import Workspace
from pages.widgets import shell

_KINDS = {
    "healthy": ("Healthy", "The machine running well. The model learns from these."),
    "": ("New, to be checked", "Each gets a verdict as soon as the machine has a model."),
    "faulty": ("Faulty", "Optional. The model knows them again, and you can compare detectors."),
    "clean": ("Machine only", "Optional: the machine with no other noise, to train a filter."),
    "noise": ("Noise only", "Optional: the surroundings with the machine off, to train a filter."),
}
_WAYS = ("Files or zips", "A folder", "A path on this computer")
_TABLE_HELP = (
    "A CSV with a `file` column and any of `machine`, `unit`, `label`, `domain` (the operating "
    "condition), `group` (the sitting) and `time`. It overrides what the names suggest."
)


def add_form(workspace: Workspace, machine_id: int | None, *, usual_label: str = "") -> None:
    """Without a machine, each recording goes to the one that it names.

    `usual_label` is only the first choice: it then stays, from batch to batch.
    """
    # A new key is the only way to empty an uploader.
    key = f"add_{machine_id}_{st.session_state.get('additions', 0)}"
    if machine_id is None:
        _source_form(workspace, None, "", key)
        return
    kind, source = st.columns([2, 3], gap="medium")
    label_key = f"add_label_{machine_id}"
    st.session_state.setdefault(label_key, usual_label)
    label = kind.radio(
        "These recordings are",
        list(_KINDS),
        format_func=lambda each: _KINDS[each][0],
        key=label_key,
    )
    kind.caption(_KINDS[label][1])
    with source:
        _source_form(workspace, machine_id, label, key)


def _source_form(workspace: Workspace, machine_id: int | None, label: str, key: str) -> None:
    way = st.radio("From", _WAYS, horizontal=True, label_visibility="collapsed", key="add_way")
    uploads, path = [], ""
    if way == _WAYS[2]:
        typed = st.text_input(
            "Folder, zip or file",
            placeholder="Quickest for a large set, such as MIMII or DCASE as downloaded",
            key=f"{key}_path",
        )
        path = typed.strip().strip('"')
    else:
        uploads = st.file_uploader(
            "Recordings: WAV, FLAC, MP3, M4A, a phone video and more",
            accept_multiple_files="directory" if way == _WAYS[1] else True,
            key=f"{key}_{way}",
        )
    with st.container(horizontal=True):
        adding = st.button(
            "Add recordings",
            type="primary",
            icon=":material/add:",
            disabled=way != _WAYS[2] and not uploads,
        )
        with st.popover("With a table", icon=":material/table:"):
            st.caption(_TABLE_HELP)
            table = st.file_uploader("Table", key=f"{key}_table", label_visibility="collapsed")
    if adding:
        with shell.boundary():
            queue_import(
                workspace,
                machine_id,
                uploads=((upload.name, upload.getvalue()) for upload in uploads),
                path=path,
                label=label,
                table=table.getvalue() if table else None,
            )
            st.session_state.additions = st.session_state.get("additions", 0) + 1
            st.rerun()


def table_button(workspace: Workspace, machine_id: int | None) -> None:
    """Applies a table of facts to clips that are here already."""
    key = f"facts_table_{machine_id}"

    def apply() -> str | None:
        table = st.session_state[key]
        return apply_table(workspace, machine_id, table.getvalue()) if table else None

    with st.popover("Apply a table", icon=":material/table:"):
        st.caption(_TABLE_HELP)
        st.file_uploader(
            "Table", key=key, label_visibility="collapsed", on_change=shell.guarded(apply)
        )
