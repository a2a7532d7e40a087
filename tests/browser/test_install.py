"""The product as people install it: outside the checkout, from a wheel or from a git URL."""

import os
import shutil
import site
import socket
import subprocess
import sys
import time
import venv
from contextlib import contextmanager, suppress
from pathlib import Path

import av
import psutil
import pytest
from playwright.sync_api import expect

from asd_core.synthetic.machines import machine_sound
from tests.conftest import lacking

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


def scripts_of(environment):
    return environment / ("Scripts" if os.name == "nt" else "bin")


def install(target, folder):
    """Into a new environment with this one's libraries, but not its link to the checkout."""
    venv.create(folder)
    scripts = scripts_of(folder)
    packages = run(scripts / "python", "-c", "import site; print(site.getsitepackages()[-1])")
    Path(packages.strip(), "borrowed.pth").write_text("\n".join(site.getsitepackages()))
    options = ("--no-deps", "--no-index", "--no-build-isolation", "--ignore-installed")
    run(scripts / "python", "-m", "pip", "install", *options, target)
    return scripts


@pytest.fixture
def project(tmp_path, monkeypatch):
    if not (CHECKOUT / ".git").exists():
        pytest.skip("needs a git checkout")
    monkeypatch.delenv("PYTHONPATH", raising=False)
    return copy_of_the_project(tmp_path / "project")


@pytest.mark.parametrize("make", [wheel, git_url])
def test_the_main_job_works_once_installed(make, project, tmp_path, write, page):
    scripts = install(make(project), tmp_path / "env")
    shutil.rmtree(project / "asd_core")
    home = run(scripts / "python", "-c", "import asd_core; print(asd_core.__file__)", cwd=tmp_path)
    assert Path(home.strip()).is_relative_to(tmp_path / "env")
    licences = {path.name for path in (tmp_path / "env").rglob("asd_workbench-*/licenses/*")}
    assert licences == {"LICENSE", "NOTICE.md"}
    train_score_and_explain(scripts, tmp_path, write)
    with app(scripts, tmp_path, page):
        expect(page.get_by_role("button", name="Try the demo")).to_be_visible()


def test_the_main_job_works_with_the_newest_libraries_and_no_extras(project, tmp_path, write, page):
    python = os.environ.get("ASD_NEWEST_PYTHON") or lacking("needs a Python in ASD_NEWEST_PYTHON")
    run(python, "-m", "venv", tmp_path / "env")
    scripts = scripts_of(tmp_path / "env")
    run(scripts / "python", "-m", "pip", "install", "--no-compile", wheel(project))
    listed = run(scripts / "python", "-m", "pip", "list")
    print(run(python, "--version"), listed)
    assert not {"torch", "tabpfn", "umap-learn", "numba", "scikit-learn"} & set(listed.split())
    train_score_and_explain(scripts, tmp_path, write)
    command = [scripts / "asd", "train", "healthy", "--detector", "svd-ae", "--out", "other.asd"]
    refused = subprocess.run(command, capture_output=True, text=True, cwd=tmp_path)
    assert refused.returncode == 2
    assert 'pip install "asd-workbench[neural]"' in refused.stderr
    with app(scripts, tmp_path, page):
        expect(page.get_by_role("button", name="Try the demo")).to_be_visible()


def write_m4a(path, samples, rate=16_000):
    with av.open(path, "w") as container:
        stream = container.add_stream("aac", rate=rate, layout="mono")
        frame = av.AudioFrame.from_ndarray(samples[None].astype("float32"), "fltp", "mono")
        frame.rate = rate
        container.mux([*stream.encode(frame), *stream.encode(None)])


def train_score_and_explain(scripts, folder, write):
    for seed in range(8):
        write(f"healthy/{seed}.wav", machine_sound("fan", seed=seed, duration_s=1))
    other = machine_sound("valve", duration_s=1) + machine_sound("pump", duration_s=1)
    write("valve.wav", other)
    write_m4a(folder / "valve.m4a", other)
    run(scripts / "asd", "train", "healthy", "--out", "fan.asd", cwd=folder)
    scores = run(scripts / "asd", "score", "fan.asd", "valve.wav", "valve.m4a", cwd=folder)
    assert scores.count(",anomalous,") == 2
    for name in ("valve.wav", "valve.m4a"):
        run(scripts / "asd", "explain", "fan.asd", name, "--out", f"{name}.html", cwd=folder)
        assert name in (folder / f"{name}.html").read_text(encoding="utf-8")


@contextmanager
def app(scripts, folder, page):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command = [scripts / "asd", "app", "--port", str(port), "--no-browser"]
    server = psutil.Popen(command, cwd=folder, stdout=subprocess.DEVNULL)
    try:
        assert listening_addresses(server) == {("127.0.0.1", port)}
        page.goto(f"http://127.0.0.1:{port}")
        yield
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
