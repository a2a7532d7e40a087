"""What did I bring, which are the healthy ones, and is anything wrong with the recordings?"""

import streamlit as st

from asd_core.workspace import training
from asd_core.workspace.models import TrainOptions
from pages.widgets import place, shell
from pages.widgets.clips import adding, clip_card, clip_table
from pages.widgets.clips.exclusion import exclusion_button
from pages.widgets.clips.undo import undo_button
from pages.widgets.text import LABEL_WORDS, count, escape
from pages.widgets.train.model_card import retrain_notice

GUIDE = shell.ROOT / "docs" / "recording.md"

workspace = shell.page("Clips")
machine = shell.machine()
table = workspace.scores.table(machine.id).sort_values("clip", ascending=False)
available = training.stock(workspace, machine)
untrained = machine.model_id is None

clip_table.guesses(workspace, [machine.id])
retrain_notice(workspace, machine)
if untrained and not training.obstacle(TrainOptions(), available):
    with st.container(border=True, horizontal=True, vertical_alignment="center"):
        st.markdown(
            f"**{count(available.counts['healthy'], 'healthy recording')}** to learn from.",
            width="stretch",
        )
        if st.button("Next: train", type="primary", icon=":material/arrow_forward:"):
            place.open_page("train")

with st.expander(
    "Add recordings",
    expanded=untrained or bool(table.label.eq("healthy").all()),
    icon=":material/upload:",
):
    starting = untrained and not available.counts["healthy"]
    adding.add_form(workspace, machine.id, usual_label="healthy" if starting else "")
with st.expander("How to record well", icon=":material/mic:"), shell.boundary():
    st.markdown(GUIDE.read_text(encoding="utf-8").partition("\n")[2].partition("\n## ")[0])
    place.link("record", "Record with this computer or a phone", icon=":material/mic:")

if not table.empty:
    views = {"All": table} | {
        word: table[table.label == label] for label, word in LABEL_WORDS.items()
    }
    views["Recording problems"] = table[table.flaw != ""]
    with st.container(horizontal=True, vertical_alignment="center"):
        view = st.pills(
            "Show",
            [word for word, rows in views.items() if len(rows)],
            default="All",
            required=True,
            format_func=lambda word: f"{word} ({len(views[word]):,})",
            label_visibility="collapsed",
        )
        st.space("stretch")
        wanted = st.text_input(
            "Find", placeholder="Find by name", label_visibility="collapsed", width=220
        )
        adding.table_button(workspace, machine.id)
    rows = views[view]
    columns = ("name", "label", "flaw") if view == "Recording problems" else clip_table.RECORDING
    rows = rows[rows["name"].str.contains(wanted, case=False, regex=False)] if wanted else rows
    baselines = workspace.machines.baselines(machine.id)
    chosen = (
        clip_table.choose_clips(rows, columns, "clips", baselines=baselines) if len(rows) else []
    )
    with st.container(horizontal=True, vertical_alignment="center"):
        if chosen:
            st.markdown(f"**{count(len(chosen), 'clip')}**", width="content")
            clip_table.actions(workspace, machine, chosen)
        else:
            st.caption("Tick a clip to hear it, or several to label, move or delete them.")
        undo_button(workspace, machine.id)
    if len(chosen) == 1:
        clip = workspace.clips.get(chosen[0])
        place.move(clip=clip.id)
        with st.container(border=True), shell.boundary():
            st.markdown(f"**{escape(clip.name)}**")
            if clip.problem:
                st.warning(escape(clip.problem), icon=":material/warning:")
            if clip.usable:
                clip_card.listen(clip)
                with st.container(horizontal=True, vertical_alignment="center"):
                    exclusion_button(clip)
                    place.link("explain", "Explain", icon=":material/troubleshoot:")
                    place.link("spectrogram", "Spectrogram", icon=":material/graphic_eq:")
