"""What an evaluation gives: our figures beside the published ones, and each clip's score."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import combinations

import pandas as pd

from asd_core.evaluation.datasets.records import Dataset
from asd_core.evaluation.estimates import Bootstrap, Draws
from asd_core.evaluation.latex import latex_table
from asd_core.evaluation.markdown import markdown_table
from asd_core.evaluation.metrics import Estimate
from asd_core.evaluation.official import OVERALL
from asd_core.evaluation.published import PUBLISHED
from asd_core.evaluation.runs import Run

_F_NOTE = (
    "F is the F-measure at the model's own threshold, which saw no labels; Best F is at the "
    "threshold that suits the test clips best."
)
_DIFFERENCES = (
    "Paired differences, in points. Where an interval holds 0, these recordings do not tell the "
    "two apart."
)
_LABELS = {False: "healthy", True: "faulty", None: ""}
_SCORE_COLUMNS = (
    "system machine unit seed file label domain group score threshold verdict cause problem"
)


@dataclass(frozen=True)
class Row:
    machine: str
    system: str
    values: dict[str, Estimate] | dict[str, float]
    published_in: str = ""
    baseline: str = ""
    """The system whose figures were subtracted, in a row of differences."""


@dataclass(frozen=True, repr=False)
class Results:
    title: str
    rows: list[Row]
    paired: list[Row]
    remarks: list[str]
    runs: Sequence[Run] = field(compare=False)

    @property
    def table(self) -> pd.DataFrame:
        """A row a figure, as shares of 1."""
        return _frame(self.rows).drop(columns="baseline")

    @property
    def differences(self) -> pd.DataFrame:
        """Each system's figures less those of each that was named before it."""
        return _frame(self.paired).drop(columns="published_in")

    @property
    def scores(self) -> pd.DataFrame:
        """A row each time that a clip was scored."""
        records = [
            (
                *(run.system.title, run.unit.kind, run.unit.name, run.seed),
                *(probe.source.name, _LABELS[probe.faulty], probe.domain, probe.group, *told),
            )
            for run in self.runs
            if not (word := run.outcome).failure
            for probe, *told in zip(
                run.unit.test,
                word.scores,
                word.thresholds,
                word.verdicts,
                word.causes,
                word.problems,
                strict=True,
            )
        ]
        return pd.DataFrame(records, columns=_SCORE_COLUMNS.split()).astype({"score": float})

    @property
    def is_complete(self) -> bool:
        """Every system ran, and scored every clip."""
        return not any(r.outcome.failure or "unusable" in r.outcome.verdicts for r in self.runs)

    def markdown(self) -> str:
        parts = [self.title]
        if self.rows:
            parts.append(markdown_table(*self._cells(self._shown)))
        if self.paired:
            parts += [_DIFFERENCES, markdown_table(*self._cells(self._overall_differences))]
        parts.append("\n".join(f"- {' '.join(each.splitlines())}" for each in self._notes))
        return "\n\n".join(filter(None, parts)) + "\n"

    def latex(self) -> str:
        captioned = (
            (self._shown, " ".join([self.title, *self._notes])),
            (self._overall_differences, _DIFFERENCES),
        )
        return "\n".join(f"{latex_table(*self._cells(r), text)}\n" for r, text in captioned if r)

    def __repr__(self) -> str:
        return self.markdown()

    def _repr_markdown_(self) -> str:
        return self.markdown()

    @property
    def _shown(self) -> list[Row]:
        """One machine's overall rows would only repeat its own."""
        own = [row for row in self.rows if row.machine != OVERALL]
        return self.rows if len({row.machine for row in own}) > 1 else own

    @property
    def _overall_differences(self) -> list[Row]:
        """By machine only for a pair that has no overall row."""
        whole = {(row.system, row.baseline) for row in self.paired if row.machine == OVERALL}
        return [
            r for r in self.paired if r.machine == OVERALL or (r.system, r.baseline) not in whole
        ]

    @property
    def _sources(self) -> list[str]:
        return list(dict.fromkeys(row.published_in for row in self.rows if row.published_in))

    @property
    def _notes(self) -> list[str]:
        notes = self.remarks + [_F_NOTE] * any("F" in row.values for row in self.rows)
        return notes + [
            f"[{n}] Not measured here: from {s}." for n, s in enumerate(self._sources, 1)
        ]

    def _cells(self, rows: Sequence[Row]) -> tuple[list[str], list[list[str]]]:
        names = list(dict.fromkeys(name for row in rows for name in row.values))

        def shown(row: Row, name: str) -> str:
            value = row.values.get(name)
            if isinstance(value, Estimate):
                return value.signed() if row.baseline else str(value)
            return "" if value is None else f"{100 * value:.1f}"

        def system(row: Row) -> str:
            if row.published_in:
                return f"{row.system}, published [{self._sources.index(row.published_in) + 1}]"
            return f"{row.system} minus {row.baseline}" if row.baseline else row.system

        cells = [[row.machine, system(row), *(shown(row, n) for n in names)] for row in rows]
        return ["Machine", "System", *names], cells


