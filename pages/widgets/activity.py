"""Background jobs, as every page shows them."""

from contextlib import suppress

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from asd_core.workspace import scoring
from asd_core.workspace.catalogue import StorageError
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


def running_jobs(workspace: Workspace) -> list[Job]:
    """Gives every job. Reruns the page when one ends, or `asd watch` has added something."""
    scoring.keep_scored(workspace)
    workspace.jobs.tend()
    changes = workspace.catalogue.outside_changes()
    jobs = workspace.jobs.all()
    active = {job.id for job in jobs if job.active}
    poll_s = _BUSY_POLL_S if active else _IDLE_POLL_S
    st.fragment(_running, run_every=poll_s)(workspace, active, changes, [True])
    return jobs


def ended_jobs(workspace: Workspace, jobs: list[Job], *, other_news: bool) -> None:
    """Good news passes by, remarks stay until later news, and failures until they are dismissed."""
    ended = [job for job in jobs if not job.active and not scoring.is_paused_scoring(job)]
    done = [job for job in ended if job.state == "done"]
    read = st.session_state.get("jobs_read", set())
    st.session_state.jobs_read = {job.id for job in done}
    news = [job for job in done if "\n" not in job.message]
    overtaken = other_news or any(job.id not in read for job in done)
    passing = [job for job in done if job in news or (overtaken and job.id in read)]
    with suppress(StorageError):
        for job in passing:
            workspace.jobs.dismiss(job.id)
    if news:
        more = f" And {len(news) - 1:,} more." if news[1:] else ""
        st.toast(escape(news[-1].message + more), icon=":material/check_circle:")
    staying = [job for job in ended if job not in passing]
    # Cancel all may have ended dozens: the newest of each kind stands for them.
    cancelled = {job.task: job for job in staying if job.state == "cancelled"}.values()
    for job in [j for j in staying if j.state != "cancelled" or j in cancelled][-_MOST_SHOWN:]:
        _ended(workspace, job)


def _running(workspace: Workspace, known: set[int], changes: int, first_run: list[bool]) -> None:
    workspace.jobs.tend()
    jobs = [job for job in workspace.jobs.all() if job.active]
    changed_elsewhere = not jobs and workspace.catalogue.outside_changes() != changes
    # A rerun from within the page's own run would swallow the click that started it.
    if first_run:
        first_run.clear()
    elif changed_elsewhere or {job.id for job in jobs} != known:
        st.rerun()
    shown = [job for job in jobs if job.state == "running"] or jobs[:1]
    waiting = [job for job in jobs if job not in shown]

    def cancel(unwanted: list[Job]) -> None:
        for job in filter(scoring.can_be_cancelled, reversed(unwanted)):
            workspace.jobs.cancel(job.id)

    def row(unwanted: list[Job], label: str, key: str) -> DeltaGenerator:
        line = st.container(horizontal=True, vertical_alignment="center", wrap=False)
        left = line.container()
        if any(map(scoring.can_be_cancelled, unwanted)):
            line.button(label, key=key, on_click=cancel, args=(unwanted,), type="tertiary")
        return left

    with st.container(gap=None, key="running_jobs"):
        for job in shown:
            doing = "Cancelling" if job.cancelling else job.message or "Starting"
            text = f"**{escape(job.title)}** · {escape(doing)}"
            row([job], "Cancel", f"cancel_{job.id}").progress(job.share, text)
        if waiting:
            text = f"{count(len(waiting), 'more job')} waiting. Next: {escape(waiting[0].title)}"
            row(jobs, "Cancel all", "cancel_all").caption(text, wrap=False)


def _ended(workspace: Workspace, job: Job) -> None:
    def dismiss() -> None:
        for other in workspace.jobs.all():
            alike = other.state == job.state == "cancelled" and not scoring.is_paused_scoring(other)
            if other == job or alike:
                workspace.jobs.dismiss(other.id)

    with st.container(border=True, horizontal=True, vertical_alignment="center"):
        if job.state == "done":
            st.markdown(f":blue[:material/info:] {escape(job.message)}", width="stretch")
        else:
            headline = f"**{escape(job.title)} {_ENDINGS[job.state]}.**"
            st.markdown(
                f":orange[:material/warning:] {headline} {escape(job.message)}", width="stretch"
            )
            st.button(
                "Run again",
                key=f"again_{job.id}",
                on_click=workspace.jobs.run_again,
                args=(job.id,),
            )
        st.button("Dismiss", key=f"dismiss_{job.id}", on_click=dismiss, type="tertiary")
