"""Finds detectors by name: built in, under the `asd_core.detectors` entry point, or given."""

from functools import cache
from importlib.metadata import entry_points
from inspect import isabstract
from pkgutil import resolve_name
from typing import Any

from asd_core.detectors.base import Detector
from asd_core.errors import AsdError

DEFAULT_DETECTOR = "bands"
_BUILT_IN = {
    "bands": "bands.detector:Bands",
    "autoencoder": "reconstruction.autoencoder:Autoencoder",
    "mahalanobis": "reconstruction.mahalanobis:Mahalanobis",
    "svd-ae": "reconstruction.svd_ae:SvdAe",
    "svd-transe": "reconstruction.svd_transe:SvdTransE",
    "filtered-ae": "reconstruction.filtered_ae:FilteredAe",
    "encoder": "encoder.detector:Encoder",
    "timbre-gmm": "timbre.gmm:TimbreGmm",
    "timbre-pa": "timbre.pa:TimbrePa",
    "tabpfn-pa": "timbre.tabpfn_pa:TabPfnPa",
    "tabpfn-id": "timbre.tabpfn_id:TabPfnId",
    "timbre-svm": "timbre.svm:TimbreSvm",
}
_given: dict[str, type[Detector[Any]]] = {}

NameOrClass = str | type[Detector[Any]]


@cache
def _plugins() -> dict[str, str]:
    return {point.name: point.value for point in entry_points(group="asd_core.detectors")}


def detector_names() -> list[str]:
    return [*_BUILT_IN, *sorted(_plugins().keys() - _BUILT_IN.keys())]


def detector_name(detector: NameOrClass) -> str:
    """A class is found by its name from then on, in this process, as model files need."""
    if isinstance(detector, str):
        return detector
    if not (isinstance(detector, type) and issubclass(detector, Detector)):
        raise AsdError(f"A detector is a name or a subclass of Detector, not {detector!r}.")
    if isabstract(detector):
        lacking = ", ".join(sorted(detector.__abstractmethods__))
        raise AsdError(f"{detector.__name__} still has to define {lacking}.")
    name = getattr(detector, "name", "")
    # Under a built-in name, its model file would open as that other detector.
    if not name or (name in _BUILT_IN and detector is not detector_class(name)):
        raise AsdError(f'Give {detector.__name__} a name of its own, such as name = "mine".')
    _given[name] = detector
    return name


def detector_class(name: str) -> type[Detector[Any]]:
    if name in _given:
        return _given[name]
    target = f"asd_core.detectors.{_BUILT_IN[name]}" if name in _BUILT_IN else _plugins().get(name)
    if target is None:
        raise AsdError(
            f"There is no detector {name!r}. Choose from {', '.join(detector_names())}, "
            "install the package that provides it, or in Python give its class as `detector`."
        )
    found: type[Detector[Any]] = resolve_name(target)
    return found
