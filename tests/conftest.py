import os
import shutil
from pathlib import Path

import pytest
import soundfile
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=30, database=None)
settings.load_profile("seeded")

DATA = Path(os.environ.get("ASD_TEST_DATA", Path(__file__).parents[2] / "shared" / "data"))


def lacking(reason):
    """A user's machine may lack what a test needs; CI may not."""
    if os.environ.get("CI"):
        pytest.fail(reason)
    pytest.skip(reason)


@pytest.fixture(scope="session")
def data():
    """The folder of real recordings."""
    if not (DATA / "mimii").is_dir():
        lacking("needs the real recordings: set ASD_TEST_DATA (see docs/development.md)")
    return DATA


@pytest.fixture(scope="session")
def chromium_path():
    path = os.environ.get("ASD_CHROMIUM") or shutil.which("chromium")
    return path or lacking("needs Chromium on the PATH, or its path in ASD_CHROMIUM")


@pytest.fixture(scope="session")
def valve(data):
    """The real valve's (healthy, faulty) files, each in name order."""
    folder = data / "dcase2023" / "valve" / "test"
    return sorted(folder.glob("*_normal_*")), sorted(folder.glob("*_anomaly_*"))


@pytest.fixture
def write(tmp_path):
    """Saves (samples,) or (channels, samples) under a name, and gives the path."""

    def save(name, samples, rate=16_000, **options):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if path.suffix == ".wav":
            options.setdefault("subtype", "FLOAT")
        soundfile.write(path, samples.T, rate, **options)
        return path

    return save


@pytest.fixture(autouse=True)
def own_workspace(tmp_path, monkeypatch):
    """No test touches the user's workspace."""
    monkeypatch.setenv("ASD_WORKSPACE", str(tmp_path / "workspace"))
