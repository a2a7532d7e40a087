"""Declared settings, from which the app's forms and the CLI's options are built."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from typing import Any, TypeVar

from asd_core.errors import AsdError

PRESETS = ("quick", "paper")
Value = bool | int | float | str
S = TypeVar("S")
V = TypeVar("V", bound=Value)

_SWITCH_WORDS = {"true": True, "on": True, "yes": True, "false": False, "off": False, "no": False}


@dataclass(frozen=True)
class Setting:
    default: Value
    help: str
    paper: Value | None = None
    low: float | None = None
    high: float | None = None
    choices: tuple[str, ...] = ()

    def preset_value(self, preset: str) -> Value:
        return self.paper if preset == "paper" and self.paper is not None else self.default

    def parse(self, name: str, given: object) -> Value:
        """`given`, which may be text from a command line, as a value of this setting's type."""
        text = str(given)
        if isinstance(self.default, bool):
            if text.lower() not in _SWITCH_WORDS:
                raise AsdError(f"Setting {name} is true or false, not {text!r}.")
            return _SWITCH_WORDS[text.lower()]
        if isinstance(self.default, str):
            if self.choices and text not in self.choices:
                raise AsdError(f"Setting {name} is one of {', '.join(self.choices)}, not {text!r}.")
            return text
        try:
            number = type(self.default)(text)
        except ValueError:
            kind = "a whole number" if isinstance(self.default, int) else "a number"
            raise AsdError(f"Setting {name} is {kind}, not {text!r}.") from None
        low = -math.inf if self.low is None else self.low
        high = math.inf if self.high is None else self.high
        if not (math.isfinite(number) and low <= number <= high):
            raise AsdError(f"Setting {name} lies between {low:g} and {high:g}, not at {text}.")
        return number


@dataclass(frozen=True)
class NoSettings:
    """For a detector or filter with nothing to set."""


def setting(
    default: V,
    help: str,
    *,
    paper: V | None = None,
    low: float | None = None,
    high: float | None = None,
    choices: tuple[str, ...] = (),
) -> V:
    """A field of a frozen settings dataclass. `paper` is its value under the paper preset."""
    declared = Setting(default, help, paper, low, high, choices)
    return field(default=default, metadata={"setting": declared})


def declared_settings(settings_class: Any) -> dict[str, Setting]:
    """The fields that users may set. Other fields are recipe: saved in models, never offered."""
    return {f.name: f.metadata["setting"] for f in fields(settings_class) if f.metadata}


def changed_settings(settings: Any, preset: str) -> dict[str, Value]:
    """Undoes `resolve_settings`: the values that differ from the preset's."""
    return {
        name: getattr(settings, name)
        for name, item in declared_settings(type(settings)).items()
        if getattr(settings, name) != item.preset_value(preset)
    }


def resolve_settings(settings_class: type[S], given: Mapping[str, object], preset: str) -> S:
    if preset not in PRESETS:
        raise AsdError(f"There is no preset {preset!r}. Choose {' or '.join(PRESETS)}.")
    declared = declared_settings(settings_class)
    if unknown := sorted(set(given) - set(declared)):
        offered = f"Choose from {', '.join(declared)}." if declared else "This method has none."
        raise AsdError(f"There is no setting {unknown[0]!r}. {offered}")
    values = {name: item.preset_value(preset) for name, item in declared.items()}
    values |= {name: declared[name].parse(name, value) for name, value in given.items()}
    return settings_class(**values)
