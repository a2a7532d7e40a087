"""The other machines that outlier exposure learns from: the user's own, or a generated bank."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from functools import lru_cache
from itertools import product

from asd_core.arrays import Array
from asd_core.batch.parallel import parallel_map
from asd_core.detectors.base import TrainingData
from asd_core.detectors.timbre.base import TimbreSettings, frames_of
from asd_core.features.timbre import TimbreRecipe, timbre_frames
from asd_core.part import Setup
from asd_core.settings import setting
from asd_core.synthetic.machines import KINDS, machine_sound

_BANK_UNITS = 4
_BANK_CLIPS = 4
_BANK_CLIP_S = 3.0
_BANK_HIGHEST_RATE = 48_000
# The demo's machines are low-numbered units, and must not meet themselves in the bank.
_FIRST_BANK_UNIT = 100

Frames = Mapping[str, Sequence[Array]]


@dataclass(frozen=True)
class PseudoAnomalySettings(TimbreSettings):
    i: int = setting(
        2, "How many of the most similar other machines to learn from.", low=1, high=50
    )
    j: float = setting(
        1.0, "Higher values keep the pseudo-anomalies further from healthy.", low=0.1, high=10
    )


@dataclass(frozen=True)
class Pool:
    values: Mapping[str, Array]
    """Each machine's (windows, 7), under its own frame selection."""
    generated: bool

    def remark(self, used: Sequence[str]) -> str:
        if self.generated:
            return (
                f"No recordings of other machines were given, so it learned from {len(used)} of a "
                f"bank of {len(self.values)} synthetic ones. Real machines serve better."
            )
        return f"It learned from these other machines of yours: {', '.join(used)}."


def other_machines(given: Frames, settings: TimbreSettings, setup: Setup) -> Pool:
    recipe = TimbreRecipe(**{f.name: getattr(settings, f.name) for f in fields(TimbreRecipe)})
    machines = given or _bank(
        min(setup.rate, _BANK_HIGHEST_RATE), min(setup.window_s, _BANK_CLIP_S), recipe
    )
    values = {name: settings.selection(frames).table(frames) for name, frames in machines.items()}
    return Pool(values, generated=not given)


def training_pool(data: TrainingData, settings: TimbreSettings, setup: Setup) -> Pool:
    given = {name: frames_of(windows) for name, windows in data.others.items() if windows}
    return other_machines(given, settings, setup)


@lru_cache(maxsize=4)
def _bank(rate: int, duration_s: float, recipe: TimbreRecipe) -> Frames:
    def measure(machine: tuple[str, int]) -> list[Array]:
        kind, unit = machine
        sounds = (
            machine_sound(
                kind, unit=_FIRST_BANK_UNIT + unit, seed=seed, rate=rate, duration_s=duration_s
            )
            for seed in range(_BANK_CLIPS)
        )
        return [timbre_frames(sound, rate, recipe) for sound in sounds]

    machines = list(product(KINDS, range(_BANK_UNITS)))
    names = (f"synthetic {kind} {unit + 1}" for kind, unit in machines)
    return dict(zip(names, parallel_map(measure, machines), strict=True))
