"""`asd serve` with synthetic 10 s clips: its latency, a long load, and kills.

    python -m benchmarks.service latency [--clips 300]
    python -m benchmarks.service load [--seconds 600] [--per-second 30] [--no-app]
    python -m benchmarks.service kills [--kills 50]

The full load writes 6 GB to a temporary folder.
"""

import argparse
import hashlib
import http.client
import itertools
import json
import os
import random
import re
import secrets
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, suppress
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

import numpy as np
import psutil

from asd_core.audio.sources import Source
from asd_core.workspace.importing import import_recordings
from asd_core.workspace.training import train_model
from asd_core.workspace.workspace import Workspace
from benchmarks.measuring import MB, fan_clips, hardware

_TRAINING_CLIPS = 20
_SENDERS = 16
_PATIENCE_S = 120
_PAGES = ("Review", "Clips", "Machines")
_READING_S = 5
"""How long someone looks at a page of the app."""


class Service:
    """`asd serve` on loopback, in a process of its own."""

    def __init__(self, folder: Path) -> None:
        self.token = secrets.token_urlsafe()
        self.process = subprocess.Popen(
            [sys.executable, "-m", "asd_core.cli", "serve", "--port", "0"],
            env=os.environ | {"ASD_WORKSPACE": str(folder), "ASD_TOKEN": self.token},
            stderr=subprocess.PIPE,
            text=True,
        )
        assert self.process.stderr
        self.greeting = self.process.stderr.readline()
        if not (port := re.search(r"127\.0\.0\.1:(\d+)", self.greeting)):
            self.close()
            raise RuntimeError(f"The service did not start: {self.greeting}")
        self.port = int(port[1])
        threading.Thread(target=sys.stderr.writelines, args=[self.process.stderr]).start()

    def post(self, number: int, sound: bytes, **facts: object) -> tuple[int, dict[str, Any]]:
        path = f"/v1/machines/Fan/clips?{urlencode({'serial': number, **facts})}"
        headers = {"Authorization": f"Bearer {self.token}", "Idempotency-Key": str(number)}
        with closing(http.client.HTTPConnection("127.0.0.1", self.port, _PATIENCE_S)) as link:
            link.request("POST", path, sound, headers)
            reply = link.getresponse()
            return reply.status, json.load(reply)

    def cpu_s(self) -> float:
        return sum(psutil.Process(self.process.pid).cpu_times()[:2])

    def close(self) -> None:
        """Kills it outright."""
        self.process.kill()
        self.process.wait()


class Sounds:
    """Any number of different files, at no cost: the lowest bits of each one's end count it."""

    def __init__(self, wavs: list[bytes]) -> None:
        self._wavs = wavs

    def __getitem__(self, number: int) -> bytes:
        wav = bytearray(self._wavs[number % len(self._wavs)])
        for bit in range(32):
            wav[-2 * bit - 2] = wav[-2 * bit - 2] & ~1 | number >> bit & 1
        return bytes(wav)


def trained_fan(folder: Path) -> Sounds:
    wavs = list(fan_clips(3 * _TRAINING_CLIPS))
    workspace = Workspace(folder)
    machine = workspace.machines.add("Fan", synthetic=True)
    healthy = [Source(f"{n}.wav", wav) for n, wav in enumerate(wavs[:_TRAINING_CLIPS])]
    import_recordings(workspace, healthy, machine.id, label="healthy")
    train_model(workspace, machine.id)
    return Sounds(wavs[_TRAINING_CLIPS:])


def _spread(waits_s: list[float]) -> str:
    median, high, most = 1000 * np.percentile(waits_s, [50, 95, 100])
    return f"median {median:.0f} ms, 95th percentile {high:.0f} ms, longest {most:.0f} ms"


def latency(folder: Path, sounds: Sounds, clips: int) -> None:
    with closing(Service(folder)) as service:
        waits = []
        for number in range(clips + 1):
            started = time.perf_counter()
            status, line = service.post(number, sounds[number])
            waits.append(time.perf_counter() - started)
            assert status == 200 and line["score"] is not None, line
            if number == 0:
                before_s = service.cpu_s()
        cpu_ms = 1000 * (service.cpu_s() - before_s) / clips
    print(f"The first clip, sent as the service starts: {1000 * waits[0]:.0f} ms")
    print(f"{clips} more, one at a time: {_spread(waits[1:])}; {cpu_ms:.0f} ms of CPU each")


def _browse(folder: Path, ready: threading.Event, done: threading.Event) -> list[float]:
    from benchmarks.server import Server, browser_page, settle, timed_visit

    waits = []
    try:
        with Server(folder) as app, browser_page() as page:
            page.goto(app.url("machines"))
            settle(page)
            for name in _PAGES:
                timed_visit(page, name)
            ready.set()
            for name in itertools.cycle(_PAGES):
                waits.append(timed_visit(page, name))
                if done.wait(_READING_S):
                    break
    finally:
        ready.set()
    return waits


