"""The queue of background jobs. Each lane has one worker process, alive while it holds a lock."""

import json
import os
import subprocess
import sys
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from filelock import FileLock, Timeout

from asd_core.batch.parallel import core_count
from asd_core.workspace.catalogue import Catalogue, StorageError, as_json, now

Lane = Literal["quick", "slow"]
LANES: tuple[Lane, ...] = ("quick", "slow")
"""Imports and verdicts never wait behind a neural network."""
State = Literal["queued", "running", "done", "failed", "cancelled", "interrupted"]
Task = Callable[..., str | None]
"""A function of this package: `task(workspace, progress, **arguments)`. It may return a remark,
and must be safe to run again after being stopped at any point."""
TASK_PACKAGE = "asd_core.workspace."


def task_name(task: Task) -> str:
    return f"{task.__module__.removeprefix(TASK_PACKAGE)}:{task.__name__}"


@dataclass(frozen=True)
class Job:
    id: int
    machine_id: int | None
    lane: Lane
    task: str
    title: str
    state: State
    share: float
    message: str
    cancelling: bool
    created: str

    @property
    def active(self) -> bool:
        return self.state in ("queued", "running")


class Jobs:
    def __init__(self, catalogue: Catalogue, folder: Path) -> None:
        self._catalogue, self._folder = catalogue, folder
        self._workers: dict[Lane, subprocess.Popen[bytes]] = {}

    def submit(
        self,
        task: Task,
        title: str,
        arguments: dict[str, Any],
        *,
        machine_id: int | None = None,
        lane: Lane = "quick",
    ) -> int:
        """Queues a job, unless the same is waiting already. `tend` starts the worker."""
        name, text = task_name(task), as_json(arguments)
        same = "task = ? AND arguments = ?"
        with self._catalogue.transaction():
            self._catalogue.rows(
                f"DELETE FROM jobs WHERE {same} AND state NOT IN ('queued', 'running')", name, text
            )
            waiting = f"SELECT id FROM jobs WHERE {same} AND state = 'queued'"
            return self._catalogue.value(waiting, name, text) or self._catalogue.insert(
                "jobs",
                machine_id=machine_id,
                lane=lane,
                task=name,
                title=title,
                arguments=text,
                created=now(),
            )

    def all(self) -> list[Job]:
        """Oldest first. A job that ends well with nothing to say is not kept."""
        for lane in LANES:
            if self._has(lane, "running") and (lock := self._idle_lock(lane)):
                try:
                    self.mark_interrupted(lane)
                except StorageError:
                    return self._select("iif(state = 'running', 'interrupted', state)")
                finally:
                    lock.release()
        return self._select("state")

    def get(self, job_id: int) -> Job | None:
        return next((job for job in self.all() if job.id == job_id), None)

    def latest(self, task: Task, arguments: dict[str, Any]) -> Job | None:
        same = "task = ? AND arguments = ?"
        return next(
            reversed(self._select("state", same, task_name(task), as_json(arguments))), None
        )

    def cancel(self, job_id: int) -> None:
        self._catalogue.rows(
            """UPDATE jobs SET cancelling = 1, state = iif(state = 'queued', 'cancelled', state)
            WHERE id = ?""",
            job_id,
        )

    def run_again(self, job_id: int) -> None:
        self._catalogue.rows(
            """UPDATE jobs SET state = 'queued', share = 0, message = '', cancelling = 0
            WHERE id = ? AND state IN ('failed', 'cancelled', 'interrupted')""",
            job_id,
        )

    def dismiss(self, job_id: int) -> None:
        self._catalogue.rows(
            "DELETE FROM jobs WHERE id = ? AND state NOT IN ('queued', 'running')", job_id
        )

    def tend(self) -> None:
        """Starts a worker for each lane that has jobs waiting and none."""
        for lane in LANES:
            starting = lane in self._workers and self._workers[lane].poll() is None
            if not starting and self._has(lane, "queued") and (lock := self._idle_lock(lane)):
                lock.release()
                self._workers[lane] = self._start_worker(lane)

    def lock(self, lane: Lane) -> FileLock:
        return FileLock(self._folder / f"{lane}.lock")

    def mark_interrupted(self, lane: Lane) -> None:
        """For whoever holds the lane's lock: anything still running there has lost its worker."""
        self._catalogue.rows(
            """UPDATE jobs SET state = iif(cancelling, 'cancelled', 'interrupted'), message = ''
            WHERE lane = ? AND state = 'running'""",
            lane,
        )

    def take(self, lane: Lane) -> tuple[int, str, dict[str, Any]] | None:
        """The next job's id, task and arguments, now marked as running."""
        if not self._has(lane, "queued"):
            return None
        with self._catalogue.transaction():
            for job_id, task, arguments in self._catalogue.rows(
                """SELECT id, task, arguments FROM jobs WHERE lane = ? AND state = 'queued'
                ORDER BY id LIMIT 1""",
                lane,
            ):
                self._catalogue.update("jobs", [job_id], state="running")
                return job_id, task, json.loads(arguments)
        return None

    def report(self, job_id: int, share: float, message: str) -> bool:
        """False once the job is no longer wanted."""
        self._catalogue.update("jobs", [job_id], share=share, message=message)
        return bool(self._catalogue.value("SELECT NOT cancelling FROM jobs WHERE id = ?", job_id))

    def finish(self, job_id: int, state: State, message: str) -> None:
        with self._catalogue.transaction():
            self._catalogue.update("jobs", [job_id], state=state, message=message)
            if state == "done" and not message:
                self.dismiss(job_id)

    def _has(self, lane: Lane, state: State) -> bool:
        statement = "SELECT 1 FROM jobs WHERE lane = ? AND state = ?"
        return bool(self._catalogue.value(statement, lane, state))

    def _idle_lock(self, lane: Lane) -> FileLock | None:
        lock = self.lock(lane)
        with suppress(Timeout):
            lock.acquire(blocking=False)
            return lock
        return None

    def _select(self, state: str, condition: str = "1", *values: object) -> list[Job]:
        rows = self._catalogue.rows(
            f"""SELECT id, machine_id, lane, task, title, {state}, share, message, cancelling,
            created FROM jobs WHERE {condition} ORDER BY id""",
            *values,
        )
        return [Job(*row) for row in rows]

    def _start_worker(self, lane: Lane) -> "subprocess.Popen[bytes]":
        # A checkout that was never installed is importable only from its own folder.
        search = [
            str(Path(__file__).parents[2]),
            *os.environ.get("PYTHONPATH", "").split(os.pathsep),
        ]
        # PyTorch's threads wait for each other, and crawl if the app holds one of their cores.
        threads = {"OMP_NUM_THREADS": str(max(1, core_count() - 1))}
        return subprocess.Popen(
            [sys.executable, "-P", "-m", f"{TASK_PACKAGE}worker", str(self._folder), lane],
            stdin=subprocess.DEVNULL,
            env=threads | os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, search))},
        )
