"""Finds filters by name."""

from pkgutil import resolve_name
from typing import Any

from asd_core.errors import AsdError
from asd_core.filters.base import Filter

_FILTERS = {
    "spatial": "spatial:Spatial",
    "spectral": "spectral:Spectral",
    "correlation": "correlation:Correlation",
}
FILTER_NAMES = tuple(_FILTERS)
FILTER_CHOICES = ("auto", "none", *FILTER_NAMES)


def filter_class(name: str) -> type[Filter[Any]]:
    if name not in _FILTERS:
        raise AsdError(f"There is no filter {name!r}. Choose from {', '.join(FILTER_CHOICES)}.")
    found: type[Filter[Any]] = resolve_name(f"asd_core.filters.{_FILTERS[name]}")
    return found
