"""Prometheus metrics: what this process has done, and the machines' states when it is asked."""

import time
from collections.abc import Iterator

from prometheus_client import REGISTRY, Counter, Histogram, generate_latest
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from asd_core.alerts.targets import Targets
from asd_core.monitor.track import STATES
from asd_core.workspace.intake import Line
from asd_core.workspace.monitoring.tracking import condition
from asd_core.workspace.workspace import Workspace

_CLIPS = Counter("asd_clips", "New clips that were posted.", ["machine", "verdict"])
_REQUESTS = Histogram("asd_request_seconds", "Time until the reply.", ["route", "status"])


def count_clip(line: Line) -> None:
    _CLIPS.labels(line["machine"], line["verdict"] or "none").inc()


def exposition(workspace: Workspace) -> bytes:
    return generate_latest(REGISTRY) + generate_latest(_Fleet(workspace))


class Timed:
    """Middleware. Routes are told by name, so that no caller can add labels without end."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        started, status = time.perf_counter(), 500

        async def noting_status(message: Message) -> None:
            nonlocal status
            status = message.get("status", status)
            await send(message)

        try:
            await self._app(scope, receive, noting_status)
        finally:
            if scope["type"] == "http":
                route = getattr(scope.get("route"), "name", "other")
                _REQUESTS.labels(route, status).observe(time.perf_counter() - started)


class _Fleet(Collector):
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace

    def collect(self) -> Iterator[GaugeMetricFamily]:
        def gauge(name: str, meaning: str, *labels: str) -> GaugeMetricFamily:
            return GaugeMetricFamily(f"asd_machine_{name}", meaning, labels=["machine", *labels])

        states = gauge("state", "1 for the machine's state, 0 for the others.", "state")
        overdue = gauge("overdue", "1 once usable recordings have stopped coming.")
        heard = gauge("last_heard_timestamp_seconds", "The last usable recording's time.")
        for machine in self._workspace.machines.all():
            present = condition(self._workspace, machine)
            for state in STATES:
                states.add_metric([machine.name, state], state == present.state)
            overdue.add_metric([machine.name], present.overdue)
            if present.last_heard:
                heard.add_metric([machine.name], present.last_heard.timestamp())
        yield from (states, overdue, heard)
        waiting = sum(target.waiting for target in Targets(self._workspace).all())
        yield GaugeMetricFamily("asd_alerts_waiting", "Alerts that have not got through.", waiting)
