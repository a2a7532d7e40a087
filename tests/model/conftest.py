import pytest

import asd_core
from asd_core.audio.sources import find_sources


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
