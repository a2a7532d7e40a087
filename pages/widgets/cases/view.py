"""Review by case: what was heard, its likely cause, its course, and one decision on it."""

import streamlit as st

from asd_core.figures.trend import course_figure
from asd_core.monitor.condition import moment
from asd_core.workspace.machines import Machine
from asd_core.workspace.monitoring.cases import Case, Note, add_note, logbook, notes
from asd_core.workspace.monitoring.course import course
from asd_core.workspace.monitoring.tracking import state_spans
from asd_core.workspace.workspace import Workspace
from pages.widgets import place, resources, shell
from pages.widgets.cases.decisions import decision_buttons
from pages.widgets.cases.examining import examination
from pages.widgets.clips.undo import undo_button
from pages.widgets.player import player
from pages.widgets.review.trend import clip_chart
from pages.widgets.text import count, escape

_MOST_LISTED = 12
_MOST_NOTES = 50


def cases_view(workspace: Workspace, machine: Machine, every: list[Case]) -> None:
    listed = [case for case in every if not case.is_stray]
    key = f"case_of_{machine.baseline_id}"
    chosen = next((c for c in listed if c.number == st.session_state.get(key)), None)
    chosen = chosen or next(iter(listed), None)
    listing, card = st.columns([1, 3.4], gap="medium")
    with listing:
        st.markdown(f"**{count(len(listed), 'case')}**")
        if len(listed) > _MOST_LISTED:
            page = st.pagination(-(-len(listed) // _MOST_LISTED))
            listed = listed[(page - 1) * _MOST_LISTED : page * _MOST_LISTED]
        with st.container(gap="xxsmall", key="case_list"):
            for case in listed:
                st.button(
                    f"**{case.number}.** {escape(case.title)}  \n"
                    f":small[{count(case.clips, 'clip')}, from {case.started:%d %b %Y}]",
                    key=f"pick_case_{case.number}",
                    type="secondary" if case is chosen else "tertiary",
                    width="stretch",
                    on_click=st.session_state.update,
                    args=({key: case.number},),
                )
        if strays := sum(case.clips for case in every if case.is_stray):
            said = f"{count(strays, 'single alarm')} besides"
            st.button(said, type="tertiary", icon=":material/arrow_forward:", on_click=_open_clips)
        undo_button(workspace, machine.id)
        if written := logbook(workspace, machine):
            with st.expander("Logbook"):
                _notes(written)
    with card, st.container(border=True), shell.boundary():
        if chosen:
            _card(workspace, machine, chosen)
        else:
            st.markdown("**No open case.** One opens when alarms that sound alike come again.")


def _open_clips(case: Case | None = None) -> None:
    st.session_state.review_tab = "Clips"
    st.session_state.queue_case = case and case.clearest_clip
    place.move(clip=case and case.clearest_clip)


def _card(workspace: Workspace, machine: Machine, case: Case) -> None:
    from asd_core.figures.explanation import player_inputs
    from asd_core.workspace.monitoring.findings import work_order, work_order_page

    record = workspace.models.get(case.model_id)
    found = examination(machine, case)
    order = work_order(workspace, machine, case, resources.model(record), found)
    badge = ":red-badge[Going on]" if case.is_present else ":gray-badge[Not heard of late]"
    with st.container(gap=None):
        st.markdown(f"{badge} **{escape(order.title)}**")
        st.caption(escape(order.course))
    st.markdown(f"##### {escape(order.finding)}")
    st.markdown(f"**What to inspect:** {escape(order.steps[-1])}")
    st.markdown(f"**How sure:** {escape(order.certainty)}")
    with st.container(horizontal=True, gap="xsmall"):
        decision_buttons(workspace, machine, case, found.cause.name if found.cause else "")
        st.space("stretch")
        st.download_button(
            "Work order",
            lambda: work_order_page(workspace, case, order),
            f"{machine.name} work order.html",
            "text/html",
            icon=":material/print:",
            help="One page to print or to mail. On a screen it plays the sound too.",
            on_click="ignore",
        )
    player(**player_inputs(found.why), key="case_player", layout="compact")
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        st.caption(f"The clearest recording: {escape(found.why.file)}", width="stretch")
        if st.button("Explain it", icon=":material/troubleshoot:"):
            place.open_page("explain", workspace.clips.get(found.clip_id))
        said = f"Its {count(case.clips, 'clip')}"
        st.button(said, icon=":material/list:", on_click=_open_clips, args=(case,))
    points, measures = course(workspace, case)
    if measures:
        figure = course_figure(points, measures, state_spans(workspace, case.baseline_id))
        clip_chart(workspace, figure, "case_course")
    _notes(notes(workspace, case))

    def write() -> None:
        add_note(workspace, case.clearest_clip, st.session_state.case_note)
        st.session_state.case_note = ""

    st.text_input(
        "Note on the case",
        placeholder="Add a note, and press Enter",
        label_visibility="collapsed",
        key="case_note",
        on_change=shell.guarded(write),
    )


def _notes(written: list[Note]) -> None:
    for note in written[-_MOST_NOTES:]:
        st.markdown(f":gray[{moment(note.written)}] {escape(note.text)}")
