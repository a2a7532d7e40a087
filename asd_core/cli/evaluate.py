"""asd evaluate"""

import sys
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from asd_core.atomic import write_atomically
from asd_core.cli.options import Cluster, Jobs
from asd_core.cli.output import SOME_UNUSABLE, progress_bar, remark, write_table
from asd_core.errors import AsdError

if TYPE_CHECKING:
    from asd_core.evaluation.runs import System


def command(
    dataset: Annotated[
        list[Path],
        typer.Argument(help="MIMII or one year of DCASE: folders or zips, as downloaded."),
    ],
    detector: Annotated[
        list[str] | None, typer.Option(help="Repeat to compare several.  [default: bands]")
    ] = None,
    paper: Annotated[
        Literal["svd", "correlation", "timbre-f", "timbre-auc"] | None,
        typer.Option(help="Run the systems of this paper's table, at its settings."),
    ] = None,
    filter: Annotated[str, typer.Option(help="As for `asd train`.")] = "auto",
    preset: Annotated[
        str | None, typer.Option(help="quick or paper.  [default: quick; with --paper, paper]")
    ] = None,
    settings: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME=VALUE", help="For each detector that has it. Repeatable."),
    ] = None,
    filter_settings: Annotated[
        list[str] | None, typer.Option(metavar="NAME=VALUE", help="The filter's. Repeatable.")
    ] = None,
    false_alarm_rate: Annotated[float, typer.Option(help="Sets the decisions.")] = 0.05,
    machine: Annotated[
        list[str] | None, typer.Option(help="Only this kind of machine. Repeatable.")
    ] = None,
    seeds: Annotated[int, typer.Option(min=1, help="Train this many times, from seed 0 up.")] = 1,
    ground_truth: Annotated[
        Path | None, typer.Option(help="The evaluator's folder, to label an evaluation set.")
    ] = None,
    out: Annotated[
        Path | None,
        typer.Option(
            metavar="FOLDER", help="Keep results and submission files here, and resume from here."
        ),
    ] = None,
    jobs: Jobs = None,
    cluster: Cluster = None,
) -> None:
    """Measure detectors on MIMII or DCASE 2020–2026, by the official metrics.

    Exit status: 0 if all was scored, 1 if a system could not run or a clip was unusable, 2 if
    the call could not start.
    """
    from asd_core.batch.journal import open_journal
    from asd_core.evaluation.datasets import read_dataset
    from asd_core.evaluation.ground_truth import with_ground_truth
    from asd_core.evaluation.published import PAPER_TABLES
    from asd_core.evaluation.results import tabulate
    from asd_core.evaluation.runs import System, run_all
    from asd_core.evaluation.submission import make_folder, write_submissions
    from asd_core.model.model import checked_false_alarm_rate

    table = PAPER_TABLES[paper] if paper else None
    systems = list(table.systems) if table else []
    for name in detector or ([] if table else ["bands"]):
        if all(system.name != name for system in systems):
            systems.append(System(name, name, filter))
    rate = checked_false_alarm_rate(false_alarm_rate)
    systems = [replace(s, preset=preset or s.preset, false_alarm_rate=rate) for s in systems]
    systems = _with_settings(systems, settings or [], filter_settings or [])

    if missing := [path for path in dataset if not path.exists()]:
        raise AsdError(f"There is no {missing[0]}. Check the path.")
    found = read_dataset(dataset, machine or (table.machines if table else ()))
    if unknown := sorted(set(machine or ()) - {unit.machine for unit in found.units}):
        raise AsdError(f"The data set has no {unknown[0]!r}. Check how its folder is spelt.")
    if table and table.dataset != found.development_set:
        remark(f"The paper's figures are for {table.dataset}, which this does not seem to be.")
    if ground_truth:
        found = with_ground_truth(found, ground_truth)
    if out:
        make_folder(out)
    elif not any(unit.labelled for unit in found.tested):
        raise AsdError(
            "The test clips have no labels. Give --ground-truth for metrics, or --out for "
            "submission files."
        )
    notes = open_journal(out / "finished.jsonl") if out else nullcontext()
    with notes as journal, progress_bar() as progress:
        runs = run_all(
            found,
            systems,
            range(seeds),
            jobs=jobs,
            cluster=cluster,
            journal=journal,
            progress=progress,
        )
    results = tabulate(found, runs)
    text = results.markdown().encode()
    sys.stdout.buffer.write(text)
    sys.stdout.flush()
    if out:
        write_atomically(out / "results.md", text)
        write_table(results.table(), out / "results.csv")
        write_submissions(out, found.layout, runs)
    if any(run.outcome.failure or "unusable" in run.outcome.verdicts for run in runs):
        raise typer.Exit(SOME_UNUSABLE)


def _with_settings(
    systems: list["System"], settings: list[str], filter_settings: list[str]
) -> list["System"]:
    """Each system takes the settings that it has. One that no system has is refused."""
    from asd_core.settings import declared_settings

    for field, texts in (("settings", settings), ("filter_settings", filter_settings)):
        for text in texts:
            name, _, value = text.partition("=")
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
