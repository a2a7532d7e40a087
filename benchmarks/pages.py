"""How long the app makes people wait, in Chromium, with some clips and with ten times as many.

    python -m benchmarks.pages [--clips 1000] [--no-tenfold] [--only demo|pages] [--keep FOLDER]

The clips are synthetic and last 10 s (3.5 GB in all). A fifth of them train `bands`, and 20 the
other models. A first visit finds a server just started and the workspace's cache empty; the pages
are visited in the menu's order. The other times are medians of three.
"""

import argparse
import shutil
import tempfile
import time
from datetime import datetime, timedelta
from itertools import islice
from pathlib import Path
from statistics import median

from playwright.sync_api import Page

from asd_core.audio.sources import Source
from asd_core.evaluation.markdown import markdown_table
from asd_core.workspace.importing import import_recordings
from asd_core.workspace.models import TrainOptions
from asd_core.workspace.training import train_model
from asd_core.workspace.workspace import Workspace
from benchmarks.measuring import fan_clips, hardware
from benchmarks.server import Server, browser_page, settle, timed_click, timed_visit

PAGES = "Machines Record Clips Train Review Explain Listen Spectrogram SVD Timbre Map".split()
_WITH_NEXT = "Review Explain Listen Spectrogram SVD Timbre".split()
_REPEATS = 3
_AT_ONCE = 500
_FEWEST = 20
_FAULT_EVERY = 20

Waits = dict[str, tuple[float | None, float | None]]
"""Seconds at the first visit, and afterwards."""


def time_demo(page: Page, folder: Path, *, bytecode: bool) -> str:
    """From starting the server to a verdict on screen, with no workspace and no caches.

    pip compiles what it installs; some installers leave that to the first run.
    """
    folder /= f"demo-{bytecode}"
    cold = {"NUMBA_CACHE_DIR": str(folder / "numba")}
    cold |= {} if bytecode else {"PYTHONPYCACHEPREFIX": str(folder / "bytecode")}
    started = time.perf_counter()
    with Server(folder / "workspace", **cold) as server:
        page.goto(server.url())
        page.get_by_role("button", name="Try the demo").click()
        page.get_by_text("Anomalous").first.wait_for()
        seconds, cpu_s = time.perf_counter() - started, server.cpu_s()
        page.goto("about:blank")
    when = "as pip installs it" if bytecode else "with no bytecode at all"
    return (
        f"Server start to the demo's first verdict, {when}: {seconds:.1f} s ({cpu_s:.1f} s of CPU)"
    )


def fill(workspace: Workspace, clips: int) -> None:
    machine = workspace.machines.add("Synthetic fan", synthetic=True)
    learned = max(_FEWEST, clips // 5)
    healthy, faulty = fan_clips(clips), fan_clips(clips, fault="bearing")
    sources = (
        Source(
            f"{datetime(2025, 1, 1) + timedelta(hours=number):%Y-%m-%d_%H%M}.wav",
            next(faulty if number > learned and number % _FAULT_EVERY == 0 else healthy),
        )
        for number in range(clips)
    )

    def add(count: int, label: str) -> None:
        wanted = islice(sources, count)
        while some := list(islice(wanted, _AT_ONCE)):
            import_recordings(workspace, some, machine.id, label=label)

    add(_FEWEST, "healthy")
    # A page's time does not depend on how well the network has learned.
    for options in (TrainOptions("svd-ae", settings={"epochs": 1}), TrainOptions("timbre-gmm")):
        train_model(workspace, machine.id, options)
    add(learned - _FEWEST, "healthy")
    add(clips, "")
    train_model(workspace, machine.id)


def time_pages(page: Page, workspace: Workspace) -> Waits:
    shutil.rmtree(workspace.cache.folder, ignore_errors=True)
    with Server(workspace.folder) as server:
        # Any page but the first, whose link would otherwise lead nowhere new.
        page.goto(server.url("clips"))
        settle(page)
        first = {name: timed_visit(page, name) for name in PAGES}
        placing = _time_map(page, first["Map"])
        rounds = [{name: timed_visit(page, name) for name in PAGES} for _ in range(_REPEATS)]
        waits: Waits = {name: (first[name], median(r[name] for r in rounds)) for name in PAGES}
        for name in _WITH_NEXT:
            timed_visit(page, name)
            if name == "Review":
                page.get_by_role("tab", name="Clips").click()
                settle(page)
            following = page.get_by_role("button", name="Next").first
            clicks = [timed_click(following) for _ in range(_REPEATS)]
            waits[f"Next clip on {name}"] = None, median(clicks)
        page.goto("about:blank")
        if "Traceback" in server.log():
            raise SystemExit(f"A page failed, so its time means nothing:\n{server.log()}")
    return waits | placing


def _time_map(page: Page, shown_s: float) -> Waits:
    """From the click to the end of each of the Map's background jobs."""
    started = time.perf_counter() - shown_s
    page.get_by_text("clips by").filter(has_not_text="brought up to date").wait_for()
    placed_s = time.perf_counter() - started
    page.get_by_text("clips by UMAP").wait_for()
    umap_s = time.perf_counter() - started
    settle(page)
    return {"Map, until every clip is on it": (placed_s, None), "Map, until UMAP": (umap_s, None)}


def table(by_count: dict[int, Waits]) -> str:
    def cells(name: str, visit: int) -> list[str]:
        found = [waits[name][visit] for waits in by_count.values()]
        if len(found) > 1:
            found.append(found[0] and found[1] and found[1] / found[0])
        return [f"{each:.2f}" if each else "" for each in found]

    counts = [*(f"{count:,} (s)" for count in by_count), *["ratio"] * (len(by_count) > 1)]
    headings = [f"{visit}: {each}" for visit in ("First visit", "Later") for each in counts]
    names = next(iter(by_count.values()))
    return markdown_table(["Clips", *headings], [[n, *cells(n, 0), *cells(n, 1)] for n in names])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--clips", type=int, default=1000)
    parser.add_argument("--tenfold", action=argparse.BooleanOptionalAction, default=True)
    parser.add_argument("--only", choices=("demo", "pages"))
    parser.add_argument("--keep", type=Path, help="a folder to keep the filled workspaces in")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, browser_page() as page:
        for bytecode in (True, False) if options.only != "pages" else ():
            print(time_demo(page, Path(folder), bytecode=bytecode), flush=True)
        if options.only == "demo":
            return
        by_count = {}
        for count in (options.clips, 10 * options.clips)[: 1 + options.tenfold]:
            workspace = Workspace((options.keep or Path(folder)) / f"{count}-clips")
            if not workspace.machines.all():
                fill(workspace, count)
            by_count[count] = time_pages(page, workspace)
        print(f"{hardware()}.\n\n{table(by_count)}")


if __name__ == "__main__":
    main()
