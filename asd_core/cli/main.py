"""The asd command. Each subcommand's module imports its heavy parts only when it runs."""

import sys
from importlib import import_module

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


def build(names: tuple[str, ...] = COMMANDS) -> typer.Typer:
    cli = typer.Typer(
        help="Tells which recordings of a machine sound wrong, and why.",
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
    )
    cli.callback()(lambda: None)
    for name in names:
        cli.command(name)(import_module(f"asd_core.cli.{name}").command)
    return cli


def main(arguments: list[str] | None = None) -> None:
    arguments = sys.argv[1:] if arguments is None else arguments
    named = tuple(name for name in arguments[:1] if name in COMMANDS)
    try:
        build(named or COMMANDS)(arguments, prog_name="asd")
    except AsdError as error:
        print(f"asd: {error}", file=sys.stderr)
        sys.exit(COULD_NOT_START)
