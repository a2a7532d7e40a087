"""Real servers on loopback, which can be taken down and brought back on the same port."""

import json
import queue
import shutil
import socket
import subprocess
import threading
import time
from contextlib import contextmanager, suppress
from email import message_from_bytes, policy
from http.server import BaseHTTPRequestHandler, HTTPServer

from aiosmtpd.controller import Controller
from paho.mqtt.client import CallbackAPIVersion, Client

from tests.conftest import lacking

PASSWORD = "hunter2secret"


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@contextmanager
def web_server(port, _folder=None, status=200):
    """Gives a queue of the JSON that is posted to it."""
    received = queue.Queue()

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            received.put(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            self.send_response(status)
            self.end_headers()

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", port), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        try:
            yield received
        finally:
            server.shutdown()


@contextmanager
def mail_server(port, _folder=None):
    received = queue.Queue()

    class Handler:
        async def handle_DATA(self, _server, _session, envelope):
            mail = message_from_bytes(envelope.content, policy=policy.default)
            assert not list(mail.iter_attachments())
            received.put({"title": mail["Subject"], "text": mail.get_body().get_content()})
            return "250 OK"

    def authenticate(_mechanism, _login, password):
        return password == PASSWORD.encode()

    options = {"auth_callback": authenticate, "auth_require_tls": False}
    server = Controller(Handler(), "127.0.0.1", port, server_hostname="localhost", **options)
    server.start()
    try:
        yield received
    finally:
        server.stop()


@contextmanager
def broker(port, folder):
    """Mosquitto, with a subscriber. It lets in the user "asd" only."""
    program = shutil.which("mosquitto") or shutil.which("mosquitto", path="/usr/sbin")
    if not program:
        lacking("needs mosquitto")
    users, settings = folder / "users", folder / "mosquitto.conf"
    subprocess.run(["mosquitto_passwd", "-c", "-b", users, "asd", PASSWORD], check=True)
    # Started as root, it would otherwise become a user who cannot read this folder.
    settings.write_text(f"listener {port} 127.0.0.1\npassword_file {users}\nuser root\n")
    received, subscribed = queue.Queue(), threading.Event()
    client = Client(CallbackAPIVersion.VERSION2)
    client.username_pw_set("asd", PASSWORD)
    client.on_connect = lambda *_: client.subscribe("plant/asd", qos=1)
    client.on_subscribe = lambda *_: subscribed.set()
    client.on_message = lambda _client, _data, message: received.put(json.loads(message.payload))
    with subprocess.Popen([program, "-c", settings], stderr=subprocess.DEVNULL) as process:
        try:
            for _ in range(600):
                with suppress(OSError):
                    client.connect("127.0.0.1", port)
                    break
                time.sleep(0.05)
            client.loop_start()
            assert subscribed.wait(30)
            yield received
        finally:
            client.disconnect()
            client.loop_stop()
            process.kill()
