"""The process that runs one lane's jobs, so that a click or a closed tab does not stop them."""

import logging
import os
import sys
import threading
import time
from contextlib import suppress
from pkgutil import resolve_name
from typing import Any, cast

from filelock import Timeout

from asd_core.errors import AsdError
from asd_core.workspace.catalogue import StorageError, as_json
from asd_core.workspace.jobs import TASK_PACKAGE, Lane, State
from asd_core.workspace.scoring import keep_scored
from asd_core.workspace.workspace import Workspace

_REPORT_EVERY_S = 0.3
_GRACE_S = 2.0
"""How long a cancelled job may take to notice, before the process ends itself."""
_LINGER_S = 120.0
"""An idle worker stays for a while: its imports are done, so the next job starts at once."""


class _CancelledError(BaseException):
    """Not an Exception, so that no library on the way up swallows it."""


class _Reporter(threading.Thread):
    """Carries progress to the catalogue, and a cancellation back."""

    def __init__(self, workspace: Workspace, job_id: int) -> None:
        super().__init__(daemon=True)
        self.workspace, self.job_id = workspace, job_id
        self.latest = (0.0, "Starting")
        self.cancelled = False
        self.finished = threading.Event()

    def progress(self, share: float, message: str) -> None:
        self.latest = (min(max(float(share), 0), 1), message)
        if self.cancelled:
            raise _CancelledError

    def run(self) -> None:
        while not self.cancelled and not self.finished.wait(_REPORT_EVERY_S):
            with suppress(StorageError):
                self.cancelled = not self.workspace.jobs.report(self.job_id, *self.latest)
        if not self.finished.wait(_GRACE_S):
            os._exit(0)


def run_waiting(workspace: Workspace, lane: Lane) -> bool:
    """Runs jobs until the lane is empty, and tells if there were any. Hold the lane's lock."""
    worked = False
    while taken := workspace.jobs.take(lane):
        state, message = _run(workspace, *taken)
        workspace.jobs.finish(taken[0], state, message)
        if state == "done":
            workspace.discard_uploads(as_json(taken[2]))
        keep_scored(workspace)
        workspace.jobs.tend()
        worked = True
    return worked


def _run(
    workspace: Workspace, job_id: int, task: str, arguments: dict[str, Any]
) -> tuple[State, str]:
    reporter = _Reporter(workspace, job_id)
    reporter.start()
    try:
        function = resolve_name(TASK_PACKAGE + task)
        return "done", function(workspace, reporter.progress, **arguments) or ""
    except _CancelledError:
        return "cancelled", ""
    except AsdError as error:
        by_disk = isinstance(error, StorageError) or isinstance(error.__cause__, OSError)
        return "interrupted" if by_disk else "failed", str(error)
    except Exception as error:
        logging.exception("Job %s failed", task)
        return "failed", f"Something unexpected stopped this job ({type(error).__name__}: {error})."
    finally:
        reporter.finished.set()
        reporter.join()


def main(folder: str, lane: Lane) -> None:
    parent = os.getppid()
    if lane == "slow" and hasattr(os, "nice"):
        os.nice(10)
    workspace = Workspace(folder)
    with workspace.jobs.lock(lane).acquire(timeout=2):
        workspace.jobs.mark_interrupted(lane)
        last_work = time.monotonic()
        while True:
            if run_waiting(workspace, lane):
                last_work = time.monotonic()
            if os.getppid() != parent or time.monotonic() - last_work > _LINGER_S:
                break
            time.sleep(0.1)
        workspace.sweep()


if __name__ == "__main__":
    with suppress(Timeout, KeyboardInterrupt, StorageError):
        main(sys.argv[1], cast(Lane, sys.argv[2]))
