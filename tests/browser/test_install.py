"""The product as people install it: outside the checkout, from a wheel or from a git URL."""

import os
import shutil
import site
import socket
import subprocess
import sys
import time
import venv
from contextlib import suppress
from pathlib import Path

import psutil
import pytest
from playwright.sync_api import expect

from asd_core.synthetic.machines import machine_sound

CHECKOUT = Path(__file__).parents[2]


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


def copy_of_the_project(folder):
    listed = run("git", "ls-files", "--cached", "--others", "--exclude-standard", cwd=CHECKOUT)
    for name in listed.splitlines():
        if (CHECKOUT / name).is_file() and not name.startswith("tests/"):
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(CHECKOUT / name, folder / name)
    return folder


def wheel(project):
    run(sys.executable, "-m", "build", "--no-isolation", cwd=project)
    return next(project.glob("dist/*.whl"))


def git_url(project):
    identity = ("-c", "user.name=test", "-c", "user.email=test@example.com")
    for step in (("init",), ("add", "."), (*identity, "commit", "-m", "Add all")):
        run("git", *step, cwd=project)
    return f"git+{project.as_uri()}"


def install(target, folder):
    """Into a new environment with this one's libraries, but not its link to the checkout."""
    venv.create(folder)
    scripts = folder / ("Scripts" if os.name == "nt" else "bin")
    packages = run(scripts / "python", "-c", "import site; print(site.getsitepackages()[-1])")
    Path(packages.strip(), "borrowed.pth").write_text("\n".join(site.getsitepackages()))
    options = ("--no-deps", "--no-index", "--no-build-isolation", "--ignore-installed")
    run(scripts / "python", "-m", "pip", "install", *options, target)
    return scripts


@pytest.mark.parametrize("make", [wheel, git_url])
def test_train_score_and_app_work_once_installed(make, tmp_path, write, page):
    if not (CHECKOUT / ".git").exists():
        pytest.skip("needs a git checkout")
    project = copy_of_the_project(tmp_path / "project")
    scripts = install(make(project), tmp_path / "env")
    shutil.rmtree(project / "asd_core")
    home = run(scripts / "python", "-c", "import asd_core; print(asd_core.__file__)", cwd=tmp_path)
    assert Path(home.strip()).is_relative_to(tmp_path / "env")

    for seed in range(8):
        write(f"healthy/{seed}.wav", machine_sound("fan", seed=seed, duration_s=1))
    write("valve.wav", machine_sound("valve", duration_s=1) + machine_sound("pump", duration_s=1))
    run(scripts / "asd", "train", "healthy", "--out", "fan.asd", cwd=tmp_path)
    assert ",anomalous," in run(scripts / "asd", "score", "fan.asd", "valve.wav", cwd=tmp_path)
    run(scripts / "asd", "explain", "fan.asd", "valve.wav", "--out", "why.html", cwd=tmp_path)

    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command = [scripts / "asd", "app", "--port", str(port), "--no-browser"]
    server = psutil.Popen(command, cwd=tmp_path, stdout=subprocess.DEVNULL)
    try:
        assert listening_addresses(server) == {("127.0.0.1", port)}
        page.goto(f"http://127.0.0.1:{port}")
        expect(page.get_by_role("button", name="Try the demo")).to_be_visible()
        page.goto("about:blank")
    finally:
        for process in [*server.children(recursive=True), server]:
            with suppress(psutil.NoSuchProcess):
                process.kill()
        server.wait()


def listening_addresses(server):
    for _ in range(600):
        family = [server, *server.children(recursive=True)]
        sockets = [each for process in family for each in process.net_connections()]
        if found := {tuple(each.laddr) for each in sockets if each.status == "LISTEN"}:
            return found
        time.sleep(0.1)
    return set()
