"""The model file: JSON and plain arrays in one safetensors file. Loading runs no code from it."""

import hashlib
import json
import os
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy
from safetensors import SafetensorError

from asd_core import limits
from asd_core.arrays import Arrays, nest, spread_evenly, unnest
from asd_core.atomic import write_atomically
from asd_core.audio.windows import Intake
from asd_core.destinations import MODEL, check_destination
from asd_core.detectors.registry import detector_class
from asd_core.errors import ModelFileError
from asd_core.features.views import ViewRecipe
from asd_core.filters.registry import filter_class
from asd_core.model.branch import Branch
from asd_core.model.calibration import HeldOut
from asd_core.model.faults import KnownFault
from asd_core.model.migrations import MIGRATIONS
from asd_core.model.model import TrainedModel, checked_false_alarm_rate
from asd_core.model.profile import HealthyProfile
from asd_core.model.records import Heard, Recipe, TrainingClip
from asd_core.part import Part, Setup

FORMAT = "asd-workbench-model"
FORMAT_VERSION = len(MIGRATIONS) + 1
MOST_CARRIED_WINDOWS = 20
_DAMAGED = "is not a model file, or is damaged. Copy it again, or train the model anew."


def save_model(
    model: TrainedModel, path: str | os.PathLike[str], *, with_audio: bool = False
) -> None:
    check_destination(path, MODEL)
    write_atomically(path, model_bytes(model, with_audio=with_audio))


def read_model(path: str | os.PathLike[str]) -> TrainedModel:
    try:
        _check_size(Path(path).stat().st_size, str(path))
        return parse_model(Path(path).read_bytes(), str(path))
    except OSError as error:
        raise ModelFileError(f"{path} could not be read: {error.strerror}.") from error


def model_bytes(model: TrainedModel, *, with_audio: bool = False) -> bytes:
    held_out, profile = asdict(model.held_out), model.profile
    arrays = {
        **nest("held_out", {n: each for n, each in held_out.items() if np.ndim(each)}),
        **({} if profile.rpm is None else {"profile/rpm": profile.rpm}),
        "profile/clip": profile.clip,
        "profile/start_s": profile.start_s,
        **nest("profile/views", profile.views),
        **nest("audio", _representative_audio(model) if with_audio else {}),
    }
    branches = []
    for index, branch in enumerate(model.branches):
        parts = {"detector": branch.detector} | ({"filter": branch.filter} if branch.filter else {})
        branches.append({role: _part_header(part) for role, part in parts.items()})
        for role, part in parts.items():
            arrays |= nest(f"{index}/{role}", part.state())
    header = {
        "format": FORMAT,
        "version": FORMAT_VERSION,
        "recipe": asdict(model.recipe),
        "intake": asdict(model.intake),
        "branches": branches,
        "held_out": {name: each for name, each in held_out.items() if not np.ndim(each)},
        "heard": asdict(model.heard),
        "views": asdict(profile.recipe),
        "clips": [asdict(clip) for clip in model.clips],
        "faults": [asdict(fault) for fault in model.faults],
        "false_alarm_rate": model.false_alarm_rate,
    }
    return _pack(header, arrays)


def parse_model(data: bytes, name: str) -> TrainedModel:
    """`name` is for error messages."""
    _check_size(len(data), name)
    try:
        header, arrays = _unpack(data)
        if header["version"] > FORMAT_VERSION:
            raise ModelFileError(
                f"{name} was saved by a newer ASD Workbench (format {header['version']}). "
                "Upgrade to open it."
            )
        for migrate in MIGRATIONS[header["version"] - 1 :]:
            migrate(header, arrays)
        return _assemble(header, arrays)
    except (SafetensorError, LookupError, TypeError, ValueError, AttributeError) as error:
        raise ModelFileError(f"{name} {_DAMAGED}") from error


def _check_size(size: int, name: str) -> None:
    if size > limits.MOST_MODEL_BYTES:
        limit = limits.MOST_MODEL_BYTES // limits.GIB
        raise ModelFileError(f"{name} is over {limit} GiB, more than any model file. Check it.")


