"""asd explain"""

import json
import sys
from collections.abc import Iterator
from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from asd_core.atomic import write_atomically
from asd_core.cli.options import parse_stretch
from asd_core.cli.output import SOME_UNUSABLE, progress_bar, remark
from asd_core.clock import read_time
from asd_core.errors import AsdError
from asd_core.explain.fault_frequencies import Bearing, Mechanics
from asd_core.progress import silent

if TYPE_CHECKING:
    from asd_core.explain.explanation import Explanation


def command(
    model_file: Annotated[Path, typer.Argument(metavar="MODEL", help="A file from asd train.")],
    clips: Annotated[
        list[Path],
        typer.Argument(metavar="CLIP...", help="Recordings, or folders or zips of them."),
    ],
    as_json: Annotated[
        bool, typer.Option("--json", help="Print one JSON object for each clip, one a line.")
    ] = False,
    out: Annotated[
        Path | None, typer.Option(metavar="HTML", help="Also write a report, with the sound in it.")
    ] = None,
    healthy: Annotated[
        list[Path] | None,
        typer.Option(
            metavar="FOLDER",
            help="Where the healthy recordings are, to play the nearest and to compare timbre.",
        ),
    ] = None,
    at: Annotated[
        str | None,
        typer.Option(metavar="TIME", help="Explain here (95 or 1:35), not at the worst window."),
    ] = None,
    exclude: Annotated[
        list[str] | None,
        typer.Option(metavar="START-END", help="Leave out 2-3.5, or 1:40-2:00. Repeatable."),
    ] = None,
    rpm: Annotated[
        float | None,
        typer.Option(help="Shaft speed. It and the options below help to name the cause."),
    ] = None,
    bearing: Annotated[
        str | None,
        typer.Option(
            metavar="N,D,PITCH[,ANGLE]",
            help="Balls or rollers, their diameter, the pitch diameter, and the contact angle.",
        ),
    ] = None,
    teeth: Annotated[int, typer.Option(help="Teeth of a gear on the shaft.")] = 0,
    blades: Annotated[int, typer.Option(help="Blades or vanes on the shaft.")] = 0,
    cylinders: Annotated[int, typer.Option(help="Cylinders of a four-stroke engine.")] = 0,
) -> None:
    """Say why recordings scored as they did: what changed, when, and how surely."""
    from asd_core.api import load_model
    from asd_core.audio.sources import find_sources
    from asd_core.destinations import REPORT, check_destination
    from asd_core.explain.recording import explain_recording, model_facts

    mechanics = Mechanics(rpm, _bearing(bearing) if bearing else None, teeth, blades, cylinders)
    at_s = None if at is None else read_time(at)
    stretches = [parse_stretch(text) for text in exclude or ()]
    if out:
        check_destination(out, REPORT, [model_file, *clips])
    model, sources = load_model(model_file), find_sources(clips)
    if at is not None and len(sources) > 1:
        raise AsdError(f"--at is a time in one recording, but {len(sources)} were given.")
    if healthy:
        model.find_healthy(healthy)
        if not model.healthy_sources:
            raise AsdError("None of the model's healthy recordings is in the --healthy folder.")
    verdicts = set()

    def explained() -> Iterator["Explanation"]:
        # On a terminal the results show the progress, and a bar would garble them.
        with nullcontext(silent) if sys.stdout.isatty() else progress_bar() as progress:
            for done, source in enumerate(sources, 1):
                why = explain_recording(model, source, at_s, stretches).with_mechanics(mechanics)
                verdicts.add(why.verdict)
                text = json.dumps(why.as_dict()) if as_json else _as_text(why)
                typer.echo(text.encode(errors="replace"))
                progress(done / len(sources), "Explaining")
                yield why

    if out:
        from asd_core.figures.report import report_html

        page = report_html(
            explained(),
            title=model_file.stem,
            facts=model_facts(model),
            still_learning=model.still_learning,
        )
        write_atomically(out, page.encode(errors="replace"))
        remark(f"Wrote {out}. It holds the recordings' sound.")
        if not (model.healthy_sources or model.carried_audio):
            remark("To hear the nearest healthy recording in it too, add --healthy FOLDER.")
    else:
        for _ in explained():
            pass
    if "unusable" in verdicts:
        raise typer.Exit(SOME_UNUSABLE)


def _bearing(text: str) -> Bearing:
    try:
        count, *sizes = text.split(",")
        return Bearing(int(count), *map(float, sizes))
    except (ValueError, TypeError) as error:
        raise AsdError(
            f"--bearing takes three or four numbers, such as 9,7.94,39.04, not {text!r}."
        ) from error


def _as_text(why: "Explanation") -> str:
    from asd_core.explain.sentences import band, seconds

    lines = [f"{why.file}: {why.verdict}", why.summary, why.confidence, *why.notes, *why.further]
    for cause in why.causes:
        lines.append(
            " ".join([f"Likely cause: {cause.name}.", *cause.evidence.details, cause.next_step])
        )
    lines.append(why.cause_advice)
    if why.timbre:
        lines.append(why.timbre_sentence)
    for number, region in enumerate(why.regions, 1):
        place = [region.label]
        if region.start_s is not None and region.end_s is not None:
            place.append(" to ".join(dict.fromkeys(map(seconds, (region.start_s, region.end_s)))))
        if region.low_hz is not None and region.high_hz is not None:
            place.append(band(region.low_hz, region.high_hz))
        lines.append(f"  {number}. {', '.join(place)}")
    if why.nearest:
        lines.append(f"Nearest healthy recording: {why.nearest.name}")
    return "\n  ".join(filter(None, lines)) + "\n"
