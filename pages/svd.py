"""Which spectral shapes make up this machine's sound, and which does this clip break?"""

import streamlit as st

from asd_core.workspace import shapes
from pages.widgets import resources, selection, shell, stretch
from pages.widgets.closer import svd

workspace = shell.page("SVD")
machine = shell.machine()
clip = selection.clip(machine)
record = selection.model_if_any(
    machine, clip, accepts=lambda each: each.detector in shapes.SVD_DETECTORS
)
focus = stretch.chosen(clip)

if record:
    model = resources.model(record)
    parts = shapes.decompose(workspace, focus, model)
    learned_from = f"the {svd.ORIGIN_WORDS[shapes.basis_label(model)]} recordings of {record.title}"
else:
    origin = shapes.origin_for(workspace, clip)
    parts = shapes.decompose_untrained(workspace, focus, origin)
    learned_from = f"{len(origin.clips)} of the {svd.ORIGIN_WORDS[origin.label]} recordings"

# Only the open tab is drawn: a browser needs over a second for all the charts.
overview, rebuilding, listening, errors = st.tabs(
    ["Shapes", "Rebuild the clip", "Listen to shapes", "Where the models go wrong"],
    key="svd_tab",
    on_change="rerun",
)
if overview.open:
    with overview:
        svd.machine_shapes(parts, learned_from)
        svd.clip_in_shapes(parts)
if rebuilding.open:
    with rebuilding:
        svd.rebuilding(parts)
if listening.open:
    with listening:
        svd.chosen_shapes(parts)
if errors.open:
    with errors:
        svd.models_errors(workspace, machine, focus, record)