def _pack(header: dict[str, Any], arrays: Arrays) -> bytes:
    """Equal arrays, such as the profile's and the default detector's, are stored once."""
    stored = {name: np.asarray(array, order="C") for name, array in arrays.items()}
    keys = {name: _digest(array) for name, array in stored.items()}
    text = json.dumps(header | {"arrays": keys}).encode()
    tensors = {keys[name]: array for name, array in stored.items()}
    tensors["header"] = np.frombuffer(text, np.uint8)
    tensors["checksum"] = np.frombuffer(hashlib.sha256(text).digest(), np.uint8)
    return safetensors.numpy.save(tensors)


def _unpack(data: bytes) -> tuple[dict[str, Any], Arrays]:
    tensors = safetensors.numpy.load(data)
    text, checksum = tensors.pop("header").tobytes(), tensors.pop("checksum").tobytes()
    intact = all(_digest(array) == key for key, array in tensors.items())
    if not intact or hashlib.sha256(text).digest() != checksum:
        raise ValueError("checksum")
    header = json.loads(text)
    if header["format"] != FORMAT:
        raise ValueError("format")
    return header, {name: tensors[key] for name, key in header["arrays"].items()}


def _digest(array: Any) -> str:
    digest = hashlib.sha256(f"{array.dtype.str}{array.shape}".encode())
    digest.update(array.tobytes())
    return digest.hexdigest()


def _part_header(part: Part[Any]) -> dict[str, Any]:
    return {"name": part.name, "settings": asdict(part.settings), "notes": part.notes}


def _representative_audio(model: TrainedModel) -> Arrays:
    """Windows spread from the most typical healthy one to the least."""
    steady = model.profile.views["steady"]
    by_typicality = np.argsort(np.square(steady - np.median(steady, axis=0)).sum(axis=1))
    found = {str(index): samples for index, samples in model.carried_audio.items()}
    for index in by_typicality[spread_evenly(len(steady), MOST_CARRIED_WINDOWS)]:
        if audio := model.healthy_audio(int(index)):
            found[str(index)] = audio.samples
    if not found:
        raise ModelFileError("The healthy recordings are not at hand. Save without audio.")
    return found


def _assemble(header: dict[str, Any], arrays: Arrays) -> TrainedModel:
    recipe = Recipe(**header["recipe"] | {"warnings": tuple(header["recipe"]["warnings"])})
    intake = Intake(**header["intake"] | {"channels": tuple(header["intake"]["channels"])})
    setup = Setup(intake.rate, intake.window_s, recipe.seed, intake.faithful_hz)

    def restored(kind: type[Part[Any]], saved: dict[str, Any], prefix: str) -> Any:
        part = kind(kind.Settings(**saved["settings"]), setup)
        part.notes = saved["notes"]
        part.restore(unnest(prefix, arrays))
        return part

    branches = []
    for index, saved in enumerate(header["branches"]):
        detector, filter = saved["detector"], saved.get("filter")
        branches.append(
            Branch(
                filter and restored(filter_class(filter["name"]), filter, f"{index}/filter"),
                restored(detector_class(detector["name"]), detector, f"{index}/detector"),
            )
        )
    return TrainedModel(
        recipe,
        intake,
        tuple(branches),
        HeldOut(**header["held_out"] | unnest("held_out", arrays)),
        HealthyProfile(
            intake.rate,
            ViewRecipe(**header["views"]),
            unnest("profile/views", arrays),
            arrays["profile/clip"],
            arrays["profile/start_s"],
            intake.faithful_hz,
            arrays.get("profile/rpm"),
        ),
        tuple(TrainingClip(**clip) for clip in header["clips"]),
        Heard(**header["heard"]),
        checked_false_alarm_rate(header["false_alarm_rate"]),
        {int(index): samples for index, samples in unnest("audio", arrays).items()},
        faults=tuple(map(KnownFault.from_dict, header.get("faults", ()))),
    )
