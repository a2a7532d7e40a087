"""Our figures and the published ones, side by side."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from asd_core.evaluation.datasets import Dataset
from asd_core.evaluation.markdown import markdown_table
from asd_core.evaluation.metrics import Estimate
from asd_core.evaluation.official import OVERALL, estimates
from asd_core.evaluation.published import PUBLISHED
from asd_core.evaluation.runs import Run

if TYPE_CHECKING:
    import pandas as pd

_F_NOTE = (
    "F is the F-measure at the model's own threshold, which saw no labels; Best F is at the "
    "threshold that suits the test clips best."
)


@dataclass(frozen=True)
class Row:
    machine: str
    system: str
    values: dict[str, Estimate] | dict[str, float]
    published_in: str = ""


@dataclass(frozen=True)
class Results:
    title: str
    rows: list[Row]
    remarks: list[str]

    def markdown(self) -> str:
        names = list(dict.fromkeys(name for row in self.rows for name in row.values))
        sources = list(dict.fromkeys(row.published_in for row in self.rows if row.published_in))

        def cells(row: Row) -> list[object]:
            values = [row.values.get(name, "") for name in names]
            mark = (
                f", published [{sources.index(row.published_in) + 1}]" if row.published_in else ""
            )
            shown = [f"{100 * v:.1f}" if isinstance(v, float) else v for v in values]
            return [row.machine, row.system + mark, *shown]

        table = markdown_table(["Machine", "System", *names], map(cells, self.rows))
        notes = self.remarks + ([_F_NOTE] if "F" in names else [])
        notes += [f"[{n}] Not measured here: from {each}." for n, each in enumerate(sources, 1)]
        parts = [self.title, table if self.rows else "", "\n".join(f"- {each}" for each in notes)]
        return "\n\n".join(filter(None, parts)) + "\n"

    def table(self) -> "pd.DataFrame":
        """A row a figure, as shares of 1."""
        import pandas as pd

        records = [
            (row.machine, row.system, name, row.published_in)
            + ((v.value, v.low, v.high) if isinstance(v, Estimate) else (v, None, None))
            for row in self.rows
            for name, v in row.values.items()
        ]
        columns = ["machine", "system", "metric", "published_in", "value", "low", "high"]
        return pd.DataFrame(records, columns=columns)


def tabulate(dataset: Dataset, runs: Sequence[Run]) -> Results:
    rows = []
    for name in dict.fromkeys(run.system.name for run in runs):
        own = [run for run in runs if run.system.name == name and run.unit.labelled]
        # A mean over the units that happened to work would pass for the machine's.
        failed = {run.unit.kind for run in own if run.outcome.failure}
        if scored := [run for run in own if run.unit.kind not in failed]:
            shown = f"{name} (supervised)" if scored[0].system.supervised else name
            found = estimates(dataset.layout, scored).items()
            rows += [Row(m, shown, values) for m, values in found if not (failed and m == OVERALL)]
    rows += _published(dataset)
    order = [*(unit.kind for unit in dataset.units), OVERALL]
    rows.sort(key=lambda row: order.index(row.machine))
    seeds = len({run.seed for run in runs})
    counts = sorted(len(unit.train) for unit in dataset.tested)
    trained = f"{counts[0]:,}" + (f" to {counts[-1]:,}" if counts[-1] > counts[0] else "")
    title = f"{dataset.development_set or dataset.layout}: {trained} training clips a unit."
    if rows:
        over = f"test clips and {seeds} seeds" if seeds > 1 else "test clips, for one seed"
        title += f" In %, with 95% intervals over {over}."
    return Results(title, rows, list(dict.fromkeys(_remarks(dataset, runs))))


def _published(dataset: Dataset) -> Iterator[Row]:
    kinds = {unit.machine: unit.kind for unit in dataset.tested if unit.labelled}
    for each in PUBLISHED:
        if each.dataset == dataset.development_set:
            shown = kinds | ({OVERALL: OVERALL} if set(kinds) == set(each.machines) else {})
            for machine, kind in shown.items():
                if values := each.row(machine):
                    yield Row(kind, each.system, values, each.source)


def _remarks(dataset: Dataset, runs: Sequence[Run]) -> Iterator[str]:
    for unit in dataset.units:
        if unit.test and not unit.train:
            yield f"{unit} was left out: it has no training clips."
    if unlabelled := [unit for unit in dataset.tested if not unit.labelled]:
        yield (
            f"Without healthy and faulty labels there are no metrics for {_some(unlabelled)}. "
            "Give --ground-truth."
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
