import pytest
from fastapi.testclient import TestClient

from asd_core.service.app import create_app
from asd_core.service.tokens import Tokens
from tests.workspace.conftest import _trained_once, trained, wav  # noqa: F401


@pytest.fixture
def connect(trained):  # noqa: F811
    """Makes a client that has a token, on a service of its own."""

    def make(limits=None):
        headers = {"Authorization": f"Bearer {Tokens(trained.catalogue).add('Bench')}"}
        return TestClient(create_app(trained, limits), headers=headers)

    return make


@pytest.fixture
def client(connect):
    with connect() as client:
        yield client
