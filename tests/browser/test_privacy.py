"""Who can reach the app. Every request goes to a server that the test started, on loopback."""

import http.client
import os
import socket
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import psutil
import pytest
from playwright.sync_api import expect

from benchmarks.server import Server
from pages.access import accounts

NOBODY = 65534
UPGRADE = {
    "Connection": "Upgrade",
    "Upgrade": "websocket",
    "Sec-WebSocket-Version": "13",
    "Sec-WebSocket-Key": "AAAAAAAAAAAAAAAAAAAAAA==",
}
# Runs as the server starts, and notes each call that would have left the process.
MOCKS = """
import pathlib, webbrowser
from streamlit import net_util

def noting(name):
    path = pathlib.Path(__file__).with_name(name)
    path.touch()
    return lambda *arguments: path.write_text(repr(arguments)) and None

net_util.get_external_ip = net_util.get_internal_ip = noting("lookup")
webbrowser.open = noting("opened")
"""
as_root = pytest.mark.skipif(
    sys.platform != "linux" or os.geteuid() != 0, reason="only root can act as another account"
)


@pytest.fixture(scope="module")
def mocks(tmp_path_factory):
    folder = tmp_path_factory.mktemp("mocks")
    (folder / "sitecustomize.py").write_text(MOCKS)
    return folder


@pytest.fixture(scope="module")
def app(mocks):
    with Server(mocks / "workspace", "--server.headless=false", PYTHONPATH=str(mocks)) as running:
        assert (mocks / "lookup").exists()
        yield running


def socket_of(user, family=socket.AF_INET):
    os.seteuid(user)
    try:
        return socket.socket(family)
    finally:
        os.seteuid(0)


def status(app, path, headers, client=None):
    connection = http.client.HTTPConnection("127.0.0.1", app.port)
    with client or socket.socket() as connection.sock:
        host = "::ffff:127.0.0.1" if connection.sock.family == socket.AF_INET6 else "127.0.0.1"
        connection.sock.connect((host, app.port))
        connection.request("GET", path, headers=headers)
        return connection.getresponse().status


def stream_status(app, client=None, **headers):
    return status(app, "/_stcore/stream", UPGRADE | headers, client)


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost"])
def test_the_owner_needs_no_extra_step(app, host):
    address = f"{host}:{app.port}"
    assert status(app, "/", {"Host": address}) == 200
    assert stream_status(app, Host=address, Origin=f"http://{address}") == 101


def test_the_browser_is_opened_on_the_app(app, mocks):
    assert status(app, "/", {}) == 200
    assert app.url().rstrip("/") in (mocks / "opened").read_text()


@pytest.mark.parametrize(
    "origin",
    ["http://127.0.0.1:1", "http://localhost:1", "http://localhost", "https://a.example", "null"],
)
def test_another_page_is_refused_with_no_lookup(app, mocks, origin):
    assert stream_status(app, Origin=origin) == 403
    assert status(app, "/_stcore/health", {"Origin": origin}) == 403
    assert (mocks / "lookup").read_text() == ""


def test_a_name_that_was_pointed_at_this_computer_is_refused(app):
    address = f"a.example:{app.port}"
    assert status(app, "/", {"Host": address}) == 400
    assert stream_status(app, Host=address, Origin=f"http://{address}") in (400, 403)


def test_a_page_on_another_port_can_link_to_the_app_and_no_more(app, page):
    class Neighbour(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.end_headers()
            self.wfile.write(f"<a href={app.url()}>Go</a><iframe src={app.url()}>".encode())

    with ThreadingHTTPServer(("127.0.0.1", 0), Neighbour) as neighbour:
        threading.Thread(target=neighbour.serve_forever, daemon=True).start()
        with page.expect_response(app.url()) as framed:
            page.goto(f"http://127.0.0.1:{neighbour.server_port}")
        neighbour.shutdown()
    assert framed.value.status == 403
    connect = """url => new Promise(resolve => Object.assign(new WebSocket(url),
        {onopen: () => resolve('open'), onerror: () => resolve('refused')}))"""
    stream = f"ws://127.0.0.1:{app.port}/_stcore/stream"
    assert page.evaluate(connect, stream) == "refused"
    with page.expect_response(app.url()) as linked:
        page.get_by_role("link").click()
    assert linked.value.headers["content-security-policy"] == "frame-ancestors 'self'"
    expect(page.get_by_role("button", name="Try the demo")).to_be_visible()
    assert page.evaluate(connect, stream) == "open"


@as_root
@pytest.mark.parametrize("family", [socket.AF_INET, socket.AF_INET6])
def test_another_account_is_refused(app, family):
    assert stream_status(app, socket_of(0, family)) == 101
    assert stream_status(app, socket_of(NOBODY, family)) == 403
    assert status(app, "/media/any.wav", {}, socket_of(NOBODY, family)) == 403


@as_root
def test_another_account_cannot_name_the_owners_connection_as_its_own(app):
    with socket.create_connection(("127.0.0.1", app.port)) as owners:
        claim = {"X-Forwarded-For": f"127.0.0.1:{owners.getsockname()[1]}"}
        assert stream_status(app, socket_of(NOBODY), **claim) == 403


@pytest.fixture
def listener():
    with socket.create_server(("127.0.0.1", 0)) as listening:
        yield listening.getsockname()


@as_root
def test_a_closed_socket_is_not_taken_for_roots(listener):
    with socket_of(NOBODY) as client:
        client.connect(listener)
        address = client.getsockname()
        assert accounts.socket_owner(address, listener) == NOBODY
    assert not accounts.is_own_connection(address, listener)


def test_the_check_for_macos_and_windows_goes_by_the_holder(listener, monkeypatch):
    holder = psutil.Process()
    monkeypatch.setattr(psutil, "process_iter", lambda: [holder])
    with socket.create_connection(listener) as client:
        address = client.getsockname()
        assert accounts.is_held_by_own_process(address, listener)
        assert not accounts.is_held_by_own_process((address[0], 1), listener)
        monkeypatch.setattr(holder, "username", lambda: "another")
        assert not accounts.is_held_by_own_process(address, listener)
