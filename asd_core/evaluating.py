"""`evaluate`, behind `asd evaluate` too. docs/research.md is its manual."""

import os
import re
from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from typing import Any

from asd_core.atomic import write_atomically
from asd_core.batch.journal import open_journal
from asd_core.destinations import Kind, check_destination
from asd_core.detectors.registry import DEFAULT_DETECTOR, NameOrClass, detector_name
from asd_core.errors import AsdError
from asd_core.evaluation.datasets.ground_truth import with_ground_truth
from asd_core.evaluation.datasets.reading import Data, only, read_dataset
from asd_core.evaluation.datasets.records import Dataset
from asd_core.evaluation.datasets.splits import Split
from asd_core.evaluation.published import PAPER_TABLES, PaperTable
from asd_core.evaluation.results import Results, tabulate
from asd_core.evaluation.runs import System, run_all
from asd_core.evaluation.submission import make_folder, write_submissions
from asd_core.figures.spreadsheet import csv_bytes
from asd_core.metadata.cells import Table
from asd_core.model.model import checked_false_alarm_rate
from asd_core.progress import Progress, silent
from asd_core.settings import declared_settings

_TABLES = ("results.csv", "differences.csv", "scores.csv")
_OUR_HEADINGS = re.compile(rb"(\xef\xbb\xbf)?(machine,system|system,machine),")


def evaluate(
    data: Data,
    detectors: NameOrClass | Sequence[NameOrClass] = (),
    *,
    metadata: "Table | None" = None,
    split: Split = "auto",
    folds: int = 5,
    machines: str | Sequence[str] = (),
    paper: str | None = None,
    as_written: bool = False,
    filter: str = "auto",
    preset: str | None = None,
    settings: Mapping[str, object] | None = None,
    filter_settings: Mapping[str, object] | None = None,
    false_alarm_rate: float = 0.05,
    seeds: int | Sequence[int] = 1,
    year: int | None = None,
    ground_truth: str | os.PathLike[str] | None = None,
    out: str | os.PathLike[str] | None = None,
    jobs: int | None = None,
    cluster: str | None = None,
    progress: Progress | None = None,
) -> Results:
    """Measures detectors on labelled recordings, a table of them, MIMII or a year of DCASE."""
    if paper and paper not in PAPER_TABLES:
        raise AsdError(f"There is no paper {paper!r}. Choose from {', '.join(PAPER_TABLES)}.")
    if not (seeds := range(seeds) if isinstance(seeds, int) else seeds):
        raise AsdError("The number of seeds is 1 or more.")
    table = PAPER_TABLES[paper] if paper else None
    rate = checked_false_alarm_rate(false_alarm_rate)
    systems = [
        replace(
            each,
            preset=preset or each.preset,
            false_alarm_rate=rate,
            as_written=as_written or each.as_written,
        )
        for each in _systems(table, detectors, filter)
    ]
    systems = _with_settings(systems, settings or {}, filter_settings or {})
    machines = [machines] if isinstance(machines, str) else machines
    dataset = read_dataset(data, machines, metadata=metadata, split=split, folds=folds, year=year)
    if table:
        dataset = _for_paper(dataset, table, keep_machines=bool(machines))
    if ground_truth:
        dataset = with_ground_truth(dataset, Path(ground_truth))
    folder = _prepared(Path(out)) if out else None
    if not folder and not any(unit.labelled for unit in dataset.tested):
        raise AsdError(
            "The test clips have no labels. Give --ground-truth for metrics, or --out for "
            "submission files."
        )
    with open_journal(folder / "finished.jsonl") if folder else nullcontext() as journal:
        runs = run_all(
            dataset,
            systems,
            seeds,
            jobs=jobs,
            cluster=cluster,
            journal=journal,
            progress=progress or silent,
        )
    results = tabulate(dataset, runs)
    if folder:
        _write(folder, results)
        write_submissions(folder, dataset.layout, runs)
    return results


def _systems(
    table: PaperTable | None, detectors: NameOrClass | Sequence[NameOrClass], filter: str
) -> list[System]:
    systems = {system.name: system for system in (table.systems if table else ())}
    is_several = isinstance(detectors, Sequence) and not isinstance(detectors, str)
    given: Any = detectors if is_several else [detectors]
    for detector in given or ([] if table else [DEFAULT_DETECTOR]):
        name = detector_name(detector)
        first = systems.setdefault(name, System(name, detector, filter)).detector
        if first != detector and not (isinstance(first, str) or isinstance(detector, str)):
            raise AsdError(f"Two detectors are named {name!r}. Give each a name of its own.")
    return list(systems.values())


def _with_settings(
    systems: list[System], settings: Mapping[str, object], filter_settings: Mapping[str, object]
) -> list[System]:
    """Each system takes the settings that it has. One that no system has is refused."""
    for field, values in (("settings", settings), ("filter_settings", filter_settings)):
        for name, value in values.items():
            resolved = [getattr(system.plan, field) for system in systems]
            takes = [each is not None and name in declared_settings(each) for each in resolved]
            if not any(takes):
                raise AsdError(f"Nothing being run has a setting {name!r}. See `asd detectors`.")
            for place in (place for place, has in enumerate(takes) if has):
                changed: dict[str, Any] = {field: {**getattr(systems[place], field), name: value}}
                systems[place] = replace(systems[place], **changed)
    for system in systems:
        # Resolving the plan refuses a bad name or value before any work is done.
        _ = system.plan
    return systems


def _for_paper(dataset: Dataset, table: PaperTable, *, keep_machines: bool) -> Dataset:
    if not keep_machines:
        dataset = only(dataset, [u.machine for u in dataset.units if u.machine in table.machines])
    if table.dataset == dataset.development_set:
        return dataset
    remark = f"The paper's figures are for {table.dataset}, which this does not seem to be."
    return replace(dataset, remarks=(*dataset.remarks, remark))


def _prepared(folder: Path) -> Path:
    """A table of the user's own under one of our names is refused before any work is done."""
    make_folder(folder)
    for name in _TABLES:
        kind = Kind("an evaluation's table", name, lambda _, head: bool(_OUR_HEADINGS.match(head)))
        check_destination(folder / name, kind)
    return folder


def _write(folder: Path, results: Results) -> None:
    write_atomically(folder / "results.md", results.markdown().encode())
    write_atomically(folder / "results.tex", results.latex().encode())
    tables = results.table, results.differences, results.scores
    for name, table in zip(_TABLES, tables, strict=True):
        write_atomically(folder / name, csv_bytes(table))
