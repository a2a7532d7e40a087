"""Looks for changes and sends alerts in the background. Any number of processes may run one."""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from asd_core.alerts.changes import queue_changes
from asd_core.alerts.senders import PATIENCE_S
from asd_core.alerts.targets import Target, Targets
from asd_core.errors import AsdError
from asd_core.workspace.workspace import Workspace

_LOOK_EVERY_S = 1
_LONGEST_PAUSE_S = 60
_log = logging.getLogger("asd")


@dataclass
class _Route:
    thread: threading.Thread | None = None
    pause_s: float = 0
    next_try: float = 0


class Courier:
    """Each recipient has a thread, so that one which hangs delays no other."""

    def __init__(self, workspace: Workspace, clock: Callable[[], float] = time.monotonic) -> None:
        self._workspace, self._targets, self._clock = workspace, Targets(workspace), clock
        self._routes: dict[int, _Route] = {}
        self._trouble = ""

    def run(self, stop: threading.Event) -> None:
        while not stop.wait(_LOOK_EVERY_S):
            self.look()
        self.wait()
        self.look()
        self.wait()

    def look(self) -> None:
        """One round. No failure may end the rounds that follow, nor fill the log."""
        try:
            if self._targets.all():
                queue_changes(self._workspace)
                for target in self._targets.all():
                    self._start(target)
            self._trouble = ""
        except Exception as error:
            if str(error) != self._trouble:
                _log.warning("Alerts are held up: %s", error)
            self._trouble = str(error)

    def wait(self) -> None:
        """For the deliveries under way, within reason."""
        for route in self._routes.values():
            if route.thread:
                route.thread.join(PATIENCE_S)

    def _start(self, target: Target) -> None:
        route = self._routes.setdefault(target.id, _Route())
        is_busy = route.thread and route.thread.is_alive()
        # A test that has got through ends the pause.
        is_due = self._clock() >= route.next_try or not target.problem
        if target.waiting and is_due and not is_busy:
            route.thread = threading.Thread(target=self._deliver, args=[target, route], daemon=True)
            route.thread.start()

    def _deliver(self, target: Target, route: _Route) -> None:
        try:
            self._targets.deliver(target.id)
            route.pause_s = 0
        except AsdError as error:
            if not route.pause_s:
                _log.warning("Alerts for %s are kept, to be tried again. %s", target.name, error)
            route.pause_s = min(2 * route.pause_s or _LOOK_EVERY_S, _LONGEST_PAUSE_S)
        route.next_try = self._clock() + route.pause_s


@contextmanager
def running(workspace: Workspace) -> Iterator[None]:
    """Sends alerts for as long as it is open, and once more as it closes."""
    stop = threading.Event()
    thread = threading.Thread(target=Courier(workspace).run, args=[stop], daemon=True)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join()
