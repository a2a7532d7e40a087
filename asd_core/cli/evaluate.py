"""asd evaluate"""

import sys
from pathlib import Path
from typing import Annotated, Literal

import typer

from asd_core.cli.options import Cluster, Jobs
from asd_core.cli.output import SOME_UNUSABLE, progress_bar


def command(
    dataset: Annotated[
        list[Path],
        typer.Argument(help="Folders or zips of labelled recordings, a table, MIMII or DCASE."),
    ],
    detector: Annotated[
        list[str] | None, typer.Option(help="Repeat to compare several.  [default: bands]")
    ] = None,
    metadata: Annotated[
        Path | None, typer.Option(metavar="CSV", help="Labels, groups, times or speeds, by file.")
    ] = None,
    split: Annotated[
        Literal["auto", "given", "group", "day", "speed", "domain"],
        typer.Option(help="What is never both trained on and tested."),
    ] = "auto",
    folds: Annotated[int, typer.Option(min=2, help="At most this many, each held out once.")] = 5,
    paper: Annotated[
        Literal["svd", "correlation", "timbre-f", "timbre-auc"] | None,
        typer.Option(help="Run the systems of this paper's table, at its settings."),
    ] = None,
    as_written: Annotated[
        bool,
        typer.Option(
            "--as-written",
            help="As --paper does: screen nothing, score clips whole, decide by threshold alone.",
        ),
    ] = False,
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
    year: Annotated[
        int | None, typer.Option(help="DCASE's, where the files' names mislead.")
    ] = None,
    ground_truth: Annotated[
        Path | None, typer.Option(help="The evaluator's folder, to label an evaluation set.")
    ] = None,
    out: Annotated[
        Path | None,
        typer.Option(
            metavar="FOLDER", help="Keep results and submission files here, and resume from here."
        ),
    ] = None,
    latex: Annotated[bool, typer.Option("--latex", help="Print LaTeX, not Markdown.")] = False,
    jobs: Jobs = None,
    cluster: Cluster = None,
) -> None:
    """Measure detectors on your own labelled recordings, or on MIMII or DCASE 2020–2026.

    Exit status: 0 if all was scored, 1 if a system could not run or a clip was unusable, 2 if
    the call could not start.
    """
    from asd_core.evaluating import evaluate

    with progress_bar() as progress:
        results = evaluate(
            dataset,
            detector or (),
            metadata=metadata,
            split=split,
            folds=folds,
            machines=machine or (),
            paper=paper,
            as_written=as_written,
            filter=filter,
            preset=preset,
            settings=dict(text.partition("=")[::2] for text in settings or ()),
            filter_settings=dict(text.partition("=")[::2] for text in filter_settings or ()),
            false_alarm_rate=false_alarm_rate,
            seeds=seeds,
            year=year,
            ground_truth=ground_truth,
            out=out,
            jobs=jobs,
            cluster=cluster,
            progress=progress,
        )
    sys.stdout.buffer.write((results.latex() if latex else results.markdown()).encode())
    sys.stdout.flush()
    if not results.is_complete:
        raise typer.Exit(SOME_UNUSABLE)
