"""The asd command. Each subcommand's module imports its heavy parts only when it runs."""

import sys
from importlib import import_module
from typing import Annotated

import typer

from asd_core.errors import AsdError

COMMANDS = (
    "train",
    "score",
    "explain",
    "filter",
    "timbre",
    "evaluate",
    "watch",
    "detectors",
    "weights",
    "app",
)
COULD_NOT_START = 2


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(version("asd-workbench"))
        raise typer.Exit


def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Show the version and exit.")
    ] = False,
) -> None:
    """Having options of its own also keeps a lone subcommand a subcommand."""


def build(names: tuple[str, ...] = COMMANDS) -> typer.Typer:
    cli = typer.Typer(
        help="Tells which recordings of a machine sound wrong, and why.",
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
    )
    cli.callback()(_options)
    for name in names:
        command = import_module(f"asd_core.cli.{name}").command
        # Left to itself, the list of commands cuts each summary short.
        cli.command(name, short_help=command.__doc__.partition("\n")[0])(command)
    return cli


def main(arguments: list[str] | None = None) -> None:
    arguments = sys.argv[1:] if arguments is None else arguments
    named = tuple(name for name in arguments[:1] if name in COMMANDS)
    try:
        build(named or COMMANDS)(arguments, prog_name="asd")
    except AsdError as error:
        print(f"asd: {error}", file=sys.stderr)
        sys.exit(COULD_NOT_START)
