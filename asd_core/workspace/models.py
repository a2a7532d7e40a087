"""A machine's models. Earlier ones stay, and each baseline has one that gives its verdicts."""

import hashlib
import json
import sqlite3
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, field
from datetime import datetime
from typing import TYPE_CHECKING, Any

from asd_core.audio.sources import Source
from asd_core.detectors.registry import DEFAULT_DETECTOR
from asd_core.errors import AsdError, ModelFileError
from asd_core.monitor.readings import Thresholds
from asd_core.workspace.catalogue import LIST, Catalogue, as_json, now
from asd_core.workspace.machines import Machine, Machines
from asd_core.workspace.store import Store

if TYPE_CHECKING:
    from asd_core.api import Model

ADVISED_RECORDINGS = 20
"""Healthy ones. With fewer, many more faults are missed."""
FAULT_NAMES = "fault names"
"""Their key in a signature, beside the labels."""
TRAINABLE = "usable AND split != 'test'"
"""SQL: the clips that training may use, each in the role that its label gives it."""
CURRENT = """(m.id IS b.model_id OR NOT EXISTS (SELECT 1 FROM models other
    WHERE other.machine_id = m.machine_id AND other.baseline_id = b.id
    AND (other.detector, other.filter) = (m.detector, m.filter)
    AND (other.id > m.id OR other.id IS b.model_id)))"""
"""SQL: model `m` of baseline `b` scores new clips. It is in use, or the newest of another kind."""
_GIVEN = "content_hash IN (SELECT content_hash FROM model_clips WHERE model_id = ?)"


@dataclass(frozen=True)
class TrainOptions:
    """The arguments of `train` that are not recordings in the workspace."""

    detector: str = DEFAULT_DETECTOR
    filter: str = "auto"
    preset: str = "quick"
    settings: dict[str, Any] = field(default_factory=dict)
    filter_settings: dict[str, Any] = field(default_factory=dict)
    interference: str = ""
    """A folder of noises."""
    fixed_installation: bool = False
    false_alarm_rate: float = 0.05
    seed: int = 0


@dataclass(frozen=True)
class ModelRecord:
    id: int
    machine_id: int
    baseline_id: int
    number: int
    """Counted from 1 for each machine."""
    content_hash: str
    """Of the model file: a key for caches. The false-alarm rate is no part of it."""
    detector: str
    filter: str
    options: TrainOptions | None
    """None for an imported model."""
    signature: dict[str, str]
    """By label, a digest of the clips that it was trained on, or that were here at its import."""
    healthy_count: int
    false_alarm_rate: float
    threshold: float
    check_threshold: float
    strong_threshold: float
    created: datetime
    still_learning: bool
    """It cannot yet hear faults, so its "normal" says little."""

    @property
    def thresholds(self) -> Thresholds:
        scores = self.check_threshold, self.threshold, self.strong_threshold
        return Thresholds(self.false_alarm_rate, *scores)

    @property
    def title(self) -> str:
        filter = "" if self.filter == "none" else f" with {self.filter} filter"
        return f"Model {self.number}: {self.detector}{filter}"


