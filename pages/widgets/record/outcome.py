"""What became of the last take, and the way from a new machine to its first model."""

import streamlit as st

from asd_core.recording import takes
from asd_core.workspace import training
from asd_core.workspace.clips import Clip
from asd_core.workspace.machines import Machine
from asd_core.workspace.models import ADVISED_RECORDINGS
from asd_core.workspace.workspace import Workspace
from pages.widgets import place, resources, shell
from pages.widgets.clips import clip_card
from pages.widgets.text import count, escape, verdict_colour


def last_take(workspace: Workspace, machine: Machine) -> Clip | None:
    wanted = "id = ? AND machine_id = ?", st.session_state.get("last_take"), machine.id
    return next(iter(workspace.clips.where(*wanted)), None)


def take_card(workspace: Workspace, clip: Clip) -> None:
    record = workspace.models.in_use(clip.baseline_id) if clip.baseline_id else None
    found = resources.assessment(clip, record) if record else None
    said = takes.result(workspace, clip, found)
    is_judged = bool(found and clip.usable and not found.trained_on)
    headline = said.headline
    if record and found and is_judged:
        colour = verdict_colour(found.verdict, found.cause, record.still_learning)
        headline = f":{colour}[{headline}]"
    st.subheader(headline, anchor=False)
    st.caption(f"Recorded at {clip.recorded:%H:%M:%S}, for {clip.duration_s:.0f} s.")
    for sentence in said.sentences:
        st.markdown(escape(sentence))
    if clip.usable:
        clip_card.listen(clip, found)
    with st.container(horizontal=True, vertical_alignment="center"):
        if is_judged:
            place.link("explain", "See why", icon=":material/troubleshoot:", clip=clip.id)
        st.button(
            "Delete this recording",
            icon=":material/delete:",
            type="tertiary",
            key=f"delete_take_{clip.id}",
            on_click=shell.guarded(workspace.delete_clips),
            args=([clip.id],),
        )


def first_recordings(workspace: Workspace, machine: Machine) -> None:
    """Draws nothing once the machine has a model that has finished learning."""
    record = workspace.models.in_use(machine.baseline_id)
    if record and not record.still_learning:
        return
    start = takes.start(workspace, machine)
    with st.container(border=True):
        st.markdown("**Teach it the healthy sound**")
        days = f", from {count(start.days, 'day')}" if start.days else ""
        st.progress(
            min(start.recordings / ADVISED_RECORDINGS, 1.0),
            f"{count(start.recordings, 'healthy recording')}{days}",
        )
        st.markdown(start.advice)
        if start.can_train and not record:
            st.button(
                "Train the first model",
                type="primary",
                icon=":material/model_training:",
                disabled=any(j.active and j.machine_id == machine.id for j in workspace.jobs.all()),
                on_click=shell.guarded(training.queue_training),
                args=(workspace, machine, training.usual_options(workspace, machine)),
            )
