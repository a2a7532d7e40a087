import os
import socket
import ssl
import struct
import time
from datetime import datetime, timedelta
from types import SimpleNamespace

import psutil
import pytest
from fastapi.testclient import TestClient

from asd_core.errors import AsdError
from asd_core.service.app import create_app
from asd_core.service.limits import Limits
from asd_core.service.phone import certificate, pairing, routes
from asd_core.service.server import check_certificate
from asd_core.service.tokens import Tokens
from asd_core.workspace.workspace import Workspace
from tests.workspace.conftest import _trained_once, trained, wav  # noqa: F401


@pytest.fixture
def workspace(trained):  # noqa: F811
    return trained


@pytest.fixture
def stranger(workspace):
    app = create_app(workspace, Limits(body_bytes=100_000))
    app.include_router(routes.router)
    return TestClient(app)


@pytest.fixture
def phone(stranger, workspace):
    token = stranger.post("/phone/pair", content=pairing.new_code(workspace)).json()["token"]
    return TestClient(stranger.app, headers={"Authorization": f"Bearer {token}"})


@pytest.fixture
def send(phone, wav):  # noqa: F811
    def post(seed, when="2025-04-01T10:00:00", sound=None, **query):
        stamp = f"GUANO|Version: 1.0\nTimestamp: {when}\n".ljust(80).encode()
        body = wav(seed, **sound or {})[8:] + b"guan" + struct.pack("<I", len(stamp)) + stamp
        file = b"RIFF" + struct.pack("<I", len(body)) + body
        return phone.post("/phone/takes", params={"machine": "Fan"} | query, content=file)

    return post


def test_a_code_pairs_one_phone_and_only_for_a_while(stranger, workspace):
    old = pairing.new_code(workspace)
    (file,) = pairing.folder(workspace).glob("*.code")
    os.utime(file, (0, time.time() - 60 * pairing.GOOD_FOR_MINUTES))
    assert stranger.post("/phone/pair", content=old).status_code == 403
    code = pairing.new_code(workspace)
    tries = ["", "mistyped", code, code]
    replies = [stranger.post("/phone/pair", content=each).status_code for each in tries]
    assert replies == [403, 403, 200, 403]


def test_only_the_page_is_open_to_a_phone_that_is_unpaired_or_revoked(stranger, phone, workspace):
    assert phone.get("/phone/machines").status_code == 200
    Tokens(workspace.catalogue).revoke(1)
    certificate.ensure(workspace, ["127.0.0.1"])
    for client in (stranger, phone):
        assert client.get("/phone/").status_code == 200
        assert client.get("/phone/server.pem").status_code == 404
        assert client.get("/phone/machines").status_code == 401
        assert client.post("/phone/takes?machine=Fan", content=b"x").status_code == 401


def test_overdue_machines_come_first_and_the_demo_last(phone, workspace):
    workspace.machines.add("A new pump")
    workspace.machines.add("A demo", synthetic=True)
    listed = phone.get("/phone/machines").json()
    assert [each["name"] for each in listed] == ["Fan", "A new pump", "A demo"]
    assert "Overdue" in listed[0]["title"]


def test_a_late_take_keeps_its_time_and_a_repeat_counts_once(send, workspace):
    fault = {"fault": "bearing", "severity": 1}
    first, again = (send(70, sound=fault, processing="automatic gain").json() for _ in range(2))
    assert first == again
    assert "Anomalous" in first["headline"]
    assert "Recorded with automatic gain on." in first["sentences"]
    (clip,) = workspace.clips.of(1)[19:]
    assert (clip.recorded, clip.label) == (datetime(2025, 4, 1, 10), "")


def test_a_new_machine_is_guided_and_a_fast_clock_gives_no_future_clip(send, phone, workspace):
    pump = workspace.machines.add("Pump")
    reply = send(71, datetime.now() + timedelta(days=9), machine="Pump", healthy=True)
    assert reply.json()["headline"] == "Saved as healthy"
    assert workspace.clips.of(pump.id)[0].recorded <= datetime.now()
    assert "Record 2 more" in phone.get("/phone/machines").json()[1]["advice"]


def test_bad_takes_are_refused_and_store_nothing(send, phone, workspace):
    assert send(72, machine="Deleted").status_code == 404
    assert send(72, sound={"duration_s": 2}).status_code == 413
    for body in (b"", b"no sound"):
        assert phone.post("/phone/takes?machine=Fan", content=body).status_code == 422
    assert workspace.clips.count(1) == 19


def shake_hands(workspace, pem, host):
    """In memory, as a client that trusts only the workspace's authority."""
    trusting = ssl.create_default_context(cafile=certificate.authority_file(workspace))
    serving = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    serving.load_cert_chain(pem)
    up, down = ssl.MemoryBIO(), ssl.MemoryBIO()
    client = trusting.wrap_bio(down, up, server_hostname=host)
    for side in (client, serving.wrap_bio(up, down, server_side=True)):
        with pytest.raises(ssl.SSLWantReadError):
            side.do_handshake()
    client.do_handshake()


def test_the_certificate_is_kept_until_an_address_is_new():
    workspace = Workspace()
    pem, _ = certificate.ensure(workspace, ["192.0.2.7"])
    assert certificate.ensure(workspace, ["192.0.2.7"]) == (pem, False)
    shake_hands(workspace, pem, "192.0.2.7")
    with pytest.raises(ssl.SSLCertVerificationError):
        shake_hands(workspace, pem, "pump.test")
    assert certificate.ensure(workspace, ["pump.test"]) == (pem, True)
    assert certificate.ensure(workspace, ["pump.test", "192.0.2.7"]) == (pem, False)
    shake_hands(workspace, pem, "pump.test")
    kept = b"".join(path.read_bytes() for path in pem.parent.iterdir())
    assert kept.count(b"PRIVATE KEY") == 2, "one BEGIN and one END: the authority's key is gone"


def test_the_address_is_the_host_given_or_else_the_computers_own(monkeypatch):
    own = {"lo": "127.0.0.1", "eth0": "192.0.2.7", "eth1": "192.0.2.8", "wlan0": "192.0.2.9"}
    listed = {n: [SimpleNamespace(family=socket.AF_INET, address=a)] for n, a in own.items()}
    stats = {name: SimpleNamespace(isup=name != "eth1") for name in own}
    monkeypatch.setattr(psutil, "net_if_addrs", lambda: listed)
    monkeypatch.setattr(psutil, "net_if_stats", lambda: stats)
    assert pairing.reachable_hosts("pump.test", "192.0.2.7") == ["pump.test"]
    assert pairing.reachable_hosts("0.0.0.0", "0.0.0.0") == ["192.0.2.9", "192.0.2.7"]
    del listed["eth0"], listed["wlan0"]
    with pytest.raises(AsdError, match="no network"):
        pairing.reachable_hosts("0.0.0.0", "0.0.0.0")


def test_the_page_is_announced_only_while_it_is_served():
    workspace = Workspace()
    with pairing.announced(workspace, ["::1"], 8000):
        assert pairing.served_at(workspace) == ["https://[::1]:8000/phone/"]
    assert pairing.served_at(workspace) == []


def test_a_certificate_that_cannot_be_used_is_named(tmp_path):
    pem, _ = certificate.ensure(Workspace(), ["127.0.0.1"])
    check_certificate(pem, None)
    for mistaken in (tmp_path / "absent.pem", pem.with_name("authority.crt")):
        with pytest.raises(AsdError, match=f"{mistaken.name} cannot be used"):
            check_certificate(mistaken, None)
