"""The optional libraries, by the extra in pyproject.toml that installs them."""

import sys
from importlib.util import find_spec
from typing import Literal, NamedTuple

from asd_core.errors import AsdError

Name = Literal[
    "timbre", "neural", "tabpfn", "encoder", "map", "cluster", "serve", "record", "phone", "alerts"
]


class Extra(NamedTuple):
    feature: str
    library: str
    modules: tuple[str, ...]


EXTRAS: dict[Name, Extra] = {
    "timbre": Extra("Learning a timbre", "scikit-learn", ("sklearn",)),
    "neural": Extra("A neural network", "PyTorch", ("torch",)),
    "tabpfn": Extra("This detector", "TabPFN", ("tabpfn", "huggingface_hub", "torch", "sklearn")),
    "encoder": Extra("This detector", "transformers", ("transformers", "huggingface_hub", "torch")),
    "map": Extra("UMAP", "umap-learn", ("umap", "numba", "sklearn")),
    "cluster": Extra("A cluster", "Dask", ("distributed",)),
    "serve": Extra("The service", "FastAPI", ("fastapi", "prometheus_client")),
    "alerts": Extra("Sending alerts", "Apprise", ("apprise", "paho")),
    "record": Extra("Recording from a sound card", "sounddevice", ("sounddevice",)),
    "phone": Extra(
        "The phone page",
        "FastAPI, segno or trustme",
        ("fastapi", "prometheus_client", "segno", "trustme"),
    ),
}


def missing(name: Name, feature: str = "") -> str | None:
    """What to install, unless it is here. Imports nothing, so it answers at once."""
    extra = EXTRAS[name]
    if all(find_spec(module) for module in extra.modules):
        return None
    # A bare `pip` may belong to another Python, which would look for this project in an index.
    python = f'"{sys.executable}"' if " " in sys.executable else sys.executable
    return (
        f"{feature or extra.feature} needs {extra.library}, which is not installed. "
        f'Run `{python} -m pip install "asd-workbench[{name}]"` to get it.'
    )


def require(name: Name, feature: str = "") -> None:
    if reason := missing(name, feature):
        raise AsdError(reason)