def _frame(rows: Sequence[Row]) -> pd.DataFrame:
    records = [
        (row.machine, row.system, row.baseline, name, row.published_in)
        + ((v.value, v.low, v.high) if isinstance(v, Estimate) else (v, None, None))
        for row in rows
        for name, v in row.values.items()
    ]
    columns = ["machine", "system", "baseline", "metric", "published_in", "value", "low", "high"]
    return pd.DataFrame(records, columns=columns)


def tabulate(dataset: Dataset, runs: Sequence[Run]) -> Results:
    bootstrap = Bootstrap(dataset)
    draws = dict(_draws(bootstrap, runs))
    rows = [
        Row(machine, name, values)
        for name, each in draws.items()
        for machine, values in bootstrap.figures(each).items()
    ]
    rows += _published(dataset)
    paired = [
        Row(machine, name, values, baseline=first)
        for first, name in combinations(draws, 2)
        for machine, values in bootstrap.differences(draws[name], draws[first]).items()
    ]
    order = [*(unit.kind for unit in dataset.units), OVERALL]
    rows.sort(key=lambda row: order.index(row.machine))
    seeds = len({run.seed for run in runs})
    counts = sorted(len(unit.train) for unit in dataset.tested)
    trained = f"{counts[0]:,}" + (f" to {counts[-1]:,}" if counts[-1] > counts[0] else "")
    title = f"{dataset.development_set or dataset.layout}: {trained} training clips a model."
    if rows:
        over = f"test clips and {seeds} seeds" if seeds > 1 else "test clips, for one seed"
        title += f" In %, with 95% intervals over {over}."
    return Results(title, rows, paired, list(dict.fromkeys(_remarks(dataset, runs))), runs)


def _draws(bootstrap: Bootstrap, runs: Sequence[Run]) -> Iterator[tuple[str, Draws]]:
    for name in dict.fromkeys(run.system.name for run in runs):
        own = [run for run in runs if run.system.name == name and run.unit.labelled]
        # A mean over the units that happened to work would pass for the machine's.
        failed = {run.unit.kind for run in own if run.outcome.failure}
        if scored := [run for run in own if run.unit.kind not in failed]:
            draws = bootstrap.draws(scored)
            if failed:
                del draws[OVERALL]
            yield scored[0].system.title, draws


def _published(dataset: Dataset) -> Iterator[Row]:
    kinds = {unit.machine: unit.kind for unit in dataset.tested if unit.labelled}
    for each in PUBLISHED:
        if each.dataset == dataset.development_set:
            shown = kinds | ({OVERALL: OVERALL} if set(kinds) == set(each.machines) else {})
            for machine, kind in shown.items():
                if values := each.row(machine):
                    yield Row(kind, each.system, values, each.source)


def _remarks(dataset: Dataset, runs: Sequence[Run]) -> Iterator[str]:
    yield from dataset.remarks
    for unit in dataset.units:
        if unit.test and not unit.train:
            yield f"{unit} was left out: it has no training clips."
    if unlabelled := [unit for unit in dataset.tested if not unit.labelled]:
        yield (
            f"Without healthy and faulty labels there are no metrics for {_some(unlabelled)}. "
            "Give --ground-truth."
        )
    for faulty, rate in ((False, "false alarms"), (True, "recall")):
        alike = [u.individual for u in dataset.tested if {p.faulty for p in u.test} == {faulty}]
        if alike:
            yield (
                f"The test clips of {_some(list(dict.fromkeys(alike)))} are all {_LABELS[faulty]}, "
                f"so they give only {rate}. AUC needs {_LABELS[not faulty]} ones as well."
            )
    if plain := list(dict.fromkeys(run.system.name for run in runs if run.system.as_written)):
        yield (
            f"As written ({', '.join(plain)}): no training clip is screened out, each clip is "
            "scored whole, and the threshold alone decides."
        )
    failures: dict[tuple[str, str], dict[str, None]] = {}
    for run in runs:
        if run.outcome.failure:
            failures.setdefault((run.system.name, run.outcome.failure), {})[str(run.unit)] = None
        elif count := list(run.outcome.verdicts).count("unusable"):
            yield f"{run.unit}: {count} unusable for {run.system.name}, counted as wrong."
    for (system, cause), units in failures.items():
        yield f"{system} was not run on {_some(list(units))}: {cause}"


def _some(units: Sequence[object]) -> str:
    return f"{units[0]}" + (f" and {len(units) - 1} more" if units[1:] else "")
