"""The way of one live recording, from a watched folder or a request: stored, scored, reported."""

from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime
from functools import lru_cache
from typing import TYPE_CHECKING, Any

from asd_core.audio.sources import Source
from asd_core.errors import AsdError, UnreadableFileError
from asd_core.model.records import Assessment
from asd_core.workspace import scoring
from asd_core.workspace.arrivals import Arrival, find_arrivals, without_bundle_machine
from asd_core.workspace.clips import Clip
from asd_core.workspace.importing import ImportReport, read_arrival, record_arrival
from asd_core.workspace.models import ModelRecord
from asd_core.workspace.monitoring.cases import case_number
from asd_core.workspace.monitoring.tracking import condition, follow
from asd_core.workspace.told import correct
from asd_core.workspace.workspace import Workspace

if TYPE_CHECKING:
    from asd_core.api import Model

Line = dict[str, Any]
_ASSESSED = "verdict score threshold cause problem speed rpm sounds_like".split()
_OF_MACHINE = ["state", "reason", "next_step", "case"]
_KEYS = [
    *("file", "machine", "clip", "time", *_ASSESSED),
    *("model", "still_learning", *_OF_MACHINE, "serial", "lot"),
]
_MOST_MODELS_HELD = 64


@dataclass(frozen=True)
class Heard:
    """A recording whose sound is on disk, and which the catalogue does not list yet."""

    arrival: Arrival
    machine_id: int | None
    scored: tuple[ModelRecord, Assessment] | None


class Intake:
    """`line(keep(hear(source, machine_id)))`. Threads may share one.

    A clip is scored before it is listed, so that clip, verdict and state go to disk in one commit,
    and clips that are scored side by side still reach their machine's track in order.
    """

    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self._loaded = lru_cache(_MOST_MODELS_HELD)(self._load)

    def model(self, record: ModelRecord) -> "Model":
        return self._loaded(record.id, record.false_alarm_rate)

    def hear(
        self,
        source: Source,
        machine_id: int | None,
        *,
        label: str = "",
        time: datetime | None = None,
        rpm: float | None = None,
    ) -> Heard:
        """The slow part, which keeps nobody waiting. What is stated goes before the file's own."""
        arrivals = find_arrivals(source, label, None)
        if machine_id is None:
            arrivals = without_bundle_machine(self.workspace, arrivals)
        arrival = read_arrival(self.workspace, arrivals[0])
        if not arrival.content_hash:
            raise UnreadableFileError(f"{source.name}: {arrival.refusal}")
        facts = arrival.facts
        facts = replace(facts, time=time or facts.time, rpm=rpm or facts.rpm)
        arrival = replace(arrival, facts=facts)
        return Heard(arrival, machine_id, self._score(arrival, machine_id) if machine_id else None)

    def keep(self, heard: Heard, time_if_none: datetime | None = None) -> Clip:
        """Lists the clip, unless its machine has that sound already. Its time is now by default."""
        workspace, report = self.workspace, ImportReport()
        with workspace.catalogue.transaction():
            if told := record_arrival(workspace, heard.arrival, {}, heard.machine_id, report):
                correct(workspace, told, over_reviews=False)
            clip = workspace.clips.get(report.clip_ids[0])
            if clip.recorded is None:
                time = heard.arrival.facts.time or time_if_none or datetime.now()
                workspace.clips.annotate([clip.id], recorded=time)
                clip = workspace.clips.get(clip.id)
            if heard.scored and report.added:
                record, found = heard.scored
                if record == workspace.models.in_use(clip.baseline_id):
                    workspace.models.refresh(record, self.model(record))
                    workspace.scores.save(record, [(clip, found)])
                    follow(workspace, record)
        return clip

    def line(self, clip: Clip) -> Line:
        """The clip's verdict and its machine's state, for JSON."""
        line = stored_line(self.workspace, clip)
        if clip.machine_id is None or clip.baseline_id is None:
            return line | {"problem": "It names no machine, so it waits in the app's inbox."}
        record = self.workspace.models.in_use(clip.baseline_id)
        if record is None:
            return line | {"problem": "The machine has no model yet. Train one in the app."}
        model = self.model(record)
        found = scoring.assessment(self.workspace, clip, record, model)
        told = {key: getattr(found, key) for key in _ASSESSED}
        present = condition(self.workspace, self.workspace.machines.get(clip.machine_id))
        told |= {key: getattr(present, key) for key in _OF_MACHINE}
        told["case"] = case_number(self.workspace, clip)
        return line | told | {"model": record.number, "still_learning": model.still_learning}

    def _load(self, model_id: int, _false_alarm_rate: float) -> "Model":
        return self.workspace.models.load(self.workspace.models.get(model_id))

    def _score(self, arrival: Arrival, machine_id: int) -> tuple[ModelRecord, Assessment] | None:
        from asd_core.verdict.assess import assess

        workspace = self.workspace
        record = workspace.models.in_use(workspace.machines.get(machine_id).baseline_id)
        if record is None or workspace.clips.with_hashes(machine_id, [arrival.content_hash]):
            return None
        # A model that cannot be used must not cost the clip. `line` says what is wrong with it.
        with suppress(AsdError):
            stored = Source(arrival.source.name, workspace.audio.path(arrival.content_hash))
            return record, assess(self.model(record), stored, rpm=arrival.facts.rpm)
        return None


def stored_line(workspace: Workspace, clip: Clip) -> Line:
    """With no verdict."""
    return dict.fromkeys(_KEYS) | {
        "file": clip.name,
        "machine": clip.machine_id and workspace.machines.get(clip.machine_id).name,
        "clip": clip.id,
        "time": clip.recorded and clip.recorded.isoformat(timespec="seconds"),
        "serial": clip.serial or None,
        "lot": clip.lot or None,
    }


def refusal_line(file: str, cause: str) -> Line:
    return dict.fromkeys(_KEYS) | {"file": file, "verdict": "unusable", "problem": cause}
