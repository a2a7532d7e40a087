"""Asks the system whose program is at the other end of a connection within this computer."""

import os
import platform
import struct
import sys
from collections.abc import Iterator
from contextlib import suppress
from ipaddress import IPv4Address, IPv6Address, ip_address
from pathlib import Path

Address = tuple[str, int]
_End = tuple[IPv4Address | IPv6Address, int]

_TABLES = (Path("/proc/net/tcp"), Path("/proc/net/tcp6"))
_ESTABLISHED = "01"
# A table is read in pieces, and can skip a row while other connections close.
_READINGS = 3


def is_own_connection(client: Address, server: Address) -> bool:
    """Whether the client belongs to the account that runs this process."""
    if sys.platform != "linux":
        return is_held_by_own_process(client, server)
    owner = socket_owner(client, server)
    if "microsoft" in platform.release().lower() and owner in (None, 0):
        # Under WSL, a browser in Windows is either unlisted or relayed by root.
        return True
    return owner == os.geteuid()


def socket_owner(client: Address, server: Address) -> int | None:
    """Linux lists each socket's user id, even for a sandboxed browser that hides its files."""
    wanted = _end(*client), _end(*server)
    for _ in range(_READINGS):
        for _, local, remote, state, _, _, _, user, *_ in _rows():
            # A closed socket lingers in the table as root's.
            if state == _ESTABLISHED and (_listed_end(local), _listed_end(remote)) == wanted:
                return int(user)
    return None


def is_held_by_own_process(client: Address, server: Address) -> bool:
    """macOS and Windows show an ordinary account the sockets of its own processes."""
    import psutil

    wanted, account = (_end(*client), _end(*server)), psutil.Process().username()
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            if process.username() == account and any(
                each.raddr and (_end(*each.laddr), _end(*each.raddr)) == wanted
                for each in process.net_connections("tcp")
            ):
                return True
    return False


def _rows() -> Iterator[list[str]]:
    for table in filter(Path.exists, _TABLES):
        yield from (line.split() for line in table.read_text().splitlines()[1:])


def _listed_end(text: str) -> _End:
    """From hexadecimal, in which an address is 32-bit words in the processor's byte order."""
    host, port = text.split(":")
    words = [int(host[start : start + 8], 16) for start in range(0, len(host), 8)]
    return _end(struct.pack(f"={len(words)}I", *words), int(port, 16))


def _end(host: str | bytes, port: int) -> _End:
    address = ip_address(host)
    return getattr(address, "ipv4_mapped", None) or address, port
