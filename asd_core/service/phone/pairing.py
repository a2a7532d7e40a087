"""A QR code holds a link with a code in it, which is good for one phone and a few minutes.

The workspace keeps only a file that is named by the code's digest, so any process can make one.
"""

import hashlib
import ipaddress
import json
import secrets
import socket
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from asd_core.atomic import write_atomically
from asd_core.errors import AsdError
from asd_core.service.tokens import Tokens
from asd_core.workspace.workspace import Workspace

GOOD_FOR_MINUTES = 10
NOT_SERVED = "The phone page is not being served. Start `asd serve --phone --host 0.0.0.0`."
_GLANCE_S = 1
"""Long enough for `served_at` to let go of the lock."""


def folder(workspace: Workspace) -> Path:
    path = workspace.folder / "phone"
    path.mkdir(mode=0o700, exist_ok=True)
    return path


def reachable_hosts(host: str, bound: str) -> list[str]:
    """`host` as it was typed, unless it stands for every address of the computer."""
    everywhere = ipaddress.ip_address(bound)
    if not everywhere.is_unspecified:
        return [host.lower()]
    import psutil

    family = socket.AF_INET if everywhere.version == 4 else socket.AF_INET6
    up = [name for name, stats in psutil.net_if_stats().items() if stats.isup]
    # Wi-Fi is likeliest to be the network that the phone is on.
    up.sort(key=lambda name: not name.lower().startswith(("wl", "wi-fi", "en0")))
    interfaces = psutil.net_if_addrs()
    own = [each for name in up for each in interfaces.get(name, []) if each.family == family]
    addresses = [ipaddress.ip_address(each.address) for each in own]
    hosts = [str(each) for each in addresses if not (each.is_loopback or each.is_link_local)]
    if not hosts:
        raise AsdError("This computer is on no network, so a phone cannot reach it. Connect it.")
    return hosts


@contextmanager
def announced(workspace: Workspace, hosts: list[str], port: int) -> Iterator[None]:
    """Tells other processes where the page is, for as long as this one lives."""
    lock = _lock(workspace)
    try:
        lock.acquire(timeout=_GLANCE_S)
    except Timeout:
        raise AsdError("Another asd serve has this workspace's phone page. Stop it.") from None
    try:
        urls = [f"https://{f'[{host}]' if ':' in host else host}:{port}/phone/" for host in hosts]
        write_atomically(folder(workspace) / "urls.json", json.dumps(urls).encode())
        yield
    finally:
        lock.release()


def served_at(workspace: Workspace) -> list[str]:
    """The page's URL on each network. Empty while nothing serves it."""
    try:
        with _lock(workspace).acquire(blocking=False):
            return []
    except Timeout:
        return json.loads((folder(workspace) / "urls.json").read_bytes())


def new_code(workspace: Workspace) -> str:
    """It goes after the # of the page's URL, which browsers do not send, so no log has it."""
    for old in folder(workspace).glob("*.code"):
        if not _is_fresh(old):
            old.unlink(missing_ok=True)
    code = secrets.token_urlsafe(16)
    _file(workspace, code).touch()
    return code


def is_open(workspace: Workspace, code: str) -> bool:
    return _is_fresh(_file(workspace, code))


def redeem(workspace: Workspace, code: str) -> str | None:
    """A new token. Of two phones that race, only one can remove the file."""
    with suppress(FileNotFoundError):
        if is_open(workspace, code):
            _file(workspace, code).unlink()
            return Tokens(workspace.catalogue).add(f"Phone, paired at {time.strftime('%H:%M')}")
    return None


def _is_fresh(path: Path) -> bool:
    with suppress(FileNotFoundError):
        return time.time() - path.stat().st_mtime < 60 * GOOD_FOR_MINUTES
    return False


def _file(workspace: Workspace, code: str) -> Path:
    return folder(workspace) / f"{hashlib.sha256(code.encode()).hexdigest()}.code"


def _lock(workspace: Workspace) -> FileLock:
    return FileLock(folder(workspace) / "serving.lock")
