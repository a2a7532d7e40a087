"""Where does this clip sit among the others?"""

import streamlit as st

from asd_core.workspace.map_layout import request_layout
from asd_core.workspace.map_spaces import open_space
from pages.widgets import selection, shell
from pages.widgets.closer import clip_map
from pages.widgets.text import escape

workspace = shell.page("Map")
machine = shell.machine()
clip = selection.clip(machine, picker=False, usable=False)
record = selection.model_if_any(machine, clip)

with st.container(horizontal=True, gap="medium"):
    by_timbre = clip_map.choose_timbre(record)
    colour_by = clip_map.choose_colouring(scored=record is not None)
    method_slot = st.container(width="content")
    lasso = clip_map.choose_lasso()

model_id = record.id if record and not by_timbre else None
space = open_space(workspace, clip.baseline_id or machine.baseline_id, model_id)
if not space.clips:
    shell.empty(f"{escape(machine.name)} has no usable recordings.", "clips", "Add recordings")
layout = request_layout(space, machine, st.session_state.setdefault("map_asked", {}))
if layout is None or not (len(layout.clip_ids) or layout.is_current):
    st.info("The map appears here once the clips are measured.", icon=":material/hourglass_top:")
else:
    with method_slot:
        by_umap = clip_map.choose_umap(layout)
    table = workspace.scores.table(machine.id, record.id if record else None)
    clip_map.chart(space, layout, table, clip, colour_by=colour_by, by_umap=by_umap, lasso=lasso)
    if lasso:
        clip_map.labelling(workspace, machine.id, table)
    else:
        clip_map.chosen_clip(clip, record)
