"""The jobs of `benchmarks.jobs`, done through the app in Chromium."""

import time
from collections.abc import Callable
from pathlib import Path

from playwright.sync_api import Page

from asd_core.workspace.workspace import Workspace
from benchmarks.job_cases import Case, Times
from benchmarks.measuring import timed
from benchmarks.server import Server, settle, timed_visit

_POLL_S = 0.03


def in_app(page: Page, case: Case, scratch: Path) -> Times:
    """On a server just started, so that each job pays for what it is the first to load."""
    workspace = Workspace(scratch / "app")
    machine = workspace.machines.add("Synthetic fan", synthetic=True)

    def until_done(started: Callable[[], object]) -> None:
        while not started() or any(job.active for job in workspace.jobs.all()):
            time.sleep(_POLL_S)

    def add(folder: Path) -> float:
        total = workspace.clips.count(machine.id) + case.clips
        page.get_by_text("A path on this computer").click()
        page.get_by_label("Folder, zip or file").fill(str(folder))
        settle(page)
        started = time.perf_counter()
        page.get_by_role("button", name="Add recordings").click()
        until_done(lambda: workspace.clips.count(machine.id) == total)
        return time.perf_counter() - started

    def train() -> None:
        page.locator(".st-key-train button").click()
        until_done(lambda: workspace.models.of(machine.id))

    def download(name: str) -> None:
        with page.expect_download() as downloading:
            page.get_by_role("button", name=name).click()
        downloading.value.path()

    def export() -> None:
        page.get_by_role("button", name="Export").click()
        download("Download")

    with Server(workspace.folder) as server:
        page.goto(server.url("clips"))
        times = {"import": add(case.healthy)}
        timed_visit(page, "Train")
        times["train"] = timed(train)
        times["export"] = timed(export)
        page.keyboard.press("Escape")
        timed_visit(page, "Clips")
        times["score"] = add(case.new)
        for job, name in (("explain", "Explain"), ("filter", "Listen"), ("timbre", "Timbre")):
            times[job] = timed_visit(page, name)
        timed_visit(page, "Review")
        times["report"] = timed(download, "Report")
        page.goto("about:blank")
        if "Traceback" in server.log() or any(j.state != "done" for j in workspace.jobs.all()):
            raise SystemExit(f"A job failed, so its time means nothing:\n{server.log()}")
    workspace.catalogue.close()
    return times
