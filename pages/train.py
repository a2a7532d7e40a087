"""Which detector, is it done, how far can I trust it, and how do the detectors compare?"""

import streamlit as st

from asd_core.workspace import training
from asd_core.workspace.models import ADVISED_RECORDINGS
from pages.widgets import place, resources, selection, shell
from pages.widgets.clips import clip_table
from pages.widgets.text import count
from pages.widgets.train import model_card, model_history
from pages.widgets.train.comparison import comparison
from pages.widgets.train.filter_report import filter_report
from pages.widgets.train.train_form import train_form

workspace = shell.page("Train")
machine = shell.machine()
available = training.stock(workspace, machine)
record = selection.model_if_any(machine)

clip_table.guesses(workspace, [machine.id])
model_card.retrain_notice(workspace, machine)
form, result = st.columns([2, 3], border=True)
with form, shell.boundary():
    st.subheader("Train a model", anchor=False)
    train_form(workspace, machine, available)
with result, shell.boundary():
    if record:
        model_card.model_card(workspace, machine, record)
        model_card.doubted_clips(workspace, machine, record)
    else:
        st.subheader("No model yet", anchor=False)
        st.markdown(
            f"**{count(available.counts['healthy'], 'healthy recording')}** to learn from. "
            f"Three will do; {ADVISED_RECORDINGS} or more, from several days, catch far "
            "subtler faults."
        )
        if held_back := training.held_for_testing(workspace, machine):
            st.button(
                f"Learn from the {count(len(held_back), 'healthy test clip')} too",
                on_click=shell.guarded(workspace.clips.label),
                args=(held_back, "healthy"),
            )
        with st.container(horizontal=True, vertical_alignment="center"):
            place.link("clips", "Add recordings", icon=":material/add:")
            model_history.import_button(workspace, machine)

if workspace.models.of(machine.id):
    models, compare, filtering = st.tabs(
        ["Models", "Compare detectors", "Noise filter"], key="train_tab", on_change="rerun"
    )
    if models.open:
        with models:
            model_history.model_history(workspace, machine)
            if record:
                model_history.import_button(workspace, machine)
    if compare.open:
        with compare, shell.boundary():
            comparison(workspace, machine)
    if filtering.open and record:
        with filtering, shell.boundary():
            filter_report(resources.model(record))
            place.link("listen", "Hear a clip filtered", icon=":material/headphones:")
