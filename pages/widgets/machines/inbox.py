"""Clips that name no machine wait here to be assigned."""

import streamlit as st

from asd_core.workspace.workspace import Workspace
from pages.widgets import confirm, shell
from pages.widgets.clips import adding, clip_card, clip_table
from pages.widgets.text import count


def inbox(workspace: Workspace) -> None:
    table = workspace.scores.table(None).sort_values(["time", "clip"])
    st.caption("These name no machine. Tick a run of them (Shift ticks a range), and assign it.")
    columns = [column for column in clip_table.RECORDING if column != "verdict"]
    chosen = clip_table.choose_clips(table, columns, "inbox")
    with st.container(horizontal=True, vertical_alignment="center"):
        clip_ids = chosen or table["clip"].tolist()
        verb = f"Assign {count(len(chosen), 'clip') if chosen else f'all {len(table):,}'}"
        clip_table.move_form(workspace, clip_ids, verb)
        adding.table_button(workspace, None)
        if chosen:
            confirm.delete_clips(workspace, chosen, "delete_from_inbox")
    if len(chosen) == 1 and (clip := workspace.clips.get(chosen[0])).usable:
        with shell.boundary():
            clip_card.listen(clip)
