"""The protocols: which real recordings train a model, and which it then judges."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from hashlib import sha256
from itertools import groupby
from pathlib import Path

import numpy as np

import asd_core
from asd_core.arrays import spread_evenly
from asd_core.audio.decode import read_audio
from asd_core.audio.sources import Source, find_sources
from benchmarks.sets import EQUALISED, in_memory, load_set

_CUT_S = 10
_CURVES = {"valve": (3, 5, 10, 20, 50), "gear": (3, 5, 10, 15), "mimii": (3, 5, 8)}
_MOST_SCORED_FOR_A_CURVE = 25

Round = asd_core.Round[Sequence[Source]]
Protocol = Callable[[Path, int], Iterator[Round]]
"""Called with the folder of recordings, and the number of random splits where it has any."""


def named_plainly(folder: Path) -> list[Source]:
    """Under their own names, without the folders that give the label away."""
    return [replace(each, name=Path(each.name).name) for each in find_sources(folder)]


def cuts(source: Source, seconds: int = _CUT_S) -> list[Source]:
    """Pieces of one length, under names that tell nothing."""
    audio = read_audio(source)
    size = seconds * audio.rate
    pieces = audio.samples[0, : audio.samples.shape[1] // size * size].reshape(-1, size)
    # By the samples, since the file's bytes hold the time at which they were written.
    return [
        in_memory(f"x{sha256(p.tobytes()).hexdigest()[:6]}x.wav", p, audio.rate) for p in pieces
    ]


def _takes(pieces: Iterable[Sequence[Source]]) -> dict[str, str]:
    """Which cuts belong together, which only the intervals are told."""
    return {cut.name: str(number) for number, take in enumerate(pieces) for cut in take}


def _cars(sittings: int, in_cuts: bool, data: Path, splits: int) -> Iterator[Round]:
    for car in sorted((data / "cars").iterdir()):
        whole = named_plainly(car / "healthy")
        pieces = [cuts(each) for each in whole]
        faults = [cuts(each) for each in find_sources(car / "faulty")]
        faulty, groups = [cut for take in faults for cut in take], _takes(pieces + faults)
        for first in range(len(whole)):
            order = np.roll(np.arange(len(whole)), -first)
            heard, unheard = order[:sittings], order[sittings:]
            train = [each for i in heard for each in (pieces[i] if in_cuts else [whole[i]])]
            train.sort(key=lambda source: source.name)
            yield Round(
                car.name, train, [cut for i in unheard for cut in pieces[i]], faulty, groups=groups
            )


def _speeds(folder: str, data: Path, splits: int) -> Iterator[Round]:
    def nominal(source: Source) -> int:
        return int(Path(source.name).stem.split("_")[1])

    healthy = sorted(named_plainly(data / folder / "healthy"), key=nominal)
    speeds = sorted(set(map(nominal, healthy)))
    for heard in (speeds[::2], speeds[1::2]):
        train, test = ([s for s in healthy if (nominal(s) in heard) == w] for w in (True, False))
        groups = {source.name: str(nominal(source)) for source in test}
        yield Round(folder, train, test, named_plainly(data / folder / "faulty"), groups=groups)


def _one_speed(folder: str, data: Path, splits: int) -> Iterator[Round]:
    """One take at one speed, cut into seconds, against the other speeds."""
    takes = [cuts(each, 1) for each in find_sources(data / folder / "healthy")]
    faulty = [cuts(each, 1)[2] for each in find_sources(data / folder / "faulty")]
    for take in takes:
        healthy = [cut for other in takes if other is not take for cut in other]
        yield Round(folder, take, healthy, faulty, groups=_takes(takes))


def _other_domain(data: Path, splits: int) -> Iterator[Round]:
    """The valve's source domain against its target domain, and the other way round."""
    (valve,) = load_set("valve", data)
    for domain in ("source", "target"):
        train = [clip.training for clip in valve.healthy if clip.domain == domain][:20]
        healthy, faulty = (
            [clip.source for clip in clips if clip.domain != domain]
            for clips in (valve.healthy, valve.faulty)
        )
        yield Round(valve.name, train, healthy, faulty)


def _days(data: Path, splits: int) -> Iterator[Round]:
    clips = named_plainly(data / "compressor" / "idling")
    days = [list(day) for _, day in groupby(clips, key=lambda source: source.name[:10])]
    for day in days:
        train = [day[index] for index in spread_evenly(len(day), 20)]
        for other in days:
            if other is not day:
                yield Round("compressor", train, other, [], groups=_takes(days))


def _run_to_failure(data: Path, splits: int) -> Iterator[Round]:
    """The fault shows from about clip 533, and the last two clips are of a stopped rig."""
    clips = named_plainly(data / "run_to_failure")
    yield Round("bearing", clips[:144:3], clips[144:530], clips[545:-2])


def _same_conditions(name: str, count: int | None, data: Path, splits: int) -> Iterator[Round]:
    for machine in load_set(name, data):
        for seed in range(splits):
            split = machine.random_split(seed)
            yield Round(
                machine.name,
                [clip.training for clip in split.train[:count]],
                [clip.source for clip in split.test],
                [clip.source for clip in machine.faulty],
                [clip.clean for clip in split.train[:count] if clip.clean],
            )


def _so_many(name: str, count: int, data: Path, splits: int) -> Iterator[Round]:
    """A point on the curve of recall. `count` is of groups: for the gear, takes of five clips."""
    machines = load_set(name, data)
    for machine in machines:
        for seed in range(max(min(2, splits), 2 * splits // (3 + len(machines)))):
            rng = np.random.default_rng(seed)
            chosen = set(rng.permutation(sorted({c.group for c in machine.healthy}))[:count])
            healthy, faulty = (
                [clips[i].source for i in rng.permutation(len(clips))[:_MOST_SCORED_FOR_A_CURVE]]
                for clips in ([c for c in machine.healthy if c.group not in chosen], machine.faulty)
            )
            train = [clip.training for clip in machine.healthy if clip.group in chosen]
            yield Round(machine.name, train, healthy, faulty)


PROTOCOLS: dict[str, Protocol] = {
    **{
        f"cars-{count}{'-cuts' * in_cuts}": partial(_cars, count, in_cuts)
        for count in (1, 2, 3)
        for in_cuts in (False, True)
    },
    **{name: partial(_speeds, name) for name in ("motor", "bearing_speeds")},
    "hit-one-speed": partial(_one_speed, "bearing_faults/hit"),
    "valve-other-domain": _other_domain,
    "compressor": _days,
    "run_to_failure": _run_to_failure,
    **{
        name: partial(_same_conditions, name, None)
        for name in ("mimii", "mimii-4ch", "valve", "gear", "gear-noise-5", "gear-noise-10")
    },
    **{f"valve-{count}": partial(_same_conditions, "valve", count) for count in (5, 10, 20)},
}
_HARDER = ("gear-noise-15", "valve-3-target")
FAMILIES: dict[str, dict[str, Protocol]] = {
    "main": PROTOCOLS,
    "harder": {name: partial(_same_conditions, name, None) for name in _HARDER},
    "equalised": {
        name + EQUALISED: partial(_same_conditions, name + EQUALISED, None)
        for name in (
            "mimii",
            "mimii-4ch",
            "valve",
            "gear",
            "gear-noise-5",
            "gear-noise-10",
            *_HARDER,
        )
    },
    "curve": {
        f"{name}-from-{count}": partial(_so_many, name, count)
        for name, counts in _CURVES.items()
        for count in counts
    },
}
