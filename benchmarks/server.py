"""The app in a process of its own, and a browser on it, for benchmarks and browser tests."""

import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
from playwright.sync_api import Locator, Page, sync_playwright

ROOT = Path(__file__).parents[1]
_START_LIMIT_S = 120
_PATIENCE_MS = 1_800_000
_SETTLED = """() => document.querySelector('h1')
    && document.querySelector('[data-testid=stApp]')?.dataset.testScriptState === 'notRunning'
    && !document.querySelector('[data-stale=true], [data-testid=stSkeleton]')"""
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


class Server:
    """`with Server(folder) as server: page.goto(server.url("explain", clip=3))`."""

    def __init__(self, workspace: Path, *options: str, **environment: str) -> None:
        self.options = options
        self.environment = os.environ | {"ASD_WORKSPACE": str(workspace)} | environment
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]

    def __enter__(self) -> "Server":
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def url(self, page: str = "", **place: object) -> str:
        query = "&".join(f"{name}={value}" for name, value in place.items())
        return f"http://127.0.0.1:{self.port}/{page}{'?' if query else ''}{query}"

    def start(self) -> None:
        self._log = tempfile.TemporaryFile("a+")  # noqa: SIM115 (closed by stop)
        options = [f"--server.port={self.port}", "--server.headless=true", *self.options]
        self.process = subprocess.Popen(
            [sys.executable, "-m", "streamlit", "run", str(ROOT / "app.py"), *options],
            env=self.environment,
            stdout=self._log,
            stderr=subprocess.STDOUT,
        )
        deadline = time.monotonic() + _START_LIMIT_S
        while self.process.poll() is None and time.monotonic() < deadline:
            with suppress(OSError), socket.create_connection(("127.0.0.1", self.port)):
                return
            time.sleep(0.05)
        raise RuntimeError(f"The app did not start:\n{self.stop()}")

    def cpu_s(self, *, workers: bool = True) -> float:
        server = psutil.Process(self.process.pid)
        processes = [server, *(server.children(recursive=True) if workers else [])]
        return sum(sum(process.cpu_times()[:2]) for process in processes)

    def log(self) -> str:
        self._log.seek(0)
        return self._log.read()

    def stop(self) -> str:
        """Kills the server and its workers outright, and gives all that they printed."""
        with suppress(psutil.NoSuchProcess):
            server = psutil.Process(self.process.pid)
            for process in (server, *server.children(recursive=True)):
                with suppress(psutil.NoSuchProcess):
                    process.kill()
        self.process.wait()
        with self._log:
            return self.log()


def settle(page: Page) -> None:
    """Waits until the page's script has run to its end."""
    page.wait_for_function(_SETTLED)


@contextmanager
def browser_page() -> Iterator[Page]:
    chromium = os.environ.get("ASD_CHROMIUM") or shutil.which("chromium")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium)
        page = browser.new_page(viewport={"width": 1400, "height": 1000})
        page.set_default_timeout(_PATIENCE_MS)
        yield page


def timed_click(target: Locator) -> float:
    """Seconds until the page is drawn, after a click that changes the URL."""
    return target.evaluate(_TIMED_CLICK) / 1000


def timed_visit(page: Page, name: str) -> float:
    return timed_click(page.get_by_test_id("stSidebarNav").get_by_role("link", name=name))
