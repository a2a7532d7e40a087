"""asd pair"""

import sys
from typing import Annotated
from urllib.parse import urlsplit

import typer

from asd_core import extras
from asd_core.cli.output import remark
from asd_core.errors import AsdError


def command(
    address: Annotated[
        str | None, typer.Option(help="This computer's address on the phone's network.")
    ] = None,
) -> None:
    """Show the QR code that pairs a phone with a running asd serve --phone."""
    extras.require("phone")
    import segno

    from asd_core.service.phone import certificate, pairing
    from asd_core.workspace.workspace import Workspace

    workspace = Workspace()
    urls = {str(urlsplit(url).hostname): url for url in pairing.served_at(workspace)}
    if not urls:
        raise AsdError(pairing.NOT_SERVED)
    address = address or next(iter(urls))
    if address not in urls:
        raise AsdError(f"The page is not served at {address}. Choose from {', '.join(urls)}.")
    link = f"{urls.pop(address)}#{pairing.new_code(workspace)}"
    segno.make_qr(link).terminal(sys.stderr, compact=True)
    print(link)
    remark(f"Scan it within {pairing.GOOD_FOR_MINUTES} minutes. It pairs one phone.")
    if urls:
        remark(f"For a phone on another network, use asd pair --address {' or '.join(urls)}.")
    if digest := certificate.fingerprint(workspace):
        remark(f"The SHA-256 of /phone/authority.crt is {digest}.")
