"""asd serve"""

import os
from contextlib import ExitStack
from pathlib import Path
from typing import Annotated

import typer

from asd_core import extras
from asd_core.cli.output import remark
from asd_core.errors import AsdError

_SHORTEST_NETWORK_TOKEN = 16


def command(
    host: Annotated[
        str, typer.Option(help="The address to listen on. Any other lets other computers in.")
    ] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free one.")] = 8000,
    max_size: Annotated[
        float, typer.Option(min=0.01, max=4000, metavar="MB", help="The largest recording taken.")
    ] = 100,
    max_rate: Annotated[
        float, typer.Option(min=0.01, max=1e6, metavar="N", help="Requests a second, a token.")
    ] = 100,
    phone: Annotated[
        bool, typer.Option("--phone", help="Add the page on which phones record, and use HTTPS.")
    ] = False,
    certificate: Annotated[
        Path | None, typer.Option(metavar="PEM", help="Use HTTPS, with this certificate.")
    ] = None,
    key: Annotated[
        Path | None, typer.Option(metavar="PEM", help="Its key, if that is in another file.")
    ] = None,
) -> None:
    """Take recordings over HTTP, into the workspace, and reply with their verdicts.

    Each request needs a token: that in ASD_TOKEN, or one from `asd tokens --add NAME`.
    """
    extras.require("phone" if phone else "serve")
    from asd_core.service import server, tokens
    from asd_core.service.app import create_app
    from asd_core.service.limits import MB, Limits
    from asd_core.workspace.workspace import Workspace

    server.check_certificate(certificate, key)
    app = create_app(Workspace(), Limits(round(max_size * MB), max_rate))
    service = app.state.context
    server.prepare(service)
    with server.listen(host, port) as listener, ExitStack() as stack:
        is_open = not server.is_loopback(listener)
        if secret := os.environ.get(tokens.VARIABLE, "").strip():
            if is_open and len(secret) < _SHORTEST_NETWORK_TOKEN:
                raise AsdError(
                    f"On a network, {tokens.VARIABLE} needs {_SHORTEST_NETWORK_TOKEN} characters "
                    "or more, so that it cannot be guessed."
                )
            service.tokens.adopt(secret)
        if phone:
            from asd_core.service.phone.serving import phone_page

            certificate = stack.enter_context(phone_page(app, listener, host, certificate, remark))
        url = server.url_of(listener, "https" if certificate else "http")
        remark(f"Serving on {url}. Press Ctrl+C to stop.")
        if is_open and not certificate:
            remark("Without HTTPS, others on the network can read the tokens and the sound.")
        if not (phone or service.tokens.admit_anyone()):
            remark("There is no token yet, so every request is refused. `asd tokens --add NAME`.")
        server.run(app, listener, certificate, key)
