"""How long the app makes people wait, in Chromium.

    python -m benchmarks.pages [--clips 1000] [--only demo|pages] [--keep FOLDER]

The clips are synthetic and last 10 s. A fifth of them train `bands`, and 20 the other models.
"""

import argparse
import os
import shutil
import tempfile
import time
from datetime import datetime, timedelta
from pathlib import Path
from statistics import median

from playwright.sync_api import Locator, Page, sync_playwright

from asd_core.audio.sound import Audio
from asd_core.audio.sources import Source
from asd_core.evaluation.markdown import markdown_table
from asd_core.parallel import map_in_threads
from asd_core.synthetic.machines import machine_sound
from asd_core.workspace.importing import import_recordings
from asd_core.workspace.models import TrainOptions
from asd_core.workspace.training import train_model
from asd_core.workspace.workspace import Workspace
from benchmarks.server import Server, settle

PAGES = "Machines Clips Train Review Explain Listen Spectrogram SVD Timbre Map".split()
_REPEATS = 5
_AT_ONCE = 200
_PATIENCE_MS = 1_800_000
# Resolves once the run that the click starts has ended and a frame has been drawn.
_TIMED_CLICK = """element => new Promise(resolve => {
    const app = document.querySelector('[data-testid=stApp]'), start = performance.now();
    const place = location.href;
    const check = () => {
        const done = location.href !== place && app.dataset.testScriptState === 'notRunning'
            && !document.querySelector('[data-stale=true], [data-testid=stSkeleton]');
        if (ran && done) requestAnimationFrame(() => resolve(performance.now() - start));
        else requestAnimationFrame(check);
    };
    let ran = false;
    new MutationObserver(() => { ran = true; })
        .observe(app, { attributeFilter: ['data-test-script-state'] });
    element.click();
    check();
})"""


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
    first = datetime(2025, 1, 1)

    def source(number: int) -> Source:
        fault = "bearing" if number > clips // 5 and number % 20 == 0 else ""
        sound = Audio(machine_sound("fan", seed=number, fault=fault), 16_000)
        name = f"{first + timedelta(hours=number):%Y-%m-%d_%H%M}.flac"
        return Source(name, sound.encoded("FLAC", "PCM_16"))

    def add(start: int, end: int, label: str) -> None:
        for at in range(start, end, _AT_ONCE):
            sources = list(map_in_threads(source, range(at, min(at + _AT_ONCE, end))))
            import_recordings(workspace, sources, machine.id, label=label)

    add(0, 20, "healthy")
    for detector in ("svd-ae", "timbre-gmm"):
        train_model(workspace, machine.id, TrainOptions(detector))
    add(20, max(20, clips // 5), "healthy")
    add(max(20, clips // 5), clips, "")
    train_model(workspace, machine.id)


def time_pages(page: Page, workspace: Workspace) -> list[list[str]]:
    """For each page: the median and the longest wait, and the median of the server's CPU time."""

    def click(target: Locator) -> tuple[float, float]:
        cpu_s = server.cpu_s(workers=False)
        return target.evaluate(_TIMED_CLICK) / 1000, server.cpu_s(workers=False) - cpu_s

    def go(name: str) -> tuple[float, float]:
        return click(page.get_by_test_id("stSidebarNav").get_by_role("link", name=name))

    with Server(workspace.folder) as server:
        page.goto(server.url("explain"))
        settle(page)
        for name in PAGES:
            go(name)
        while any(job.active for job in workspace.jobs.all()):
            page.wait_for_timeout(1000)
        rounds = [[go(name) for name in PAGES] for _ in range(_REPEATS + 1)][1:]
        timed = {name: [each[place] for each in rounds] for place, name in enumerate(PAGES)}
        for name in ("Explain", "Review"):
            go(name)
            following = page.get_by_role("button", name="Next").first
            timed[f"Next clip on {name}"] = [click(following) for _ in range(_REPEATS)]
        if "Traceback" in server.log():
            raise SystemExit(f"A page failed, so its time means nothing:\n{server.log()}")
    rows = []
    for name, pairs in timed.items():
        waits, cpu = zip(*pairs, strict=True)
        rows.append([name, *(f"{s:.2f}" for s in (median(waits), max(waits), median(cpu)))])
    return rows


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--clips", type=int, default=1000)
    parser.add_argument("--only", choices=("demo", "pages"))
    parser.add_argument("--keep", type=Path, help="a folder to keep the filled workspace in")
    options = parser.parse_args()
    chromium = os.environ.get("ASD_CHROMIUM") or shutil.which("chromium")
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium)
        page = browser.new_page(viewport={"width": 1400, "height": 1000})
        page.set_default_timeout(_PATIENCE_MS)
        for bytecode in (True, False) if options.only != "pages" else ():
            print(time_demo(page, Path(folder), bytecode=bytecode), flush=True)
        if options.only != "demo":
            workspace = Workspace((options.keep or Path(folder)) / f"{options.clips}-clips")
            if not workspace.machines.all():
                fill(workspace, options.clips)
            headings = [f"{options.clips:,} clips", "Median (s)", "Slowest (s)", "Server CPU (s)"]
            print(markdown_table(headings, time_pages(page, workspace)))


if __name__ == "__main__":
    main()
