"""asd score"""

from collections import Counter
from contextlib import nullcontext
from pathlib import Path
from typing import Annotated, Literal

import typer

from asd_core.atomic import is_stream
from asd_core.cli.options import Cluster, Jobs, parse_stretch
from asd_core.cli.output import (
    SOME_UNUSABLE,
    VERDICT_MET,
    check_table_destination,
    progress_bar,
    remark,
    write_table,
)

_MEETS = {"check": ("check", "anomalous"), "anomalous": ("anomalous",), "unusable": ("unusable",)}


def command(
    model: Annotated[Path, typer.Argument(help="A model file from `asd train`.")],
    paths: Annotated[list[str], typer.Argument(help="Recordings, or folders or zips of them.")],
    out: Annotated[
        Path | None,
        typer.Option(metavar="CSV", help="Write the table here. An interrupted run then resumes."),
    ] = None,
    fail_on: Annotated[
        Literal["check", "anomalous", "unusable"] | None,
        typer.Option(help="Exit with 3 on this verdict. `check` includes `anomalous`."),
    ] = None,
    false_alarm_rate: Annotated[
        float | None, typer.Option(help="In place of the model's own; 0.01 is 1%.")
    ] = None,
    exclude: Annotated[
        list[str] | None,
        typer.Option(metavar="START-END", help="Leave out 2-3.5, or 1:40-2:00. Repeatable."),
    ] = None,
    metadata: Annotated[
        Path | None, typer.Option(metavar="CSV", help="file and rpm, for stated speeds.")
    ] = None,
    jobs: Jobs = None,
    cluster: Cluster = None,
) -> None:
    """Give each recording a score and a verdict, as CSV.

    Exit status: 0 if every file was scored, 1 if some were unusable, 2 if the call could not
    start, 3 if --fail-on was met.
    """
    from asd_core.api import load_model
    from asd_core.audio.sources import find_sources
    from asd_core.batch.journal import open_journal
    from asd_core.model.records import VERDICTS
    from asd_core.verdict.scoring import score_table

    stretches = [parse_stretch(text) for text in exclude or ()]
    loaded = load_model(model)
    if false_alarm_rate is not None:
        loaded = loaded.with_false_alarm_rate(false_alarm_rate)
    sources = find_sources(paths)
    notes = None
    if out and not is_stream(out):
        check_table_destination(
            out, [model, *filter(None, [metadata]), *(source.origin for source in sources)]
        )
        notes = out.with_name(f".{out.name}.resume")
    with open_journal(notes) if notes else nullcontext() as journal, progress_bar() as progress:
        if journal and journal.results:
            remark("Resuming an interrupted run. What has changed since is scored again.")
        table = score_table(
            loaded,
            sources,
            stretches,
            progress,
            metadata=metadata,
            jobs=jobs,
            cluster=cluster,
            journal=journal,
        )
    write_table(table, out)
    if notes:
        notes.unlink(missing_ok=True)

    for name, problem in table.loc[table["verdict"] == "unusable", ["file", "problem"]].to_numpy():
        remark(f"{name}: {problem}")
    counts = Counter(table["verdict"])
    remark(", ".join(f"{counts[verdict]} {verdict}" for verdict in VERDICTS if counts[verdict]))
    if fail_on and any(counts[verdict] for verdict in _MEETS[fail_on]):
        raise typer.Exit(VERDICT_MET)
    if counts["unusable"]:
        raise typer.Exit(SOME_UNUSABLE)
