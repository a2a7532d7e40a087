"""Work on every core, in threads: decoding and NumPy release the interpreter's lock."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager
from functools import cache
from typing import Any, TypeVar

from threadpoolctl import ThreadpoolController

T = TypeVar("T")
R = TypeVar("R")


def core_count() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


@cache
def _thread_pools() -> ThreadpoolController:
    return ThreadpoolController()


def one_blas_thread() -> AbstractContextManager[object]:
    """For small matrices: more threads only spin, and change the last digits of a sum."""
    return _thread_pools().limit(limits=1, user_api="blas")


def in_order(submit: Callable[[T], Any], items: Iterable[T], most_ahead: int) -> Iterator[Any]:
    """The `result()` of what `submit` gives for each item.

    It runs only a little ahead, so memory is bounded and stopping is quick.
    """
    ahead: deque[Any] = deque()
    for item in items:
        ahead.append(submit(item))
        if len(ahead) > most_ahead:
            yield ahead.popleft().result()
    while ahead:
        yield ahead.popleft().result()


def map_in_threads(function: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
    workers = min(core_count(), 8)
    with one_blas_thread(), ThreadPoolExecutor(workers) as pool:
        yield from in_order(lambda item: pool.submit(function, item), items, 2 * workers)
