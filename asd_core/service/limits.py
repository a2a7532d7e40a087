"""Limits on what callers may ask, each with a quick refusal that says what to do."""

import asyncio
import math
import time
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass

from fastapi import HTTPException, Request
from starlette.requests import ClientDisconnect

MB = 1_000_000
_BURST_S = 2
_LARGEST_BODIES_HELD = 4
_MOST_UPLOADS = 128
_STALL_S = 30


@dataclass(frozen=True)
class Limits:
    body_bytes: int = 100 * MB
    requests_per_s: float = 100
    """For each token."""


class RateLimit:
    """A token bucket for each caller. Use it from the event loop only."""

    def __init__(self, per_s: float, clock: Callable[[], float] = time.monotonic) -> None:
        self._per_s, self._burst, self._clock = per_s, max(1, _BURST_S * per_s), clock
        self._buckets: dict[int, tuple[float, float]] = {}

    def spend(self, caller: int) -> None:
        now = self._clock()
        left, then = self._buckets.get(caller, (self._burst, now))
        left = min(self._burst, left + (now - then) * self._per_s)
        if left < 1:
            wait_s = math.ceil((1 - left) / self._per_s)
            reason = f"A token may make {self._per_s:g} requests a second (--max-rate)."
            raise _later(429, reason, wait_s)
        self._buckets[caller] = left - 1, now


class Uploads:
    """Bounds the memory that waiting recordings take. Use it from the event loop only."""

    def __init__(self, body_bytes: int) -> None:
        self._body_bytes = body_bytes
        self._count = self._held = 0

    @asynccontextmanager
    async def received(self, request: Request) -> AsyncIterator[bytes]:
        self._check(int(request.headers.get("content-length", 0)), arrived=0)
        chunks, size = [], 0
        self._count += 1
        try:
            try:
                async with asyncio.timeout(_STALL_S) as patience:
                    async for chunk in request.stream():
                        self._check(size + len(chunk), arrived=size)
                        chunks.append(chunk)
                        size, self._held = size + len(chunk), self._held + len(chunk)
                        patience.reschedule(asyncio.get_running_loop().time() + _STALL_S)
            except (TimeoutError, ClientDisconnect):
                raise HTTPException(408, "The recording broke off. Send it again.") from None
            body = b"".join(chunks)
            chunks.clear()
            yield body
        finally:
            self._count, self._held = self._count - 1, self._held - size

    def _check(self, size: int, arrived: int) -> None:
        if size > self._body_bytes:
            raise HTTPException(
                413,
                f"A recording may take {self._body_bytes / MB:g} MB (--max-size). "
                "Send a shorter one, or FLAC.",
            )
        is_full = self._held + size - arrived > _LARGEST_BODIES_HELD * self._body_bytes
        if is_full or self._count > _MOST_UPLOADS:
            raise _later(503, "Too many recordings are waiting to be scored.", 1)


def _later(status: int, reason: str, wait_s: int) -> HTTPException:
    return HTTPException(status, f"{reason} Try again in {wait_s} s.", {"Retry-After": str(wait_s)})
