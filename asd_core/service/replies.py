"""The shapes of the replies, for OpenAPI."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

from asd_core.monitor.track import State

Time = Annotated[str, Field(description="ISO 8601, by the service's clock, with no zone.")]


class _Reply(BaseModel):
    model_config = ConfigDict(extra="allow")


class Refusal(BaseModel):
    detail: str = Field(description="The cause, and what to do.")


class Verdict(_Reply):
    """As a line of `asd watch`."""

    file: str
    machine: str | None
    clip: int
    time: Time | None
    verdict: Literal["normal", "check", "anomalous", "unusable"] | None = Field(
        description="Null if no model could judge the clip; `problem` says why."
    )
    score: float | None
    threshold: float | None
    cause: str | None = Field(description="What other than a fault explains the score.")
    problem: str | None
    speed: float | None = Field(description="As a share of the healthy speed.")
    rpm: float | None
    sounds_like: str | None = Field(description="The name of a fault met before.")
    model: int | None
    still_learning: bool | None = Field(description="If so, `normal` says little.")
    state: State | None = Field(description="The machine's, as it is now.")
    reason: str | None
    next_step: str | None
    case: int | None
    serial: str | None
    lot: str | None


class MachineState(_Reply):
    machine: str
    trained: bool
    synthetic: bool = Field(description="It is a demo, with made-up sound.")
    state: State | None = Field(description="Null until a model has judged a new recording.")
    reason: str
    next_step: str
    since: Time | None
    case: int | None
    still_learning: bool
    overdue: bool = Field(description="Usable recordings have stopped coming.")
    last_heard: Time | None


class Case(_Reply):
    """Alarms that sound alike."""

    number: int
    title: str
    started: Time
    last_heard: Time
    clips: int
    alarms: int
    clearest_clip: int
    fault: str
    sounds_like: str
