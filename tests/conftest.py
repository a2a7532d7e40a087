import os
import shutil
import sys
from pathlib import Path

import pytest
import soundfile
from hypothesis import settings

import asd_core
from asd_core.audio.sources import find_sources

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=30, database=None)
settings.load_profile("seeded")

_MAIN = sys.modules["__main__"]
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
def own_main_module(monkeypatch):
    """Streamlit's AppTest leaves its script as __main__, which a spawned process would run."""
    monkeypatch.setitem(sys.modules, "__main__", _MAIN)


@pytest.fixture(autouse=True)
def own_workspace(tmp_path, monkeypatch):
    """No test touches the user's workspace."""
    monkeypatch.setenv("ASD_WORKSPACE", str(tmp_path / "workspace"))


@pytest.fixture(scope="session")
def gear(data):
    """The real gear's (training, other healthy, faulty) sources: 2 s clips at 44.1 kHz."""
    healthy = find_sources(data / "gear" / "normal")
    training = [source for place, source in enumerate(healthy) if place // 5 % 2 == 0]
    others = [source for source in healthy if source not in training]
    return training, others[::5], find_sources(data / "gear" / "anomaly")[::9]


@pytest.fixture(scope="session")
def gear_model(gear):
    return asd_core.train(gear[0])


@pytest.fixture(scope="session")
def valve_model(valve):
    return asd_core.train(valve[0][1::2])
