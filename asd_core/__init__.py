"""ASD Workbench: anomalous sound detection from a few healthy recordings."""

from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

from asd_core.errors import AsdError

if TYPE_CHECKING:
    from asd_core.api import Model, load_model, train
    from asd_core.audio.recording import Recording
    from asd_core.estimator import SoundDetector as SoundDetector
    from asd_core.evaluating import evaluate
    from asd_core.evaluation.datasets.own import Round
    from asd_core.explain.fault_frequencies import Bearing, Mechanics
    from asd_core.explain.timbre_table import timbre

# Without SoundDetector, so that `import *` needs no extra.
__all__ = [
    "AsdError",
    "Bearing",
    "Mechanics",
    "Model",
    "Recording",
    "Round",
    "evaluate",
    "load_model",
    "timbre",
    "train",
]

# Imported on first use, so that `asd --help` and each command load only what they need.
_HOMES = {
    "Bearing": "explain.fault_frequencies",
    "Mechanics": "explain.fault_frequencies",
    "load_model": "api",
    "Model": "api",
    "Recording": "audio.recording",
    "Round": "evaluation.datasets.own",
    "SoundDetector": "estimator",
    "evaluate": "evaluating",
    "timbre": "explain.timbre_table",
    "train": "api",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return resolve_name(f"asd_core.{_HOMES[name]}:{name}")
