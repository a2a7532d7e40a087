"""Brings a model file's header and arrays up to the present format. Scores stay as they were."""

from collections.abc import Callable
from typing import Any

import numpy as np

from asd_core.arrays import Arrays

Header = dict[str, Any]

_VIEWS_OF_1 = ["steady", "impacts", "fine", "tones", "rhythm", "pulses"]
_BANDS_KEEPS = ("noise_pulse_db", "gross_ratio", "gross_db_a_point", "sharpness")
_OWN_TONE_SETTINGS = (
    "most_own_tones least_own_tone_db clear_own_tone_db own_tone_groups own_tone_share "
    "own_slack_db no_tone_weight"
).split()


def _from_1(header: Header, arrays: Arrays) -> None:
    """Version 2 lists views and readings, and knows of speeds, sittings and planted faults."""
    for index, branch in enumerate(header["branches"]):
        detector = branch["detector"]
        if detector["name"] != "bands":
            continue
        prefix, old = f"{index}/detector/", detector["settings"]
        kept = (*header["views"], *_OWN_TONE_SETTINGS, *_BANDS_KEEPS)
        detector["settings"] = {name: old[name] for name in kept} | {
            "views": _VIEWS_OF_1,
            "readings": _readings_of_1(old, int(arrays.pop(f"{prefix}groups"))),
        }
        arrays[f"{prefix}sittings"] = np.array(header["groups"])
        arrays[f"{prefix}follows_speed"] = np.array(False)
        arrays[f"{prefix}vouched"] = np.zeros(len(arrays[f"{prefix}references/fine"]), bool)
    header["intake"]["fidelity"] = header["intake"]["fidelity"].replace("8-bit", "coarse")
    header["views"]["views"] = _VIEWS_OF_1
    sittings = 1 if header["recipe"].pop("provisional") else header["groups"]
    header["heard"] = {"sittings": sittings, "days": 0}
    header["held_out"] = {name: header.pop(name) for name in ("groups", "expected_spread")}


def _readings_of_1(old: Header, groups: int) -> list[Header]:
    impacts_slack = old["impacts_slack_db"] + old["unheard_impacts_db"] / groups
    rates = old["rhythm_half_octaves"]
    views = {
        "steady": (old["steady_width"], old["slack_db"]),
        "impacts": (old["impacts_width"], impacts_slack),
        "fine": (old["fine_width"], old["slack_db"]),
        "rhythm": (rates, old["slack_db"]),
        "own_tones": (old["fine_width"], old["own_slack_db"]),
        "tones": (old["tones_width"], old["least_tone_db"]),
        "pulses": (rates, old["least_pulse_db"]),
    }

    def reading(view: str, power: str, gross: str = "") -> Header:
        width, slack_db = views[view]
        pooling = {"power": old[power], "gross_db": old.get(gross)}
        return {"view": view, "width": width, "slack_db": slack_db, **pooling}

    return [
        *(reading(view, "broad_power") for view in ("steady", "impacts", "fine", "rhythm")),
        reading("own_tones", "own_power"),
        *(reading(v, "narrow_power", "gross_band_db") for v in ("steady", "impacts", "rhythm")),
        reading("tones", "narrow_power", "gross_tone_db"),
        reading("pulses", "narrow_power", "gross_pulse_db"),
    ]


MIGRATIONS: tuple[Callable[[Header, Arrays], None], ...] = (_from_1,)
"""Entry n takes a file from version n + 1 to n + 2. Released entries never change."""
