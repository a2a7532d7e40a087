import shutil
from functools import cache

import pytest

from asd_core.audio.sound import Audio
from asd_core.audio.sources import Source
from asd_core.synthetic.machines import machine_sound
from asd_core.workspace.importing import import_recordings
from asd_core.workspace.scoring import keep_scored
from asd_core.workspace.training import train_model
from asd_core.workspace.worker import run_waiting
from asd_core.workspace.workspace import Workspace


@pytest.fixture(scope="session")
def wav():
    """The bytes of one second of a synthetic fan, different for each seed."""

    # A float WAV is stamped with the second in which it was written.
    @cache
    def make(seed, **options):
        options.setdefault("duration_s", 1)
        return Audio(machine_sound("fan", seed=seed, **options), 16_000).encoded()

    return make


@pytest.fixture
def workspace(tmp_path):
    return Workspace(tmp_path / "workspace")


@pytest.fixture(scope="session")
def _trained_once(tmp_path_factory, wav):
    workspace = Workspace(tmp_path_factory.mktemp("trained"))
    machine = workspace.machines.add("Fan")
    healthy = [Source(f"2025-01-{n + 1:02}.wav", wav(n)) for n in range(12)]
    new = [Source(f"2025-02-{n + 1:02}.wav", wav(20 + n)) for n in range(6)]
    new += [Source("2025-03-01.wav", wav(30, fault="bearing", severity=1))]
    import_recordings(workspace, healthy, machine.id, label="healthy")
    import_recordings(workspace, new, machine.id)
    train_model(workspace, machine.id)
    workspace.catalogue.close()
    return workspace.folder


@pytest.fixture
def trained(_trained_once, tmp_path):
    """Machine 1 with model 1: clips 1-12 trained on, 13-18 new and healthy, 19 faulty."""
    return Workspace(shutil.copytree(_trained_once, tmp_path / "workspace"))


@pytest.fixture
def work():
    """Runs a workspace's waiting jobs in this process, and gives the jobs that are left."""

    def run(workspace):
        keep_scored(workspace)
        for lane in ("quick", "slow"):
            with workspace.jobs.lock(lane):
                run_waiting(workspace, lane)
        return workspace.jobs.all()

    return run