class Models:
    def __init__(self, catalogue: Catalogue, store: Store, audio: Store) -> None:
        self._catalogue, self._store, self._audio = catalogue, store, audio

    def get(self, model_id: int) -> ModelRecord:
        if (found := self.find(model_id)) is None:
            raise AsdError("That model has been deleted.")
        return found

    def find(self, model_id: int) -> ModelRecord | None:
        return next(iter(self._select("id = ?", model_id)), None)

    def of(self, machine_id: int) -> list[ModelRecord]:
        """Newest first, from every baseline."""
        return self._select("machine_id = ?", machine_id)

    def in_use(self, baseline_id: int | None) -> ModelRecord | None:
        """The one that gives a baseline's verdicts."""
        return self._named_by("model_id", baseline_id)

    def proposed(self, baseline_id: int) -> ModelRecord | None:
        """One that was trained to take over, and waits for a person's word."""
        return self._named_by("proposed_id", baseline_id)

    def current(self, baseline_id: int) -> list[ModelRecord]:
        """Those that score new clips: any in use, then the newest of each other kind."""
        records = self._select(
            f"""id IN (SELECT m.id FROM models m JOIN baselines b ON b.id = m.baseline_id
            WHERE b.id = ? AND {CURRENT})""",
            baseline_id,
        )
        in_use = self.in_use(baseline_id)
        return sorted(records, key=lambda record: record != in_use)

    def stand_in(self, record: ModelRecord) -> ModelRecord | None:
        """What takes over if the model in use is deleted: never one trained only to compare."""
        alike = self._select(
            """baseline_id = (SELECT id FROM baselines WHERE model_id = ?1) AND id < ?1
            AND detector = ?2""",
            record.id,
            record.detector,
        )
        return next(iter(alike), None)

    def trained_on(self, clip_ids: Sequence[int]) -> list[ModelRecord]:
        return self._select(
            f"""EXISTS (SELECT 1 FROM clips c JOIN model_clips t USING (content_hash)
            WHERE t.model_id = models.id AND c.id IN {LIST})""",
            as_json(clip_ids),
        )

    def training_hashes(self, model_id: int) -> set[str]:
        """Of every clip that training was given: healthy, faulty or any other."""
        statement = "SELECT content_hash FROM model_clips WHERE model_id = ?"
        return {row[0] for row in self._catalogue.rows(statement, model_id)}

    def load(self, record: ModelRecord) -> "Model":
        """At its present false-alarm rate, and able to play its healthy clips."""
        from asd_core.api import load_model

        stored = self._store.path(record.content_hash)
        try:
            model = load_model(stored)
        except ModelFileError as error:
            named = str(error).replace(str(stored), f"What is stored as model {record.number}")
            raise ModelFileError(named) from error
        names = {clip.content_hash: clip.name for clip in model.clips}
        for content_hash, name in (names | {f.content_hash: f.file for f in model.faults}).items():
            # A model file may come from anyone: only a true hash may become a path.
            if content_hash.isalnum() and (path := self._audio.path(content_hash)).exists():
                model.healthy_sources[content_hash] = Source(name, path)
        return model.with_false_alarm_rate(record.false_alarm_rate)

    def add(
        self,
        machine: Machine,
        model: "Model",
        *,
        options: TrainOptions | None = None,
        signature: dict[str, str] | None = None,
        hashes: Iterable[str] = (),
    ) -> ModelRecord:
        """Stores it in the machine's present baseline, without putting it in use."""
        from asd_core.model.file import model_bytes

        file = Source("model", model_bytes(model))
        content_hash = self._store.put(file)
        used = [clip.content_hash for clip in model.clips if not clip.left_out]
        with self._catalogue.transaction():
            self._store.hold(file, content_hash)
            last = "SELECT ifnull(max(number), 0) FROM models WHERE machine_id = ?"
            model_id = self._catalogue.insert(
                "models",
                machine_id=machine.id,
                baseline_id=machine.baseline_id,
                number=self._catalogue.value(last, machine.id) + 1,
                content_hash=content_hash,
                detector=model.recipe.detector,
                filter=model.recipe.filter,
                options=options and as_json(asdict(options)),
                signature=as_json(signature or {}),
                healthy_count=len(used),
                created=now(),
                **_derived(model),
            )
            self._catalogue.rows(
                "INSERT INTO model_clips SELECT ?, value FROM json_each(?)",
                model_id,
                as_json(sorted({*used, *hashes})),
            )
            return self.get(model_id)

    def adopt(
        self, machine: Machine, model: "Model", options: TrainOptions | None = None
    ) -> ModelRecord:
        """Puts a model from elsewhere in use, at its own rate. The same one again adds nothing."""
        from asd_core.model.file import model_bytes

        content_hash = Source("model", model_bytes(model)).content_hash()
        known = self._select(
            "baseline_id = ? AND content_hash = ?", machine.baseline_id, content_hash
        )
        signature = self.signature(machine.baseline_id, ["healthy"])
        given = [clip.content_hash for clip in model.clips]
        record = next(iter(known), None) or self.add(
            machine, model, options=options, signature=signature, hashes=given
        )
        if record.false_alarm_rate != model.false_alarm_rate:
            self.set_false_alarm_rate(record, model.false_alarm_rate)
        self.put_in_use(record)
        return self.get(record.id)

    def use(self, record: ModelRecord) -> ModelRecord:
        """Lets it give its machine's verdicts: as a copy, if it is from before a repair."""
        machine = Machines(self._catalogue).get(record.machine_id)
        if record.baseline_id != machine.baseline_id:
            return self.adopt(machine, self.load(record), record.options)
        self.put_in_use(record)
        return record

    def put_in_use(self, record: ModelRecord) -> None:
        """For its own baseline."""
        cells = {"model_id": record.id, "proposed_id": None}
        self._catalogue.update("baselines", [record.baseline_id], **cells)

    def propose(self, record: ModelRecord) -> None:
        self._catalogue.update("baselines", [record.baseline_id], proposed_id=record.id)

    def decline(self, record: ModelRecord) -> None:
        statement = "UPDATE baselines SET proposed_id = NULL WHERE proposed_id = ?"
        self._catalogue.rows(statement, record.id)

    def refresh(self, record: ModelRecord, model: "Model") -> None:
        """Stores what follows from the model's file, which a new release may read otherwise."""
        with self._catalogue.transaction():
            if self.get(record.id).false_alarm_rate == model.false_alarm_rate:
                self._catalogue.update("models", [record.id], **_derived(model))

    def set_false_alarm_rate(self, record: ModelRecord, rate: float) -> None:
        """Clips that stay normal keep their scores; the others are left to be judged again."""
        model = self.load(record).with_false_alarm_rate(rate)
        with self._catalogue.transaction():
            self._catalogue.update("models", [record.id], **_derived(model))
            self._catalogue.rows(
                """DELETE FROM scores WHERE model_id = ? AND verdict != 'unusable'
                AND NOT (verdict = 'normal' AND score <= ?)""",
                record.id,
                model.check_threshold,
            )

    def signature(self, baseline_id: int, labels: Iterable[str]) -> dict[str, str]:
        """By label, a digest of all that training would be told about the clips now."""
        statement = f"""SELECT ifnull(group_concat(line), '') FROM (
            SELECT json_array(content_hash, domain, "group", keep, excluded) || ifnull(rpm, '')
            AS line FROM clips
            WHERE baseline_id = ? AND label = ? AND {TRAINABLE} ORDER BY content_hash)"""
        lines = {label: self._catalogue.value(statement, baseline_id, label) for label in labels}
        return {label: hashlib.sha256(text.encode()).hexdigest() for label, text in lines.items()}

    def fault_names(self, machine_id: int) -> str:
        """Of the faults confirmed on a machine, before its repairs too, as a model's signature."""
        statement = "SELECT DISTINCT fault FROM clips WHERE machine_id = ? AND fault != ''"
        return as_json(sorted(self._catalogue.column(statement, machine_id)))

    def forgets_faults(self, record: ModelRecord) -> bool:
        return record.signature.get(FAULT_NAMES, "[]") != self.fault_names(record.machine_id)

    def is_out_of_date(self, record: ModelRecord) -> bool:
        """Whether its clips or their labels have changed since it was trained."""
        by_label = {key: each for key, each in record.signature.items() if key != FAULT_NAMES}
        changed = by_label != self.signature(record.baseline_id, by_label)
        if FAULT_NAMES in record.signature and self.forgets_faults(record):
            return True
        if not changed or record.options:
            return changed
        # Adding the very recordings that an imported model learned from teaches it nothing.
        statement = f"""SELECT EXISTS (SELECT 1 FROM clips WHERE baseline_id = ? AND {TRAINABLE}
            AND iif({_GIVEN}, label = 'faulty' OR excluded != '[]', label = 'healthy'))"""
        return bool(self._catalogue.value(statement, record.baseline_id, record.id))

    def lacking_clips(self, record: ModelRecord) -> int:
        """How many of an imported model's healthy recordings a successor would go without."""
        if record.options:
            return 0
        statement = f"SELECT count(*) FROM clips WHERE baseline_id = ? AND label != '' AND {_GIVEN}"
        here = self._catalogue.value(statement, record.baseline_id, record.id)
        return max(0, record.healthy_count - here)

    def _named_by(self, column: str, baseline_id: int | None) -> ModelRecord | None:
        found = self._select(f"id = (SELECT {column} FROM baselines WHERE id = ?)", baseline_id)
        return next(iter(found), None)

    def _select(self, condition: str, *values: object) -> list[ModelRecord]:
        statement = f"SELECT * FROM models WHERE {condition} ORDER BY id DESC"
        return [_record(row) for row in self._catalogue.rows(statement, *values)]


def _derived(model: "Model") -> dict[str, float]:
    names = ("false_alarm_rate", "threshold", "check_threshold", "still_learning")
    strong = Thresholds.of(model).strong
    return {name: getattr(model, name) for name in names} | {"strong_threshold": strong}


def _record(row: sqlite3.Row) -> ModelRecord:
    cells = dict(row)
    cells["options"] = cells["options"] and TrainOptions(**json.loads(cells["options"]))
    cells["signature"] = json.loads(cells["signature"])
    cells["created"] = datetime.fromisoformat(cells["created"])
    cells["still_learning"] = bool(cells["still_learning"])
    return ModelRecord(**cells)
