"""The real recordings as benchmark sets, and how each is split.

Clips keep their names, which give `train` the valve's domains and the gear's takes.
"""

import argparse
import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np

from asd_core.arrays import Array, spread_evenly
from asd_core.audio.decode import read_audio
from asd_core.audio.sound import Audio
from asd_core.audio.sources import Source, find_sources
from asd_core.filters.measures import rms
from asd_core.metadata.facts import clip_facts

DATA = Path(os.environ.get("ASD_TEST_DATA", Path(__file__).parents[2] / "shared" / "data"))
EQUALISED = "-equalised"
TRAINING_NOISES = ("rain", "helicopter", "dog_bark", "clock_tick", "baby_cry")
TEST_NOISES = ("sea_waves", "chainsaw", "rooster", "fire_crackling", "person_sneeze")
_NOISE_RATE = 16_000
_EQUAL_RMS = 0.03


@dataclass(frozen=True)
class Clip:
    source: Source
    """As it is scored."""
    training: Source
    """As it is trained on: the same, except in other noise where noise is mixed in."""
    group: str
    domain: str
    faulty: bool
    clean: Source | None = None
    """The machine alone, where that is known."""


@dataclass(frozen=True)
class Split:
    train: list[Clip]
    test: list[Clip]
    """Healthy, and of other groups than `train`."""


@dataclass(frozen=True)
class Machine:
    name: str
    healthy: list[Clip]
    faulty: list[Clip]
    thin: Callable[[list[Clip]], list[Clip]] = list
    """Picks the training clips from a half."""

    def halves(self) -> list[Split]:
        """Groups in name order are dealt into two halves, and each trains once."""
        first, second = deal(self.healthy)
        return [Split(self.thin(first), second), Split(self.thin(second), first)]

    def random_split(self, seed: int) -> Split:
        order = np.random.default_rng([seed, *self.name.encode()]).permutation(len(self.healthy))
        train, test = deal([self.healthy[index] for index in order])
        return Split(self.thin(train), test)


def deal(clips: Sequence[Clip]) -> tuple[list[Clip], list[Clip]]:
    first = set(list(dict.fromkeys(clip.group for clip in clips))[::2])
    return [c for c in clips if c.group in first], [c for c in clips if c.group not in first]


def add_data_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--data", type=Path, default=DATA, help="default: $ASD_TEST_DATA")


def load_set(name: str, data: Path = DATA) -> list[Machine]:
    """With "-equalised" after its name, every clip has one level."""
    base = name.removesuffix(EQUALISED)
    if base not in _LOADERS:
        raise SystemExit(f"There is no set {name!r}. Choose from {', '.join(_LOADERS)}.")
    if not (data / "mimii").is_dir():
        raise SystemExit(f"{data} lacks the recordings. Give --data, or set ASD_TEST_DATA.")
    machines = _LOADERS[base](data)
    return machines if name == base else [_changed(m, _equalised) for m in machines]


def in_memory(name: str, samples: Array, rate: int) -> Source:
    return Source(name, Audio(samples.astype(np.float32), rate).encoded())


def _machines(folder: Path) -> list[Machine]:
    sources = [
        replace(source, name=Path(source.name).relative_to(folder.parent).as_posix())
        for source in find_sources(folder)
    ]
    machines: dict[str, Machine] = {}
    for source, facts in zip(sources, clip_facts([s.name for s in sources]), strict=True):
        machine = machines.setdefault(facts.machine_name, Machine(facts.machine_name, [], []))
        faulty = facts.label == "faulty"
        clip = Clip(source, source, facts.group or source.name, facts.domain, faulty)
        (machine.faulty if faulty else machine.healthy).append(clip)
    return list(machines.values())


def _changed(machine: Machine, change: Callable[[Array], Array]) -> Machine:
    def changed(source: Source) -> Source:
        audio = read_audio(source)
        return in_memory(source.name, change(audio.samples), audio.rate)

    def each(clips: list[Clip]) -> Iterator[Clip]:
        for clip in clips:
            source = changed(clip.source)
            training = source if clip.training is clip.source else changed(clip.training)
            yield replace(clip, source=source, training=training)

    return replace(machine, healthy=list(each(machine.healthy)), faulty=list(each(machine.faulty)))


def _equalised(samples: Array) -> Array:
    return samples * (_EQUAL_RMS / rms(samples[0] - samples[0].mean()))


def _mimii(data: Path) -> list[Machine]:
    return [_changed(m, lambda samples: samples[:1]) for m in _machines(data / "mimii")]


def _valve(data: Path, thin: Callable[[list[Clip]], list[Clip]] = list) -> list[Machine]:
    return [replace(machine, thin=thin) for machine in _machines(data / "dcase2023")]


def _three_from_target(clips: list[Clip]) -> list[Clip]:
    source, target = ([c for c in clips if c.domain == each] for each in ("source", "target"))
    return source + [target[index] for index in spread_evenly(len(target), 3)]


def _gear_in_noise(data: Path, snr_db: float) -> list[Machine]:
    """At the noises' rate, so that no band is left clean. The noise level is one for all clips:
    set against each clip's own, it would give the label away."""
    (gear,) = _machines(data / "gear")
    clips = gear.healthy + gear.faulty
    sounds = [read_audio(clip.source).resampled(_NOISE_RATE).samples[0] for clip in clips]
    noise_rms = rms(np.concatenate(sounds[: len(gear.healthy)])) * 10 ** (-snr_db / 20)
    training, test = (
        [read_audio(s).samples[0] for s in find_sources(data / "noise" / c for c in classes)]
        for classes in (TRAINING_NOISES, TEST_NOISES)
    )
    rng = np.random.default_rng(0)

    def mixed(name: str, sound: Array, noises: list[Array]) -> Source:
        noise = audible_stretch(noises[rng.integers(len(noises))], len(sound), rng)
        return in_memory(name, sound + noise * (noise_rms / rms(noise)), _NOISE_RATE)

    noisy = [
        replace(
            clip,
            source=mixed(clip.source.name, sound, test),
            training=mixed(clip.source.name, sound, training),
            clean=in_memory(clip.source.name, sound, _NOISE_RATE),
        )
        for clip, sound in zip(clips, sounds, strict=True)
    ]
    return [Machine(gear.name, noisy[: len(gear.healthy)], noisy[len(gear.healthy) :])]


def audible_stretch(noise: Array, size: int, rng: np.random.Generator) -> Array:
    """Many of the noises are one event and then silence."""
    stretches = [
        noise[start : start + size] for start in range(0, len(noise) - size + 1, size // 4)
    ]
    levels = np.array([rms(stretch) for stretch in stretches])
    return stretches[int(rng.choice(np.flatnonzero(levels >= levels.max() / 2)))]


_LOADERS: dict[str, Callable[[Path], list[Machine]]] = {
    "mimii": _mimii,
    "mimii-4ch": lambda data: _machines(data / "mimii"),
    "valve": _valve,
    "gear": lambda data: _machines(data / "gear"),
    **{f"gear-noise{db}": partial(_gear_in_noise, snr_db=db) for db in (-5, -10, -15)},
    "valve-3-target": partial(_valve, thin=_three_from_target),
}
