"""Finds detectors by name: built in, or under the `asd_core.detectors` entry point."""

from functools import cache
from importlib.metadata import entry_points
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
    "timbre-gmm": "timbre.gmm:TimbreGmm",
    "timbre-pa": "timbre.pa:TimbrePa",
    "tabpfn-pa": "timbre.tabpfn_pa:TabPfnPa",
    "tabpfn-id": "timbre.tabpfn_id:TabPfnId",
    "timbre-svm": "timbre.svm:TimbreSvm",
}


@cache
def _plugins() -> dict[str, str]:
    return {point.name: point.value for point in entry_points(group="asd_core.detectors")}


def detector_names() -> list[str]:
    return [*_BUILT_IN, *sorted(_plugins().keys() - _BUILT_IN.keys())]


def detector_class(name: str) -> type[Detector[Any]]:
    target = f"asd_core.detectors.{_BUILT_IN[name]}" if name in _BUILT_IN else _plugins().get(name)
    if target is None:
        raise AsdError(
            f"There is no detector {name!r}. Choose from {', '.join(detector_names())}, "
            "or install the package that provides it."
        )
    found: type[Detector[Any]] = resolve_name(target)
    return found
