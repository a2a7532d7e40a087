"""Trains and scores every unit of a data set, for each system and seed."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

from asd_core.api import train
from asd_core.arrays import spread_evenly
from asd_core.audio.parcels import Parcel
from asd_core.audio.sources import Source
from asd_core.batch.journal import Journal, code_digest, key_of
from asd_core.batch.parallel import core_count, parallel_map
from asd_core.errors import AsdError, UnusableAudioError
from asd_core.evaluation.datasets import Dataset, Unit
from asd_core.metadata.naming import path_parts
from asd_core.model.records import Assessment
from asd_core.progress import Progress, silent
from asd_core.training.fitting import Plan
from asd_core.training.train import make_plan
from asd_core.verdict.scoring import assess_all

_MOST_CLIPS_OF_ANOTHER_MACHINE = 200


@dataclass(frozen=True)
class System:
    """A column of results: a detector, and how it is trained."""

    name: str
    detector: str
    filter: str = "auto"
    preset: str = "quick"
    settings: Mapping[str, object] = field(default_factory=dict)
    filter_settings: Mapping[str, object] = field(default_factory=dict)
    false_alarm_rate: float = 0.05

    @property
    def plan(self) -> Plan:
        return make_plan(
            self.detector, self.filter, self.preset, self.settings, self.filter_settings
        )

    @property
    def supervised(self) -> bool:
        return "faults" in self.plan.detector.needs.requires_one_of

    def takes(self, argument: str) -> bool:
        plan = self.plan
        return any(part.needs.takes(argument) for part in (plan.detector, plan.filter) if part)


@dataclass(frozen=True)
class Outcome:
    """One system's word on a unit's test clips, in their order, or why there is none."""

    scores: Sequence[float | None] = ()
    verdicts: Sequence[str] = ()
    failure: str = ""


@dataclass(frozen=True)
class Run:
    system: System
    unit: Unit
    seed: int
    outcome: Outcome


@dataclass(frozen=True)
class _Job:
    system: System
    seed: int
    recordings: dict[str, Parcel]
    """train, clean, noise and test."""
    others: dict[str, Parcel]
    faulty: tuple[bool, ...]
    """Given to supervised systems alone."""


def run_all(
    dataset: Dataset,
    systems: Sequence[System],
    seeds: Sequence[int] = (0,),
    *,
    jobs: int | None = None,
    cluster: str | None = None,
    journal: Journal | None = None,
    progress: Progress = silent,
) -> list[Run]:
    """What a journal holds for the same system, seed, code and recordings is not run again."""
    wanted = [(each, unit, seed) for each in systems for unit in dataset.tested for seed in seeds]
    outcomes: dict[int, Outcome] = {}
    if journal:
        contents = _contents(dataset, progress)
        keys = [_key(*each, contents) for each in wanted]
        known = journal.results
        outcomes = {place: Outcome(**known[key]) for place, key in enumerate(keys) if key in known}
    missing = [place for place in range(len(wanted)) if place not in outcomes]
    progress(len(outcomes) / len(wanted), "Training and scoring")
    done = parallel_map(
        _run,
        (_job(dataset, *wanted[place]) for place in missing),
        jobs=max(1, min(jobs or core_count(), len(missing))),
        processes=True,
        cluster=cluster,
    )
    for place, outcome in zip(missing, done, strict=True):
        outcomes[place] = outcome
        if journal and not outcome.failure:
            journal.add(keys[place], asdict(outcome))
        system, unit, _ = wanted[place]
        progress(len(outcomes) / len(wanted), f"Done: {system.name} on {unit}")
    return [Run(*each, outcomes[place]) for place, each in enumerate(wanted)]


def _contents(dataset: Dataset, progress: Progress) -> dict[str, str]:
    """For each unit, a digest of its recordings' names, order and bytes."""

    def identity(source: Source) -> tuple[str, str]:
        try:
            return path_parts(source.name)[-1], source.content_hash()
        except UnusableAudioError:
            return source.name, ""

    contents = {}
    for place, unit in enumerate(dataset.units):
        progress(place / len(dataset.units), "Checking the recordings against earlier runs")
        parts = _recordings(unit).values()
        contents[str(unit)] = key_of([list(parallel_map(identity, part)) for part in parts])
    return contents


def _key(system: System, unit: Unit, seed: int, contents: dict[str, str]) -> str:
    return key_of(
        code_digest(),
        code_digest(system.plan.detector.__module__),
        asdict(system) | {"name": ""},
        seed,
        contents[str(unit)],
        system.takes("others") and contents,
        system.supervised and [probe.faulty for probe in unit.test],
    )


def _recordings(unit: Unit) -> dict[str, Sequence[Source]]:
    test = [probe.source for probe in unit.test]
    return {"train": unit.train, "clean": unit.clean, "noise": unit.noise, "test": test}


def _job(dataset: Dataset, system: System, unit: Unit, seed: int) -> _Job:
    others = {
        str(other): Parcel.of(
            other.train[index]
            for index in spread_evenly(len(other.train), _MOST_CLIPS_OF_ANOTHER_MACHINE)
        )
        for other in (dataset.units if system.takes("others") else ())
        # MIMII's other noise levels hold this very machine again.
        if other is not unit and other.train and other.noise_level == unit.noise_level
    }
    recordings = {role: Parcel.of(sources) for role, sources in _recordings(unit).items()}
    faulty = tuple(bool(probe.faulty) for probe in unit.test) if system.supervised else ()
    return _Job(system, seed, recordings, others, faulty)


def _run(job: _Job) -> Outcome:
    recordings = {role: parcel.open() for role, parcel in job.recordings.items()}
    healthy, test = recordings.pop("train"), recordings.pop("test")
    options: dict[str, Any] = asdict(job.system) | recordings
    options["others"] = {name: parcel.open() for name, parcel in job.others.items()}
    del options["name"]
    # A supervised system learns the faults in one half of the test clips, and scores the other.
    folds = 2 if job.faulty else 1
    assessments: dict[int, Assessment] = {}
    try:
        for fold in range(folds):
            faults = [test[i] for i, faulty in enumerate(job.faulty) if faulty and i % 2 != fold]
            model = train(healthy, **options, faults=faults, seed=job.seed)
            places = range(fold, len(test), folds)
            found = assess_all(model, test[fold::folds], jobs=1)
            assessments |= dict(zip(places, found, strict=True))
    except AsdError as error:
        return Outcome(failure=str(error))
    ordered = [assessments[place] for place in range(len(test))]
    return Outcome([each.score for each in ordered], [each.verdict for each in ordered])
