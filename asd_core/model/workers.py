"""One way to run a function over many items: in threads, in processes, or on a Dask cluster.

A worker process imports this module before it has read its input, so its imports stay light.
"""

import warnings
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, TypeVar

from asd_core.atomic import write_atomically
from asd_core.errors import AsdError
from asd_core.model.journal import code_digest
from asd_core.parallel import in_order, one_blas_thread

T = TypeVar("T")
R = TypeVar("R")

_PACKAGE = "asd-workbench"
_CLUSTER_WAIT_S = 20
# A worker whose parent was killed leaves after this long without work.
_IDLE_S = 10
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
_WORKER_DIED = "A worker stopped, perhaps for lack of memory. Run it again, with fewer jobs."

_shared: Any = None


@dataclass(frozen=True)
class Pool:
    """Leaving the context that gave it drops all unfinished work."""

    size: int
    submit: Callable[[Callable[[Any, Any], Any], Any], Any]
    ahead_each: int = 4

    def map(self, function: Callable[[Any, T], R], items: Iterable[T]) -> Iterator[R]:
        """`function(shared, item)` for each item, in order, running only a little ahead."""
        return in_order(partial(self.submit, function), items, self.ahead_each * self.size)

    def with_caller(self, shared: object) -> "Pool":
        """One worker more: the calling thread, whenever each of the others has work waiting."""
        waiting: list[Any] = []

        def submit(function: Callable[[Any, Any], Any], item: Any) -> Any:
            waiting[:] = [future for future in waiting if not future.done()]
            if len(waiting) < 2 * self.size:
                waiting.append(self.submit(function, item))
                return waiting[-1]
            return _Deferred(partial(_itself, function(shared, item)))

        # Far enough ahead that the caller is kept busy while the others start.
        return Pool(self.size + 1, submit, 3 * self.ahead_each)


@dataclass(frozen=True)
class _Deferred:
    result: Callable[[], Any]


@contextmanager
def inline_pool() -> Iterator[Pool]:
    """Works in the calling thread, where an interrupt stops it at once."""
    yield Pool(1, lambda function, item: _Deferred(partial(function, None, item)))


@contextmanager
def thread_pool(size: int, shared: object = None) -> Iterator[Pool]:
    executor = ThreadPoolExecutor(size)
    with one_blas_thread():
        try:
            yield Pool(size, lambda function, item: executor.submit(function, shared, item))
        finally:
            executor.shutdown(cancel_futures=True)


@contextmanager
def process_pool(size: int, shared: bytes = b"") -> Iterator[Pool]:
    """Loky's workers never run the calling script again, so it needs no `__main__` guard."""
    from joblib.externals.loky import ProcessPoolExecutor

    # Sent down a pipe, `shared` would keep the caller waiting for each worker in turn to start.
    with TemporaryDirectory() as folder, warnings.catch_warnings():
        file = Path(folder, "shared")
        write_atomically(file, shared)
        executor = ProcessPoolExecutor(
            size, timeout=_IDLE_S, initializer=_keep, initargs=(file,), env=_ONE_THREAD
        )
        # Loky replaces a worker that left while idle, and says so.
        warnings.filterwarnings("ignore", "A worker stopped while some jobs")
        try:
            yield Pool(size, partial(executor.submit, _call))
        except BrokenExecutor as error:
            raise AsdError(_WORKER_DIED) from error
        finally:
            executor.shutdown(kill_workers=True)


def _keep(file: Path) -> None:
    global _shared
    _shared = file.read_bytes()


def _call(function: Callable[[Any, T], R], item: T) -> R:
    return function(_shared, item)


@contextmanager
def cluster_pool(address: str, shared: object = None) -> Iterator[Pool]:
    """Dask runs a lost worker's tasks again elsewhere."""
    try:
        import distributed
    except ImportError:
        raise AsdError(f'A cluster needs Dask: pip install "{_PACKAGE}[cluster]".') from None
    try:
        client = distributed.Client(address, timeout=_CLUSTER_WAIT_S, set_as_default=False)
    except (OSError, ValueError) as error:
        raise AsdError(
            f"No Dask scheduler answers at {address}. Start one with `dask scheduler`, and give "
            "the address that it prints."
        ) from error
    with client, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Sending large graph")
        _check_workers(client, address)
        # A task's result can be made again when its worker dies; scattered data cannot.
        sent = client.submit(_itself, shared, pure=False)
        try:
            yield Pool(
                sum(client.nthreads().values()),
                lambda function, item: client.submit(function, sent, item, pure=False),
            )
        except distributed.KilledWorker as error:
            raise AsdError(_WORKER_DIED) from error
        except (distributed.CancelledError, distributed.comm.CommClosedError) as error:
            raise AsdError(f"The scheduler at {address} was lost. Run it again.") from error


def _itself(value: T) -> T:
    return value


def _check_workers(client: Any, address: str) -> None:
    try:
        client.wait_for_workers(1, timeout=_CLUSTER_WAIT_S)
    except TimeoutError:
        raise AsdError(f"The cluster has no workers. Start some: dask worker {address}") from None
    for worker, found in client.run(code_digest, on_error="return").items():
        if found != code_digest():
            raise AsdError(
                f"The worker at {worker} lacks this version of {_PACKAGE}, so its scores could "
                "differ. Install it on the scheduler and on every worker."
            )
