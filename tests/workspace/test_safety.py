import shutil
import sqlite3
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import numpy as np
import pytest

from asd_core.audio.sources import Source
from asd_core.errors import AsdError
from asd_core.workspace import store
from asd_core.workspace.importing import import_recordings, queue_import
from asd_core.workspace.models import TrainOptions
from asd_core.workspace.training import queue_training
from asd_core.workspace.workspace import Workspace
from benchmarks.kills import kill_at_random


def test_kills_lose_nothing(tmp_path):
    landed, faults = kill_at_random(tmp_path, 8)
    assert (dict(landed), faults) == ({"upload": 2, "import": 2, "training": 2, "save": 2}, [])


@pytest.mark.parametrize("task", ["import", "training"])
def test_a_full_disk_interrupts_a_job_that_can_be_run_again(trained, wav, work, monkeypatch, task):
    trained.clips.label([13], "healthy")
    if task == "import":
        job_id = queue_import(trained, 1, uploads=[("late.wav", wav(50))])
    else:
        job_id = queue_training(trained, trained.machines.get(1), TrainOptions())
    with monkeypatch.context() as patch:
        patch.setattr(store.shutil, "disk_usage", lambda _: SimpleNamespace(free=1000))
        (job,) = work(trained)
    assert (job.state, "disk is full" in job.message) == ("interrupted", True)
    assert (trained.clips.count(1), len(trained.models.of(1))) == (19, 1)
    assert not list(trained.folder.rglob("*.partial"))
    trained.jobs.run_again(job_id)
    assert [job.state for job in work(trained)] == ["done"]
    assert trained.clips.count(1) + len(trained.models.of(1)) == 21


def test_a_catalogue_that_cannot_grow_keeps_what_it_had(trained):
    trained.catalogue.rows("PRAGMA max_page_count = 1")
    with pytest.raises(AsdError, match="disk has room"), trained.catalogue.transaction():
        trained.clips.label([19], "faulty")
        trained.clips.annotate([19], note="long " * 100_000)
    clip = Workspace(trained.folder).clips.get(19)
    assert (clip.label, clip.note) == ("", "")


def test_a_worker_process_trains_and_can_be_cancelled(trained):
    machine = trained.machines.get(1)
    endless = TrainOptions("svd-ae", preset="paper")
    unwanted = queue_training(trained, machine, endless)
    wanted = queue_training(trained, machine, TrainOptions())
    script = f"""
import time
from asd_core.workspace.workspace import Workspace
jobs = Workspace({str(trained.folder)!r}).jobs
while any(job.active for job in jobs.all()):
    jobs.tend()
    time.sleep(0.1)
"""
    with subprocess.Popen([sys.executable, "-c", script]) as server:
        while trained.jobs.get(unwanted).state == "queued" and server.poll() is None:
            time.sleep(0.05)
        trained.jobs.cancel(unwanted)
    assert [trained.jobs.get(each).state for each in (unwanted, wanted)] == ["cancelled", "done"]
    assert [record.detector for record in trained.models.of(1)] == ["bands", "bands"]


def test_several_writers_share_one_new_workspace(tmp_path, wav):
    files = [Source(f"pump {n % 2}/{n}.wav", wav(n)) for n in range(12)]

    def write(number):
        import_recordings(Workspace(tmp_path / "shared"), files[number:] + files[:number])

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(write, range(4)))
    workspace = Workspace(tmp_path / "shared")
    assert [workspace.clips.count(machine.id) for machine in workspace.machines.all()] == [6, 6]


def test_a_newer_workspace_is_refused_untouched(trained):
    trained.catalogue.rows("PRAGMA user_version = 99")
    with pytest.raises(AsdError, match="newer"):
        Workspace(trained.folder)
    assert sqlite3.connect(trained.catalogue.path).execute("PRAGMA user_version").fetchone() == (
        99,
    )


def test_the_cache_may_be_deleted_or_damaged(workspace):
    calls = []

    def compute():
        calls.append(1)
        return {"a": np.arange(6).reshape(2, 3).T}

    def get(settings):
        return workspace.cache.get("hash", settings, compute)["a"].tolist()

    assert get({"k": 1}) == get({"k": 1}) == get({"k": 2}) == [[0, 3], [1, 4], [2, 5]]
    assert len(calls) == 2
    for path in workspace.cache.folder.glob("*/*"):
        path.write_bytes(b"damaged")
    get({"k": 1})
    shutil.rmtree(workspace.cache.folder)
    get({"k": 1})
    assert len(calls) == 4
