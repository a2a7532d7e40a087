"""One map over many items, on joblib: in threads, in processes, or on a Dask cluster."""

import multiprocessing
import os
import warnings
from collections.abc import Callable, Generator, Iterable, Sized
from concurrent.futures import BrokenExecutor
from contextlib import AbstractContextManager, ExitStack
from functools import cache
from typing import Any, TypeVar

from threadpoolctl import ThreadpoolController

from asd_core.batch.cluster import WORKER_DIED, cluster_client
from asd_core.errors import AsdError

_MOST_THREADS = 8
_IDLE_S = 10
"""A worker process, whose parent may have been killed, leaves after this long without work."""

# Stopping early is meant, and so is the leaving of idle workers.
warnings.filterwarnings("ignore", ".*adjusting the input task iterator|A worker stopped while")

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


def parallel_map(
    function: Callable[..., R],
    items: Iterable[T],
    *shared: object,
    jobs: int | None = None,
    processes: bool = False,
    cluster: str | None = None,
) -> Generator[R, None, None]:
    """`function(*shared, item)` for each item, in order. Closing the iterator drops the rest.

    Threads start at once, and suit decoding and NumPy, which release the interpreter's lock.
    Processes take half a second to start, and never run the calling script again. A large array
    in `shared` reaches them once.
    """
    if jobs is not None and jobs < 1:
        raise AsdError(f"The number of jobs is 1 or more, not {jobs}.")
    jobs = jobs or (core_count() if processes else min(core_count(), _MOST_THREADS))
    if (jobs == 1 or (isinstance(items, Sized) and len(items) < 2)) and not cluster:
        yield from (function(*shared, item) for item in items)
        return
    import joblib

    with ExitStack() as stack:
        backend: dict[str, Any] = {"backend": "threading"}
        if cluster:
            client = stack.enter_context(cluster_client(cluster))
            # A task's result can be made again when its worker dies; scattered data cannot.
            shared = tuple(client.submit(_itself, each, pure=False) for each in shared)
            backend, jobs = {"backend": "dask", "client": client}, -1
        elif processes:
            backend = {
                "backend": "loky",
                "inner_max_num_threads": 1,
                "idle_worker_timeout": _IDLE_S,
            }
            if multiprocessing.parent_process():
                stack.callback(_end_workers)
        else:
            stack.enter_context(one_blas_thread())
        with joblib.parallel_config(**backend):
            run = joblib.Parallel(jobs, return_as="generator", batch_size=1)
        tasks = (joblib.delayed(function)(*shared, item) for item in items)
        try:
            yield from run(tasks)
        except BrokenExecutor as error:
            raise AsdError(WORKER_DIED) from error


def _end_workers() -> None:
    """A child of `multiprocessing` skips the clean-up at exit, and leaves them to fail noisily."""
    from joblib.externals.loky import get_reusable_executor

    get_reusable_executor(reuse=True).shutdown(kill_workers=True)


def _itself(value: T) -> T:
    return value
