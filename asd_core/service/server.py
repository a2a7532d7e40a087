"""Runs the service's app on a socket."""

import ipaddress
import signal
import socket
import ssl
from contextlib import suppress
from pathlib import Path

import uvicorn
from fastapi import FastAPI

from asd_core.alerts import courier
from asd_core.batch.parallel import one_blas_thread
from asd_core.errors import AsdError
from asd_core.service.context import Context
from asd_core.workspace.scoring import keep_scored

_LAST_REQUESTS_S = 20


def listen(host: str, port: int) -> socket.socket:
    try:
        family, *_, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
        listener = socket.create_server((str(address[0]), port), family=family)
    except (OSError, UnicodeError) as error:
        cause = str(getattr(error, "strerror", error)).partition(" (while")[0]
        raise AsdError(
            f"{host}:{port} cannot be listened on: {cause}. Choose another --host or --port."
        ) from error
    # Or the second packet of each reply waits 40 ms for the first one's acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def is_loopback(listener: socket.socket) -> bool:
    return ipaddress.ip_address(listener.getsockname()[0]).is_loopback


def url_of(listener: socket.socket, scheme: str = "http") -> str:
    host, port = listener.getsockname()[:2]
    return f"{scheme}://{f'[{host}]' if ':' in host else host}:{port}"


def check_certificate(certificate: Path | None, key: Path | None) -> None:
    if certificate is None:
        if key:
            raise AsdError("--key needs --certificate.")
        return
    try:
        ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER).load_cert_chain(certificate, key, password="")
    except OSError as error:
        raise AsdError(
            f"{certificate} cannot be used: {error.strerror}. HTTPS needs a certificate and its "
            "key, in PEM format and with no password."
        ) from error


def prepare(service: Context) -> None:
    """Loads the models, so that no clip waits for that, and has the backlog scored."""
    workspace = service.workspace
    for machine in workspace.machines.all():
        with suppress(AsdError):
            if record := workspace.models.in_use(machine.baseline_id):
                service.intake.model(record)
    keep_scored(workspace)
    workspace.jobs.tend()


def run(
    app: FastAPI, listener: socket.socket, certificate: Path | None = None, key: Path | None = None
) -> None:
    """Until SIGINT or SIGTERM, after which the requests in hand are finished."""
    config = uvicorn.Config(
        app,
        log_level="warning",
        server_header=False,
        ws="none",
        timeout_graceful_shutdown=_LAST_REQUESTS_S,
        ssl_certfile=certificate,
        ssl_keyfile=key,
    )
    # Uvicorn raises the signal again once it has stopped, and the last alerts have yet to go out.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    # Threads that each set and restore this limit would undo it for one another.
    with (
        one_blas_thread(),
        courier.running(app.state.context.workspace),
        suppress(KeyboardInterrupt),
    ):
        uvicorn.Server(config).run([listener])
