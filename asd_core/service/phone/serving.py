"""Adds the phone page to a service that is about to run."""

import socket
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from fastapi import FastAPI

from asd_core.service import server
from asd_core.service.phone import certificate, pairing, routes


@contextmanager
def phone_page(
    app: FastAPI,
    listener: socket.socket,
    host: str,
    own_certificate: Path | None,
    remark: Callable[[str], object],
) -> Iterator[Path]:
    """Gives the certificate to serve with."""
    workspace = app.state.context.workspace
    bound, port = listener.getsockname()[:2]
    hosts = pairing.reachable_hosts(host, bound)
    with pairing.announced(workspace, hosts, port):
        pem, is_new = (
            (own_certificate, False) if own_certificate else certificate.ensure(workspace, hosts)
        )
        if is_new:
            authority = certificate.authority_file(workspace)
            remark(f"Made a new certificate. Phones and scripts trust it through {authority}.")
        if server.is_loopback(listener):
            remark("No phone can reach this address. Give the computer's own, with --host.")
        remark("To pair a phone, run asd pair, or open the app's Record page.")
        app.include_router(routes.router)
        yield pem
