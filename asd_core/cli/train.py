"""asd train"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from asd_core.cli.output import SOME_UNUSABLE, progress_bar, remark
from asd_core.errors import AsdError

if TYPE_CHECKING:
    from asd_core.api import Model

Repeated = list[str] | None


def _paths(help: str) -> typer.models.OptionInfo:
    return typer.Option(metavar="PATH", help=f"{help} Repeatable.")


def command(
    paths: Annotated[list[str], typer.Argument(help="Healthy recordings, folders or zips.")],
    out: Annotated[Path, typer.Option(metavar="MODEL", help="The model file to write.")],
    detector: Annotated[str, typer.Option(help="`asd detectors` lists them.")] = "bands",
    filter: Annotated[
        Literal["auto", "none", "spatial", "spectral", "correlation"],
        typer.Option(help="auto picks what the recordings support."),
    ] = "auto",
    clean: Annotated[Repeated, _paths("Recordings of the machine alone.")] = None,
    noise: Annotated[Repeated, _paths("Recordings of the background alone.")] = None,
    others: Annotated[
        Repeated, typer.Option(metavar="NAME=PATH", help="Another machine's sound. Repeatable.")
    ] = None,
    faults: Annotated[
        Repeated, typer.Option(metavar="[NAME=]PATH", help="A fault met before. Repeatable.")
    ] = None,
    interference: Annotated[Repeated, _paths("Any sounds for correlation to mix in.")] = None,
    keep: Annotated[Repeated, _paths("A healthy recording never to set aside.")] = None,
    metadata: Annotated[
        Path | None, typer.Option(metavar="CSV", help="file, and any of group, domain, time, rpm.")
    ] = None,
    channel: Annotated[
        int | None, typer.Option(help="The channel to listen to, from 1. Chosen if not given.")
    ] = None,
    preset: Annotated[Literal["quick", "paper"], typer.Option(help="paper is slow.")] = "quick",
    settings: Annotated[
        Repeated, typer.Option(metavar="NAME=VALUE", help="See `asd detectors NAME`. Repeatable.")
    ] = None,
    filter_settings: Annotated[
        Repeated, typer.Option(metavar="NAME=VALUE", help="The same for the filter.")
    ] = None,
    fixed_installation: Annotated[
        bool,
        typer.Option("--fixed-installation", help="Count changes of level and speed as faults."),
    ] = False,
    false_alarm_rate: Annotated[float, typer.Option(help="0.05 is 5%.")] = 0.05,
    seed: Annotated[int, typer.Option(help="The same seed gives the same model.")] = 0,
    with_audio: Annotated[
        bool,
        typer.Option("--with-audio", help="Put up to 20 healthy windows' sound in the file."),
    ] = False,
) -> None:
    """Learn a machine from recordings of it running well.

    Example: asd train healthy/ --out pump.asd

    Exit status: 0, or 1 if the model was made without some files that were unusable, or 2 if
    none could be made.
    """
    from asd_core.api import train
    from asd_core.destinations import MODEL, check_destination

    check_destination(out, MODEL, [metadata, *paths])
    machines: dict[str, list[str]] = {}
    for name, path in _pairs("--others", others):
        machines.setdefault(name, []).append(path)
    with progress_bar() as progress:
        model = train(
            paths,
            detector,
            filter,
            clean=clean or (),
            noise=noise or (),
            others=machines,
            faults=_named_faults(faults),
            interference=interference or (),
            channel=channel,
            keep=keep or (),
            metadata=metadata,
            preset=preset,
            settings=dict(_pairs("--settings", settings)),
            filter_settings=dict(_pairs("--filter-settings", filter_settings)),
            fixed_installation=fixed_installation,
            progress=progress,
            false_alarm_rate=false_alarm_rate,
            seed=seed,
        )
    model.save(out, with_audio=with_audio)
    _report(model, out)
    if any(clip.left_out and not clip.fingerprint for clip in model.clips):
        raise typer.Exit(SOME_UNUSABLE)


def _pairs(option: str, given: Repeated) -> list[tuple[str, str]]:
    pairs = [text.partition("=") for text in given or ()]
    if bad := [name for name, equals, _ in pairs if not equals]:
        raise AsdError(f"{option} takes a name, =, and a value, not {bad[0]!r}.")
    return [(name, value) for name, _, value in pairs]


def _named_faults(given: Repeated) -> dict[str, list[str]]:
    from asd_core.model.faults import UNNAMED

    named: dict[str, list[str]] = {}
    for text in given or ():
        is_named = "=" in text and not Path(text).exists()
        name, path = text.split("=", 1) if is_named else (UNNAMED, text)
        named.setdefault(name, []).append(path)
    return named


def _report(model: "Model", out: Path) -> None:
    for clip in model.clips:
        if clip.left_out:
            hint = " (--keep does that.)" if clip.set_aside else ""
            remark(f"Left out {clip.name}: {clip.left_out}{hint}")
        elif clip.odd:
            remark(f"{clip.name} sounds unlike the rest. It was used; listen to it.")
    for warning in model.recipe.warnings:
        remark(warning)
    print(f"Saved {out}: {model.recipe.detector}, from {model.healthy_count} healthy recordings.")
    print(*model.how_it_listens, model.trust, sep="\n")
