"""Work on every core, in threads: decoding and NumPy release the interpreter's lock."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache
from typing import TypeVar

from threadpoolctl import ThreadpoolController

T = TypeVar("T")
R = TypeVar("R")


def core_count() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


@cache
def thread_pools() -> ThreadpoolController:
    return ThreadpoolController()


def map_in_threads(function: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
    """Results in order. It runs only a little ahead, so memory is bounded and stopping is quick."""
    workers = min(core_count(), 8)
    ahead: deque[Future[R]] = deque()
    with thread_pools().limit(limits=1, user_api="blas"), ThreadPoolExecutor(workers) as pool:
        for item in items:
            ahead.append(pool.submit(function, item))
            if len(ahead) > 2 * workers:
                yield ahead.popleft().result()
        while ahead:
            yield ahead.popleft().result()
