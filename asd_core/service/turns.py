"""Lets clips that are scored side by side reach their machine in the order of their times.

A clip that is earlier than its machine's last has the whole history followed afresh.
"""

import asyncio
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import datetime

_PATIENCE_S = 2
"""A long recording must not hold up those behind it."""


class Turns:
    """Use it from the event loop only."""

    def __init__(self) -> None:
        self._under_way: dict[asyncio.Event, tuple[str, datetime]] = {}

    @contextmanager
    def place(self, machine: str, time: datetime | None) -> Iterator[Callable[[], Awaitable[None]]]:
        """Gives what to await before the clip is listed. One with no time is dated only then."""

        async def wait() -> None:
            with suppress(TimeoutError):
                async with asyncio.timeout(_PATIENCE_S):
                    while time and (earlier := self._before(machine, time)):
                        await earlier[0].wait()

        done = asyncio.Event()
        self._under_way[done] = machine, time or datetime.max
        try:
            yield wait
        finally:
            del self._under_way[done]
            done.set()

    def _before(self, machine: str, time: datetime) -> list[asyncio.Event]:
        places = self._under_way.items()
        return [done for done, (name, when) in places if name == machine and when < time]
