"""What is wrong with the machine, and do I agree with the verdicts?"""

from collections import Counter

import streamlit as st

from asd_core.workspace import review
from asd_core.workspace.scoring import queue_model
from pages.widgets import place, selection, shell
from pages.widgets.cases.state import state_notice
from pages.widgets.cases.view import cases_view
from pages.widgets.clips import clip_table
from pages.widgets.review.exports import export_buttons
from pages.widgets.review.review_queue import review_queue
from pages.widgets.review.trend import trend_view
from pages.widgets.text import count, escape, outcome_counts
from pages.widgets.train import model_card

workspace = shell.page("Review")
machine = shell.machine()
busy = any(job.active and job.machine_id == machine.id for job in workspace.jobs.all())
record = selection.model_if_any(machine)
history = workspace.scores.table(machine.id)

if record is None:
    if busy:
        st.info("The verdicts will appear here in a moment.", icon=":material/hourglass_top:")
    elif history.score.notna().any():
        st.info("The new baseline has no model yet. This is the machine's history.")
        place.link("train", "Train a model", icon=":material/model_training:")
        trend_view(workspace, machine, history)
    else:
        shell.empty(f"{escape(machine.name)} has no model yet.", "train", "Train a model")
else:
    table = (
        history if record.id == machine.model_id else workspace.scores.table(machine.id, record.id)
    )
    table = table[table.baseline == machine.baseline_id]
    status = review.status(workspace, machine)
    # In one container, so that a notice that comes or goes does not redraw the queue.
    with st.container():
        state_notice(status.condition)
        if record.id != machine.model_id:
            st.info(f"These verdicts are by {escape(record.title)}, which is not in use.")
        if record.still_learning:
            st.info(
                "**The model is still learning,** and may miss a fault. See Train for what to add.",
                icon=":material/school:",
            )
        model_card.retrain_notice(workspace, machine)

    new = review.new_clips(table)
    with st.container(horizontal=True, vertical_alignment="center"):
        badges = outcome_counts(Counter(new.outcome))
        st.markdown(f"**{count(len(new), 'new clip')}** {' '.join(badges)}", width="stretch")
        if not busy and (unscored := int(table.due.sum())):
            st.button(
                f"Score {count(unscored, 'more clip')}",
                on_click=shell.guarded(queue_model),
                args=(workspace, record),
            )
        model_card.false_alarm_rate(workspace, record)
        exported = history if record.id == machine.model_id else table
        export_buttons(machine, record, exported, new)

    # A widget forgets its state on another page, and Back should find the tab that was left.
    if place.went_back() and "review_tab_left" in st.session_state:
        st.session_state.review_tab = st.session_state.review_tab_left
    every = status.cases
    if "review_tab" not in st.session_state:
        by_case = place.here().clip is None and not all(case.is_stray for case in every)
        st.session_state.review_tab = "Cases" if by_case else "Clips"
    case_tab, queue, trend, verdicts = st.tabs(
        ["Cases", "Clips", "Trend", "All verdicts"], key="review_tab", on_change="rerun"
    )
    st.session_state.review_tab_left = st.session_state.review_tab
    if case_tab.open:
        with case_tab:
            cases_view(workspace, machine, every)
    if queue.open:
        with queue:
            review_queue(workspace, record, table, every)
    if trend.open:
        with trend, shell.boundary():
            trend_view(workspace, machine, history)
    if verdicts.open:
        with verdicts:
            rows = exported[exported.verdict != ""]
            st.caption("Tick a clip to see why it got its verdict.")
            for clip_id in clip_table.choose_clips(
                rows, clip_table.VERDICT, "verdicts", many=False
            ):
                place.open_page("explain", workspace.clips.get(clip_id))
