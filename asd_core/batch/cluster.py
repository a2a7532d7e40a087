"""A connection to the user's Dask cluster, checked to run this very code."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from asd_core import extras
from asd_core.batch.journal import code_digest
from asd_core.errors import AsdError

WORKER_DIED = "A worker stopped, perhaps for lack of memory. Run it again, with fewer jobs."
_PACKAGE = "asd-workbench"
_CLUSTER_WAIT_S = 20


@contextmanager
def cluster_client(address: str) -> Iterator[Any]:
    """Dask runs a lost worker's tasks again elsewhere."""
    extras.require("cluster")
    import distributed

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
        try:
            yield client
        except distributed.KilledWorker as error:
            raise AsdError(WORKER_DIED) from error
        except (distributed.CancelledError, distributed.comm.CommClosedError) as error:
            raise AsdError(f"The scheduler at {address} was lost. Run it again.") from error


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
