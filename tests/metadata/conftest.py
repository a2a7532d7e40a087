import time

import pytest


@pytest.fixture
def in_tokyo(monkeypatch):
    """So that a zone that is dropped shows, also on a computer that keeps UTC."""
    if not hasattr(time, "tzset"):
        pytest.skip("the zone cannot be set here")
    with monkeypatch.context() as patch:
        patch.setenv("TZ", "JST-9")
        time.tzset()
        yield
    time.tzset()
