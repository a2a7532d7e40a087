from pathlib import Path

import numpy as np
import pytest

from asd_core.synthetic.machines import machine_sound


@pytest.fixture(scope="session")
def waveforms():
    """A synthetic pump: ten healthy seconds, then three faulty ones."""
    faults = [""] * 10 + ["cavitation"] * 3
    return np.stack(
        [
            machine_sound("pump", seed=n, duration_s=1, fault=f, severity=1)
            for n, f in enumerate(faults)
        ]
    )


@pytest.fixture
def own_detector(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "examples" / "own_detector")
    from mel_gaussian import MelGaussian

    return MelGaussian
