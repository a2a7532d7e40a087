"""Trains and scores every unit of a data set, for each system and seed."""

import sys
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property, partial
from uuid import uuid4

from asd_core.arrays import spread_evenly
from asd_core.audio.parcels import Parcel
from asd_core.audio.sources import Source
from asd_core.batch.journal import Journal, code_digest, key_of
from asd_core.batch.parallel import core_count, parallel_map
from asd_core.detectors.registry import NameOrClass, detector_name
from asd_core.errors import AsdError
from asd_core.evaluation.datasets.own import content_of
from asd_core.evaluation.datasets.records import Dataset, Unit
from asd_core.evaluation.whole_clips import assess_whole
from asd_core.metadata.facts import ClipFacts
from asd_core.metadata.naming import path_parts
from asd_core.model.records import Assessment
from asd_core.progress import Progress, silent
from asd_core.training.given import healthy_recordings
from asd_core.training.plan import Extras, Plan
from asd_core.training.train import Method, train_on
from asd_core.verdict.scoring import assess_all, threads_for

_MOST_CLIPS_OF_ANOTHER_MACHINE = 200


@dataclass(frozen=True)
class System:
    """A column of results: a detector, and how it is trained."""

    name: str
    detector: NameOrClass
    filter: str = "auto"
    preset: str = "quick"
    settings: Mapping[str, object] = field(default_factory=dict)
    filter_settings: Mapping[str, object] = field(default_factory=dict)
    false_alarm_rate: float = 0.05
    as_written: bool = False
    """Without the product's rules: no screening, each clip is one window, and the threshold alone
    decides."""

    def method(self, seed: int = 0) -> Method:
        return Method(
            detector_name(self.detector),
            self.filter,
            self.preset,
            self.settings,
            self.filter_settings,
            false_alarm_rate=self.false_alarm_rate,
            seed=seed,
            as_written=self.as_written,
        )

    @property
    def plan(self) -> Plan:
        return self.method().plan()

    @property
    def supervised(self) -> bool:
        return "faults" in self.plan.detector.needs.requires_one_of

    @cached_property
    def title(self) -> str:
        return f"{self.name} (supervised)" if self.supervised else self.name

    def takes(self, argument: str) -> bool:
        plan = self.plan
        return any(part.needs.takes(argument) for part in (plan.detector, plan.filter) if part)


@dataclass(frozen=True)
class Outcome:
    """One system's word on a unit's test clips, in their order, or why there is none."""

    scores: Sequence[float | None] = ()
    verdicts: Sequence[str] = ()
    failure: str = ""
    thresholds: Sequence[float] = ()
    causes: Sequence[str] = ()
    problems: Sequence[str] = ()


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
    train_facts: tuple[ClipFacts, ...]
    rpms: tuple[float | None, ...]
    halves: tuple[int, ...]
    faulty: tuple[bool, ...]
    """Given to supervised systems alone, which learn the faults in one half and score the other."""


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
    cores = jobs or core_count()
    workers = max(1, min(cores, len(missing)))
    done = parallel_map(
        partial(_run, 1 if cluster else cores // workers),
        (_job(dataset, *wanted[place]) for place in missing),
        jobs=workers,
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
    """For each unit, a digest of its recordings' names, order, bytes and facts."""

    def identity(source: Source) -> tuple[str, str]:
        return path_parts(source.name)[-1], content_of(source)

    contents = {}
    for place, unit in enumerate(dataset.units):
        progress(place / len(dataset.units), "Checking the recordings against earlier runs")
        parts = _recordings(unit).values()
        contents[str(unit)] = key_of(
            [list(parallel_map(identity, part)) for part in parts],
            unit.train_facts,
            [probe.rpm for probe in unit.test],
        )
    return contents


def _key(system: System, unit: Unit, seed: int, contents: dict[str, str]) -> str:
    module = system.plan.detector.__module__
    return key_of(
        code_digest(),
        # Nothing can tell whether a class that was typed into a notebook has changed.
        code_digest(module) if getattr(sys.modules[module], "__file__", None) else uuid4(),
        asdict(system) | {"name": ""},
        seed,
        contents[str(unit)],
        system.takes("others") and contents,
        system.supervised and [[probe.faulty for probe in unit.test], _halves(unit)],
    )


def _recordings(unit: Unit) -> dict[str, Sequence[Source]]:
    test = [probe.source for probe in unit.test]
    return {"train": unit.train, "clean": unit.clean, "noise": unit.noise, "test": test}


def _halves(unit: Unit) -> tuple[int, ...]:
    """Groups are dealt in turn, so that no fault is scored by a model that learned its twin."""
    places: dict[bool | None, dict[str, int]] = {False: {}, True: {}, None: {}}
    return tuple(
        places[probe.faulty].setdefault(probe.origin, len(places[probe.faulty])) % 2
        for probe in unit.test
    )


def _job(dataset: Dataset, system: System, unit: Unit, seed: int) -> _Job:
    def lent(other: Unit) -> Parcel:
        most = len(other.train) if system.preset == "paper" else _MOST_CLIPS_OF_ANOTHER_MACHINE
        return Parcel.of(other.train[index] for index in spread_evenly(len(other.train), most))

    lenders = dataset.others(unit) if system.takes("others") else []
    return _Job(
        system,
        seed,
        {role: Parcel.of(sources) for role, sources in _recordings(unit).items()},
        {other.individual: lent(other) for other in lenders},
        unit.train_facts,
        tuple(probe.rpm for probe in unit.test),
        _halves(unit) if system.supervised else (0,) * len(unit.test),
        tuple(bool(probe.faulty) for probe in unit.test) if system.supervised else (),
    )


def _run(cores: int, job: _Job) -> Outcome:
    recordings = {role: parcel.open() for role, parcel in job.recordings.items()}
    others = {name: parcel.open() for name, parcel in job.others.items()}
    extras = Extras(recordings["clean"], recordings["noise"], others=others)
    try:
        by_place = dict(_assessments(job, recordings["train"], recordings["test"], extras, cores))
    except AsdError as error:
        return Outcome(failure=str(error))
    ordered = [by_place[place] for place in sorted(by_place)]
    return Outcome(
        [each.score for each in ordered],
        [each.verdict for each in ordered],
        thresholds=[each.threshold for each in ordered],
        causes=[str(each.cause) for each in ordered],
        problems=[each.problem for each in ordered],
    )


def _assessments(
    job: _Job, train: Sequence[Source], test: Sequence[Source], extras: Extras, cores: int
) -> Iterator[tuple[int, Assessment]]:
    healthy = healthy_recordings(train, None, (), {})
    if job.train_facts:
        healthy = [replace(h, facts=f) for h, f in zip(healthy, job.train_facts, strict=True)]
    for half in sorted(set(job.halves)):
        faults = [
            test[i] for i, faulty in enumerate(job.faulty) if faulty and job.halves[i] != half
        ]
        model = train_on(healthy, job.system.method(job.seed), replace(extras, faults=faults))
        places = [place for place, each in enumerate(job.halves) if each == half]
        sources, rpms = [test[place] for place in places], [job.rpms[place] for place in places]
        if job.system.as_written:
            threads = threads_for(model, cores)
            found: Iterator[Assessment] = parallel_map(assess_whole, sources, model, jobs=threads)
        else:
            found = assess_all(model, sources, rpms=rpms, jobs=cores)
        yield from zip(places, found, strict=True)
