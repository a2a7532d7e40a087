"""A take is a recording that was made just now, on the Record page, a phone or a sound card."""

from dataclasses import dataclass
from datetime import datetime

from asd_core.audio.sources import Source
from asd_core.errors import AsdError
from asd_core.figures.outcomes import OUTCOME_STYLES, STATE_STYLES
from asd_core.figures.theme import AMBER, BLUE
from asd_core.metadata.stamps import recorder_time
from asd_core.metadata.times import local_time
from asd_core.model.outcome import LEARNING, outcome
from asd_core.model.records import Assessment
from asd_core.workspace.clips import Clip
from asd_core.workspace.machines import Machine
from asd_core.workspace.models import ADVISED_RECORDINGS, TRAINABLE
from asd_core.workspace.monitoring.tracking import condition
from asd_core.workspace.workspace import Workspace

RECORDER_SCRIPTS = ("recorder_capture.js", "recorder.js")
"""In assets/. Joined, they define the class `Recorder`."""
_LEAST_RECORDINGS = 3
_ADVISED_DAYS = 3
_MEANINGS = {
    "normal": "It sounds like the healthy recordings.",
    LEARNING: "Nothing unusual was heard, but the model is still learning and may miss a fault.",
    "check": "It differs from the healthy recordings.",
    "anomalous": "It does not sound like the healthy recordings.",
}


@dataclass(frozen=True)
class Result:
    """In plain text, for whoever still stands at the machine."""

    headline: str
    colour: str
    sentences: list[str]


@dataclass(frozen=True)
class Start:
    """How far a machine's healthy recordings have come."""

    recordings: int
    days: int

    @property
    def can_train(self) -> bool:
        return self.recordings >= _LEAST_RECORDINGS

    @property
    def is_complete(self) -> bool:
        return self.recordings >= ADVISED_RECORDINGS and self.days >= _ADVISED_DAYS

    @property
    def advice(self) -> str:
        if not self.recordings:
            return (
                "Mark a spot 20 to 50 cm from the machine, out of the airflow, and always record "
                "from there. Wait until it runs well and is up to speed, then keep quiet."
            )
        if not self.can_train:
            lacking = _LEAST_RECORDINGS - self.recordings
            return f"Record {lacking} more from the same spot. That is enough for a first model."
        if self.is_complete:
            return "That is enough, if it covers every speed and load that is normal."
        return (
            "Record every speed and load that is normal, and come back on other days. Aim for "
            f"{ADVISED_RECORDINGS} healthy recordings from {_ADVISED_DAYS} days or more."
        )


def named(file: bytes, ending: str, started: datetime) -> Source:
    return Source(f"{started:%Y-%m-%d %H-%M-%S}.{ending}", file)


def from_browser(wav: bytes) -> tuple[Source, datetime]:
    """The take under its name, and when it was made."""
    if (stamp := recorder_time(Source("", wav))) is None:
        raise AsdError("That is no recording from the recorder, or its clock is not set.")
    # From a phone whose clock runs ahead, it would stay the machine's latest for too long.
    started = min(local_time(stamp), datetime.now())
    return named(wav, "wav", started), started


def note_processing(workspace: Workspace, clip_id: int, processing: str) -> Clip:
    """Keeps with the clip what the browser would not turn off."""
    if processing and not workspace.clips.get(clip_id).note:
        workspace.clips.annotate([clip_id], note=f"Recorded with {processing} on.")
    return workspace.clips.get(clip_id)


def start(workspace: Workspace, machine: Machine) -> Start:
    ((recordings, days),) = workspace.catalogue.rows(
        f"""SELECT count(*), count(DISTINCT date(recorded)) FROM clips
        WHERE baseline_id = ? AND label = 'healthy' AND {TRAINABLE}""",
        machine.baseline_id,
    )
    return Start(recordings, days)


def result(workspace: Workspace, clip: Clip, found: Assessment | None) -> Result:
    """`found` is None where the clip's baseline has no model."""
    assert clip.machine_id
    assert clip.baseline_id
    if not clip.usable:
        style = OUTCOME_STYLES["unusable"]
        return Result(style.label, style.colour, _said(clip.problem, clip.note))
    record = workspace.models.in_use(clip.baseline_id)
    is_healthy = clip.label == "healthy"
    if found is None or record is None or found.trained_on:
        why = "" if is_healthy or record else "It gets its verdict once a model is trained."
        flaws = _said(clip.problem, clip.note)
        headline = "Saved as healthy" if is_healthy else "Saved"
        return Result(headline, AMBER if flaws else BLUE, flaws + _said(why))
    shown = outcome(found.verdict, found.cause, record.still_learning)
    sentences = _said(_MEANINGS.get(shown, ""), found.problem, clip.note)
    if is_healthy:
        sentences.append("It is saved as healthy, so the next training learns from it.")
    present = condition(workspace, workspace.machines.get(clip.machine_id))
    if present.state not in (None, "ok"):
        word = STATE_STYLES[present.state].word
        sentences.append(f"The machine's state is {word}. {present.reason} {present.next_step}")
    elif shown in ("check", "anomalous"):
        sentences.append("Record again now, to see whether it holds.")
    return Result(OUTCOME_STYLES[shown].label, OUTCOME_STYLES[shown].colour, sentences)


def _said(*sentences: str) -> list[str]:
    return [each for each in sentences if each]
