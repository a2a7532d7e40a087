"""The protocols: which real recordings train a model, and which it then judges."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import groupby
from pathlib import Path

import numpy as np

from asd_core.arrays import spread_evenly
from asd_core.audio.decode import read_audio
from asd_core.audio.sources import Source, find_sources
from benchmarks.sets import in_memory, load_set

_CUT_S = 10


@dataclass(frozen=True)
class Round:
    """One training, and the recordings that are judged by it."""

    name: str
    train: Sequence[Source]
    healthy: Sequence[Source]
    faulty: Sequence[Source]


def named_plainly(folder: Path) -> list[Source]:
    """Under their own names, without the folders that give the label away."""
    return [replace(each, name=Path(each.name).name) for each in find_sources(folder)]


def cuts(source: Source, seconds: int = _CUT_S) -> list[Source]:
    """Pieces of one length, under names that tell nothing."""
    audio = read_audio(source)
    size = seconds * audio.rate
    pieces = audio.samples[0, : audio.samples.shape[1] // size * size].reshape(-1, size)
    made = [in_memory("", piece, audio.rate) for piece in pieces]
    return [replace(each, name=f"x{each.content_hash()[:6]}x.wav") for each in made]


def _cars(sittings: int, in_cuts: bool, data: Path, splits: int) -> Iterator[Round]:
    for car in sorted((data / "cars").iterdir()):
        whole = named_plainly(car / "healthy")
        pieces = [cuts(each) for each in whole]
        faulty = [cut for each in find_sources(car / "faulty") for cut in cuts(each)]
        for first in range(len(whole)):
            order = np.roll(np.arange(len(whole)), -first)
            heard, unheard = order[:sittings], order[sittings:]
            train = [each for i in heard for each in (pieces[i] if in_cuts else [whole[i]])]
            train.sort(key=lambda source: source.name)
            yield Round(car.name, train, [cut for i in unheard for cut in pieces[i]], faulty)


def _speeds(folder: str, data: Path, splits: int) -> Iterator[Round]:
    def nominal(source: Source) -> int:
        return int(Path(source.name).stem.split("_")[1])

    healthy = sorted(named_plainly(data / folder / "healthy"), key=nominal)
    speeds = sorted(set(map(nominal, healthy)))
    for heard in (speeds[::2], speeds[1::2]):
        train, test = ([s for s in healthy if (nominal(s) in heard) == w] for w in (True, False))
        yield Round(folder, train, test, named_plainly(data / folder / "faulty"))


def _one_speed(folder: str, data: Path, splits: int) -> Iterator[Round]:
    """One take at one speed, cut into seconds, against the other speeds."""
    takes = [cuts(each, 1) for each in find_sources(data / folder / "healthy")]
    faulty = [cuts(each, 1)[2] for each in find_sources(data / folder / "faulty")]
    for take in takes:
        yield Round(
            folder, take, [c for other in takes if other is not take for c in other], faulty
        )


def _other_domain(data: Path, splits: int) -> Iterator[Round]:
    """The valve's source domain against its target domain, and the other way round."""
    (valve,) = load_set("valve", data)
    for domain in ("source", "target"):
        train = [clip.training for clip in valve.healthy if clip.domain == domain][:20]
        healthy, faulty = (
            [clip.source for clip in clips if clip.domain != domain]
            for clips in (valve.healthy, valve.faulty)
        )
        yield Round(domain, train, healthy, faulty)


def _days(data: Path, splits: int) -> Iterator[Round]:
    clips = named_plainly(data / "compressor" / "idling")
    days = [list(day) for _, day in groupby(clips, key=lambda source: source.name[:10])]
    for day in days:
        train = [day[index] for index in spread_evenly(len(day), 20)]
        for other in days:
            if other is not day:
                yield Round(f"{day[0].name[:10]} to {other[0].name[:10]}", train, other, [])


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
            )


PROTOCOLS: dict[str, Callable[[Path, int], Iterator[Round]]] = {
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
