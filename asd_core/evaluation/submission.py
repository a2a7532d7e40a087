"""The files that DCASE's evaluators read."""

import csv
import io
import re
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from asd_core.atomic import write_atomically
from asd_core.errors import AsdError
from asd_core.evaluation.datasets.records import OWN, Layout, Probe, Unit
from asd_core.evaluation.runs import Run


def write_submissions(folder: Path, layout: Layout, runs: Iterable[Run]) -> None:
    """In a folder for each system and seed. A supervised system has seen labels, so gets none."""
    for run in runs:
        if layout in ("MIMII", OWN) or run.outcome.failure or run.system.supervised:
            continue
        place = folder / _safe(run.system.name) / f"seed_{run.seed}"
        make_folder(place)
        for name, rows in _files(layout, run).items():
            text = io.StringIO()
            csv.writer(text, lineterminator="\n").writerows(rows)
            write_atomically(place / _safe(name), text.getvalue().encode())


def make_folder(folder: Path) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise AsdError(f"The folder {folder} could not be made: {error.strerror}.") from error


def _files(layout: Layout, run: Run) -> dict[str, list[tuple[str, float]]]:
    scores, verdicts = run.outcome.scores, run.outcome.verdicts
    # The evaluators need a number for every clip, so an unusable one counts as the worst.
    worst = max((score for score in scores if score is not None), default=0.0)
    files = defaultdict(list)
    for probe, score, verdict in zip(run.unit.test, scores, verdicts, strict=True):
        ending = _ending(layout, run.unit, probe)
        files[f"anomaly_score_{ending}"].append(
            (probe.file_name, worst if score is None else score)
        )
        if layout != "DCASE 2020":
            decision = int(verdict in ("anomalous", "unusable"))
            files[f"decision_result_{ending}"].append((probe.file_name, decision))
    return files


def _ending(layout: Layout, unit: Unit, probe: Probe) -> str:
    part = {"DCASE 2020": "", "DCASE 2021": f"_{probe.domain}_test"}.get(layout, "_test")
    return f"{unit.machine}_{unit.name}{part}.csv"


def _safe(name: str) -> str:
    """Machines' names come from inside zips."""
    return re.sub(r"[^\w.-]", "_", name)
