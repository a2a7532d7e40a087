"""The asd command. Each subcommand's module imports its heavy parts only when it runs."""

import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib import import_module
from typing import Annotated, Any

import typer

from asd_core.errors import AsdError, PassedOverWarning

COMMANDS = (
    "train",
    "score",
    "explain",
    "filter",
    "timbre",
    "evaluate",
    "watch",
    "record",
    "status",
    "serve",
    "tokens",
    "pair",
    "alerts",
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
        with _remarks_for_warnings():
            try:
                build(named or COMMANDS)(arguments, prog_name="asd")
            finally:
                sys.stdout.flush()
    except AsdError as error:
        _stop(str(error))
    except OSError as error:
        # Python flushes standard output once more as it exits.
        with suppress(OSError):
            sys.stdout.close()
        _stop(f"{error.filename or 'The output could not be written'}: {error.strerror or error}.")


def _stop(message: str) -> None:
    print(f"asd: {message}", file=sys.stderr)
    sys.exit(COULD_NOT_START)


@contextmanager
def _remarks_for_warnings() -> Iterator[None]:
    show = warnings.showwarning

    def plainly(message: Warning | str, category: type[Warning], *rest: Any) -> None:
        if category is PassedOverWarning:
            print(message, file=sys.stderr)
        else:
            show(message, category, *rest)

    with warnings.catch_warnings(action="default", category=PassedOverWarning):
        warnings.showwarning = plainly  # type: ignore[assignment]
        yield
