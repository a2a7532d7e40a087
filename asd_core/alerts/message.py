"""What an alert says. It holds words and times, never sound."""

import uuid
from dataclasses import asdict, dataclass, field
from datetime import datetime
from typing import Any, Literal

from asd_core.monitor.condition import moment

Event = Literal["state", "silent", "heard", "test"]
SERIOUS = ("alert", "urgent")
_STATE_WORDS = {
    "ok": "is OK again",
    "watch": "needs watching",
    "alert": "needs attention",
    "urgent": "needs attention now",
    "stopped": "seems to have stopped",
}


def _now() -> str:
    return datetime.now().astimezone().isoformat(timespec="seconds")


@dataclass(frozen=True)
class Alert:
    event: Event
    reason: str
    next_step: str
    machine: str | None = None
    state: str | None = None
    previous: str | None = None
    overdue: bool = False
    case: int | None = None
    synthetic: bool = False
    time: str = field(default_factory=_now)
    """When it was noticed, which may be long before it gets through."""
    id: str = field(default_factory=lambda: uuid.uuid4().hex)
    """The same on each try, so that a receiver can drop a repeat."""

    @property
    def is_serious(self) -> bool:
        return self.event != "state" or self.state in SERIOUS or self.previous in SERIOUS

    @property
    def title(self) -> str:
        name = f"{self.machine} (synthetic demo)" if self.synthetic else self.machine
        if self.event == "state" and self.state:
            return f"{self.state.upper()}: {name} {_STATE_WORDS[self.state]}"
        if self.event == "test":
            return "A test from ASD Workbench"
        return f"SILENT: {name} is not heard" if self.overdue else f"{name} is heard again"

    @property
    def body(self) -> str:
        lines = [self.reason, f"Next: {self.next_step}"]
        if self.event == "state" and self.previous:
            lines.append(f"Its state before was {self.previous}.")
        return "\n".join([*lines, f"Noticed {moment(datetime.fromisoformat(self.time))}."])

    def as_dict(self) -> dict[str, Any]:
        return asdict(self) | {"title": self.title, "text": f"{self.title}\n{self.body}"}


def trial_alert() -> Alert:
    return Alert("test", "Alerts will reach you here.", "Nothing to do.")