def load(folder: Path, sounds: Sounds, seconds: float, per_second: float, with_app: bool) -> None:
    """Each wait counts from when the clip was due, so a service that falls behind cannot hide."""
    ready, done, count = threading.Event(), threading.Event(), round(seconds * per_second)
    with ExitStack() as stack:
        service = stack.enter_context(closing(Service(folder)))
        service.post(count, sounds[count])
        pool = stack.enter_context(ThreadPoolExecutor(_SENDERS + 1))
        stack.callback(done.set)
        if browsing := with_app and pool.submit(_browse, folder, ready, done):
            ready.wait()
        began, before_s = datetime.now(), service.cpu_s()
        started, process = time.perf_counter(), psutil.Process(service.process.pid)

        def send(number: int) -> tuple[str, float]:
            if time.perf_counter() > started + 1.1 * seconds + 5:
                return "not sent in time", 0
            due = began + timedelta(seconds=number / per_second)
            status, line = service.post(number, sounds[number], time=due.isoformat())
            outcome = "scored" if status == 200 and line["score"] is not None else f"{status}"
            return outcome, time.perf_counter() - started - number / per_second

        sent, memory = [], []
        for number in range(count):
            time.sleep(max(0, started + number / per_second - time.perf_counter()))
            sent.append(pool.submit(send, number))
            if (number + 1) % max(1, count // 10) == 0:
                memory.append(f"{process.memory_info().rss / MB:.0f}")
        results = [each.result() for each in sent]
        took_s, cpu_s = time.perf_counter() - started, service.cpu_s() - before_s
    waits = [wait for outcome, wait in results if outcome == "scored"]
    print(f"{count:,} clips: {dict(Counter(outcome for outcome, _ in results))}")
    print(f"{len(waits) / took_s:.1f} a second for {took_s:.0f} s: {_spread(waits)}")
    print(f"{1000 * cpu_s / len(waits):.0f} ms of the service's CPU each")
    print(f"Resident MB after each tenth: {', '.join(memory)}")
    if browsing:
        print(f"{len(browsing.result())} pages of the app beside it: {_spread(browsing.result())}")


def kills(folder: Path, sounds: Sounds, count: int, senders: int = 3) -> Counter[str]:
    """Kills the service at random under load. What got no reply is sent again after the restart."""
    acknowledged: dict[int, dict[str, Any]] = {}
    unanswered: list[int] = []
    fresh, rng, tally = itertools.count(), random.Random(0), Counter[str]()
    workspace = Workspace(folder)
    before = workspace.clips.count(1)

    def send(service: Service, numbers: Iterator[int], replied: threading.Event) -> None:
        for number in numbers:
            unanswered.append(number)
            with suppress(OSError, http.client.HTTPException):
                status, line = service.post(number, sounds[number])
                assert status == 200, line
                acknowledged[number] = line
                unanswered.remove(number)
                replied.set()
                continue
            return

    lost: set[int] = set()
    for is_last in [False] * count + [True]:
        replied, again = threading.Event(), iter(unanswered.copy())
        tally["sent again"] += len(unanswered)
        tally["of those, stored before the kill"] += sum(_is_kept(workspace, n) for n in unanswered)
        unanswered.clear()
        with ThreadPoolExecutor(senders) as pool, closing(Service(folder)) as service:
            numbers = again if is_last else itertools.chain(again, fresh)
            sending = [pool.submit(send, service, numbers, replied) for _ in range(senders)]
            if is_last:
                pool.shutdown()
            else:
                replied.wait(_PATIENCE_S)
                time.sleep(rng.uniform(0, 0.3))
        for each in sending:
            each.result()
        unanswered += again
        lost |= {n for n, line in acknowledged.items() if not _is_whole(workspace, sounds[n], line)}
    tally.update(acknowledged=len(acknowledged), lost=len(lost), unanswered=len(unanswered))
    tally["counted twice"] = workspace.clips.count(1) - before - len(acknowledged)
    tally["catalogue damaged"] = workspace.catalogue.value("PRAGMA integrity_check") != "ok"
    return tally


def _is_kept(workspace: Workspace, number: int) -> bool:
    return bool(workspace.clips.where("serial = ?", str(number)))


def _is_whole(workspace: Workspace, sound: bytes, line: dict[str, Any]) -> bool:
    """Its sound, its serial number and the verdict that was given."""
    path = workspace.audio.path(content_hash := hashlib.sha256(sound).hexdigest())
    stored = [(c.content_hash, c.serial) for c in workspace.clips.several([line["clip"]])]
    found = workspace.scores.get(line["clip"], 1)
    is_listed = stored == [(content_hash, line["serial"])]
    is_scored = found is not None and (found.verdict, found.score) == (
        line["verdict"],
        line["score"],
    )
    return is_listed and is_scored and path.exists() and path.read_bytes() == sound


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=["latency", "load", "kills"])
    parser.add_argument("--clips", type=int, default=300)
    parser.add_argument("--seconds", type=float, default=600)
    parser.add_argument("--per-second", type=float, default=30)
    parser.add_argument("--app", action=argparse.BooleanOptionalAction, default=True)
    parser.add_argument("--kills", type=int, default=50)
    options = parser.parse_args()
    print(f"Synthetic fan, 10 s at 16 kHz. {hardware()}")
    with tempfile.TemporaryDirectory() as name:
        sounds = trained_fan(folder := Path(name))
        if options.part == "latency":
            latency(folder, sounds, options.clips)
        elif options.part == "load":
            load(folder, sounds, options.seconds, options.per_second, options.app)
        else:
            tally = kills(folder, sounds, options.kills)
            print(f"{options.kills} kills: " + "; ".join(f"{k} {v:d}" for k, v in tally.items()))


if __name__ == "__main__":
    main()
