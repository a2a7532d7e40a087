import re
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect, sync_playwright

from asd_core.workspace.importing import import_recordings
from asd_core.workspace.training import train_model
from asd_core.workspace.workspace import Workspace
from benchmarks.server import Server, settle

PATIENCE_MS = 90_000
expect.set_options(timeout=PATIENCE_MS)


@pytest.fixture(scope="module")
def browser(chromium_path):
    """Closed after each module, since Playwright keeps an event loop running in this thread."""
    with sync_playwright() as playwright:
        arguments = ["--autoplay-policy=no-user-gesture-required", "--mute-audio"]
        yield playwright.chromium.launch(executable_path=chromium_path, args=arguments)


@pytest.fixture
def page(browser):
    """A new tab. The test fails if it asks another host for anything, or ends on a failure."""
    context = browser.new_context(viewport={"width": 1400, "height": 1000})
    context.set_default_timeout(PATIENCE_MS)
    outside = []

    def refuse(route):
        outside.append(route.request.url)
        route.abort()

    def is_outside(url):
        return url.startswith("http") and urlsplit(url).hostname != "127.0.0.1"

    context.route(is_outside, refuse)
    tab = context.new_page()
    yield tab
    failures = tab.get_by_test_id("stException").or_(
        tab.get_by_text(re.compile("Something unexpected"))
    )
    shown = failures.all_inner_texts()
    context.close()
    assert not outside
    assert not shown


@pytest.fixture(scope="session")
def populated(tmp_path_factory, valve):
    """A workspace that all browser tests share: add your own machines, and change no others.

    Machine 1, "Valve", has 12 healthy clips (ids 1-12), 4 new healthy ones (13-16), 4 new faulty
    ones (17-20), and a `bands` model (id 1) that has scored them all.
    """
    healthy, faulty = ([path for path in paths if "source" in path.name] for paths in valve)
    workspace = Workspace(tmp_path_factory.mktemp("populated"))
    machine = workspace.machines.add("Valve")
    import_recordings(workspace, healthy[:12], machine.id, label="healthy")
    new = import_recordings(workspace, healthy[12:16] + faulty[8:12], machine.id)
    workspace.clips.settle_guesses(new.clip_ids, accept=False)
    train_model(workspace, machine.id)
    return workspace


@pytest.fixture(scope="session")
def server(populated):
    """The app on the shared workspace."""
    with Server(populated.folder) as running:
        yield running
        print(running.log())


@pytest.fixture
def visit(page, server):
    """`visit("explain", machine=1, clip=17)` opens a page of the shared app, and gives the tab."""

    def go(name="", **place):
        page.goto(server.url(name, **place))
        settle(page)
        return page

    return go


@pytest.fixture
def own_server(tmp_path):
    """A fresh app on an empty workspace, `tmp_path / "workspace"`. It costs a few seconds."""
    with Server(tmp_path / "workspace") as running:
        yield running
        print(running.log())
