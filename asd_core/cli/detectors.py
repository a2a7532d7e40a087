"""asd detectors"""

import textwrap
from typing import TYPE_CHECKING, Annotated, Any

import typer

if TYPE_CHECKING:
    from asd_core.part import Part

_INDENT = 14


def command(
    name: Annotated[
        str | None, typer.Argument(help="A detector or filter, to see its settings too.")
    ] = None,
) -> None:
    """List the detectors and filters, what each needs, and its settings."""
    from asd_core.detectors.registry import detector_class, detector_names
    from asd_core.filters.registry import FILTER_NAMES, filter_class

    if name:
        kind = filter_class(name) if name in FILTER_NAMES else detector_class(name)
        _describe(kind)
        _list_settings(kind, "--filter-settings" if name in FILTER_NAMES else "--settings")
        return
    print("Detectors (--detector)")
    for each in detector_names():
        _describe(detector_class(each))
    print("\nFilters (--filter)")
    for each in FILTER_NAMES:
        _describe(filter_class(each))


def _describe(kind: "type[Part[Any]]") -> None:
    from asd_core.filters.registry import FILTER_NAMES, filter_class

    needs, sentences = kind.needs, [kind.summary]
    if (filter := getattr(kind, "default_filter", "")) in FILTER_NAMES:
        needs = filter_class(filter).needs
    if needs.requires_one_of:
        sentences.append(f"Needs --{' or --'.join(needs.requires_one_of)}.")
    if needs.uses:
        sentences.append(f"Can use --{', --'.join(needs.uses)}.")
    _entry(kind.name, " ".join([*sentences, kind.unavailable(kind.Settings()) or ""]))


def _list_settings(kind: "type[Part[Any]]", option: str) -> None:
    from asd_core.settings import declared_settings

    declared = declared_settings(kind.Settings)
    print(f"\nSettings ({option} NAME=VALUE)" if declared else "\nIt has no settings.")
    for name, each in declared.items():
        choices = f" One of {', '.join(each.choices)}." if each.choices else ""
        paper = "" if each.paper is None else f"; paper: {each.paper}"
        _entry(name, f"{each.help}{choices} [default: {each.default}{paper}]")


def _entry(name: str, text: str) -> None:
    first = f"  {name} ".ljust(_INDENT + 2)
    print(textwrap.TextWrapper(96, first, " " * (_INDENT + 2), break_on_hyphens=False).fill(text))
