"""Background jobs, as every page shows them."""

import streamlit as st

from asd_core.workspace.jobs import Job
from asd_core.workspace.workspace import Workspace
from pages.widgets.text import count, escape

_BUSY_POLL_S = 0.5
_IDLE_POLL_S = 3.0
_MOST_SHOWN = 3
_ENDINGS = {
    "failed": "failed",
    "cancelled": "was cancelled",
    "interrupted": "was interrupted; all that it had finished is kept",
}


def jobs_panel(workspace: Workspace) -> None:
    """Also reruns the page when a job starts or ends, or `asd watch` has added something."""
    workspace.jobs.tend()
    changes = workspace.catalogue.outside_changes()
    jobs = workspace.jobs.all()
    ended = [job for job in jobs if not job.active]
    for job in [job for job in ended if job.state != "done"][-_MOST_SHOWN:]:
        _ended(workspace, job)
    for job in [job for job in ended if job.state == "done"]:
        if "\n" in job.message:
            _ended(workspace, job)
        else:
            workspace.jobs.dismiss(job.id)
            st.toast(escape(job.message), icon=":material/check_circle:")
    active = {job.id for job in jobs if job.active}
    st.fragment(_running, run_every=_BUSY_POLL_S if active else _IDLE_POLL_S)(
        workspace, active, changes
    )


def _running(workspace: Workspace, known: set[int], changes: int) -> None:
    workspace.jobs.tend()
    jobs = [job for job in workspace.jobs.all() if job.active]
    changed_elsewhere = not jobs and workspace.catalogue.outside_changes() != changes
    if changed_elsewhere or {job.id for job in jobs} != known:
        st.rerun()
    shown = [job for job in jobs if job.state == "running"] or jobs[:1]
    waiting = [job for job in jobs if job not in shown]
    if not jobs:
        return
    with st.container(border=True, gap="xsmall", key="running_jobs"):
        for job in shown:
            with st.container(horizontal=True, vertical_alignment="center"):
                doing = "Cancelling" if job.cancelling else job.message or "Starting"
                st.progress(job.share, f"**{escape(job.title)}** · {escape(doing)}")
                st.button(
                    "Cancel",
                    key=f"cancel_{job.id}",
                    on_click=workspace.jobs.cancel,
                    args=(job.id,),
                    disabled=bool(job.cancelling),
                )
        if waiting:
            with st.container(horizontal=True, vertical_alignment="center"):
                next_up = f"Next: {escape(waiting[0].title)}"
                st.caption(f"{count(len(waiting), 'more job')} waiting. {next_up}")
                if st.button("Cancel those waiting", type="tertiary"):
                    for job in waiting:
                        workspace.jobs.cancel(job.id)


def _ended(workspace: Workspace, job: Job) -> None:
    def dismiss() -> None:
        for other in workspace.jobs.all():
            if other == job or other.state == job.state == "cancelled":
                workspace.jobs.dismiss(other.id)

    with st.container(border=True, horizontal=True, vertical_alignment="center"):
        if job.state == "done":
            st.markdown(f":green[:material/check_circle:] {escape(job.message)}")
        else:
            headline = f"**{escape(job.title)} {_ENDINGS[job.state]}.**"
            st.markdown(f":orange[:material/warning:] {headline} {escape(job.message)}")
            st.button(
                "Run again",
                key=f"again_{job.id}",
                on_click=workspace.jobs.run_again,
                args=(job.id,),
            )
        st.button("Dismiss", key=f"dismiss_{job.id}", on_click=dismiss, type="tertiary")
