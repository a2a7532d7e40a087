import hashlib
import json
import socket
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

COMMIT = "c0ffee" + "0" * 34


class HubHandler(BaseHTTPRequestHandler):
    """As much of the Hugging Face hub as its client needs to download a model's files."""

    def do_GET(self):
        hub, path = self.server, self.path.partition("?")[0]
        hub.requests.append((path, dict(self.headers)))
        name = path.rpartition("/")[2]
        if hub.status != 200:
            self.answer(hub.status, b"")
        elif "/tree/" in path:
            entries = [
                {"type": "file", "path": name, "size": len(body), "oid": etag(body)}
                for name, body in hub.files.items()
            ]
            self.answer(200, json.dumps(entries).encode())
        elif path.startswith("/api/models/"):
            siblings = [{"rfilename": name} for name in hub.files]
            self.answer(200, json.dumps({"id": "", "sha": COMMIT, "siblings": siblings}).encode())
        elif name in hub.files:
            self.answer(200, hub.files[name], breaks=name == hub.breaks_off)
        else:
            self.answer(404, b"")

    do_HEAD = do_GET

    def answer(self, status, body, breaks=False):
        self.send_response(status)
        self.send_header("Content-Length", str(len(body)))
        self.send_header("ETag", f'"{etag(body)}"')
        self.send_header("X-Repo-Commit", COMMIT)
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body[: len(body) // 2] if breaks else body)

    def log_message(self, *arguments):
        pass


def etag(body):
    return hashlib.sha1(b"blob %d\0%b" % (len(body), body)).hexdigest()


@pytest.fixture
def only_the_stand_in_hub(monkeypatch):
    """Fails a test that reaches for any address but those in this list."""
    allowed, attempts, look_up = [], [], socket.getaddrinfo

    def guarded(host, port, *arguments, **options):
        if (host, port) not in allowed:
            attempts.append(host)
            raise OSError("This test has no network.")
        return look_up(host, port, *arguments, **options)

    monkeypatch.setattr(socket, "getaddrinfo", guarded)
    yield allowed
    assert not attempts


@pytest.fixture
def hub(tmp_path, monkeypatch, only_the_stand_in_hub):
    """A stand-in hub on loopback, which the real client is pointed at, with an empty cache."""
    from huggingface_hub import constants, hf_api

    server = ThreadingHTTPServer(("127.0.0.1", 0), HubHandler)
    server.files, server.requests, server.status, server.breaks_off = {}, [], 200, None
    server.commit, url = COMMIT, f"http://127.0.0.1:{server.server_port}"
    only_the_stand_in_hub.append(server.server_address)
    template = url + "/{repo_id}/resolve/{revision}/{filename}"
    monkeypatch.setattr(constants, "ENDPOINT", url)
    monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub cache"))
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
    monkeypatch.setattr(hf_api.api, "endpoint", url)
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    monkeypatch.setenv("HF_TOKEN", "hf_made_up")
    # The client waits between its tries.
    monkeypatch.setattr("time.sleep", lambda seconds: None)
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    yield server
    server.shutdown()
    server.server_close()
