"""Which of a machine's labelled recordings train a model, and which it then judges."""

from collections.abc import Callable, Hashable, Sequence
from typing import Literal, get_args

import numpy as np

from asd_core.errors import AsdError
from asd_core.evaluation.datasets.records import Found, Probe, Unit
from asd_core.metadata.facts import ClipFacts

Split = Literal["auto", "given", "group", "day", "speed", "domain"]

_SAME_SPEED = 1.03
"""A motor's slip under load is no other speed."""
_TELLS: dict[str, Callable[[ClipFacts], Hashable]] = {
    "day": lambda facts: facts.time and facts.time.date().isoformat(),
    "speed": lambda facts: facts.rpm,
    "domain": lambda facts: facts.domain,
}
_COLUMNS = {"day": "time", "speed": "rpm", "domain": "domain"}


def split_machine(
    machine: str, clips: Sequence[Found], split: Split, folds: int
) -> tuple[list[Unit], str]:
    """Its units, and a sentence on how they came about."""
    if split not in get_args(Split):
        raise AsdError(f"There is no split {split!r}. Choose from {', '.join(get_args(Split))}.")
    if folds < 2:
        raise AsdError(f"The number of folds is 2 or more, not {folds}.")
    healthy, faulty, clean, noise = (
        [clip for clip in clips if clip[1].label == label]
        for label in ("healthy", "faulty", "clean", "noise")
    )

    def unit(name: str, train: Sequence[Found], test: Sequence[Probe]) -> Unit:
        trained, alone, noises = (tuple(s for s, _ in part) for part in (train, clean, noise))
        facts = tuple(facts for _, facts in train)
        return Unit(machine, name, "", trained, alone, noises, tuple(test), facts, is_fold=True)

    if not healthy:
        return [unit("as given", [], [*map(_probe, faulty)])], ""
    split = _chosen(healthy, faulty) if split == "auto" else split
    if split == "given":
        train, test, remark = _as_given(machine, healthy, faulty)
        return [unit("as given", train, [*map(_probe, test)])], remark
    blocks = _blocks(healthy, split)
    count = min(folds, len(set(blocks)))
    what = "recording" if split == "group" and not any(f.group for _, f in healthy) else split
    if count < 2:
        raise AsdError(
            f"The healthy recordings of {machine} are all of one {what}, so none can be held out. "
            "Add others, or choose another split."
        )
    units = [
        unit(
            f"fold {fold + 1}",
            [clip for clip, block in zip(healthy, blocks, strict=True) if block % count != fold],
            [
                _probe(clip, f"{what} {block + 1}")
                for clip, block in zip(healthy, blocks, strict=True)
                if block % count == fold
            ]
            + [*map(_probe, faulty)],
        )
        for fold in range(count)
    ]
    remark = (
        f"The healthy {what}s were dealt into {count} folds, each held out in turn. "
        f"For the intervals, each {what} counts as one."
    )
    if what == "recording":
        remark += (
            " Nothing tells which were made together. If some were, the figures flatter: "
            "give their group or time in a table."
        )
    return units, remark


def _probe(clip: Found, block: str = "") -> Probe:
    source, facts = clip
    return Probe(source, facts.label == "faulty", facts.domain, block or facts.group, facts.rpm)


def _chosen(healthy: Sequence[Found], faulty: Sequence[Found]) -> Split:
    sides = {facts.split for _, facts in [*healthy, *faulty]}
    if "train" in sides and ("test" in sides or "" in sides):
        return "given"
    days = {_TELLS["day"](facts) for _, facts in healthy}
    return "day" if len(days) > 1 and None not in days else "group"


def _as_given(
    machine: str, healthy: Sequence[Found], faulty: Sequence[Found]
) -> tuple[list[Found], list[Found], str]:
    train = [clip for clip in healthy if clip[1].split == "train"]
    test = [clip for clip in [*healthy, *faulty] if clip[1].split != "train"]
    remark = "Recordings were split into train and test as given."
    if shared := {f.group for _, f in train if f.group} & {f.group for _, f in test}:
        remark += f" {machine} has group {min(shared)} on both sides, which flatters the figures."
    if count := sum(facts.split == "train" for _, facts in faulty):
        remark += f" {count} of {machine}'s under train are faulty, and were left out."
    return train, test, remark


def _blocks(healthy: Sequence[Found], split: str) -> list[int]:
    """A number for each clip, rising with its day or speed. A group is never parted."""
    from scipy.cluster.hierarchy import DisjointSet

    keys: list[Hashable] = list(range(len(healthy)))
    if split in _TELLS:
        keys = [_TELLS[split](facts) for _, facts in healthy]
        if not all(keys):
            name = next(s.name for (s, _), key in zip(healthy, keys, strict=True) if not key)
            raise AsdError(
                f"Nothing tells the {split} of {name}. Give a table with the "
                f'column "{_COLUMNS[split]}", or choose another split.'
            )
    levels, ranks = np.unique(np.array(keys), return_inverse=True)
    together = DisjointSet(range(len(levels)))
    first_of: dict[str, int] = {}
    for rank, (_, facts) in zip(ranks.tolist(), healthy, strict=True):
        if facts.group:
            together.merge(rank, first_of.setdefault(facts.group, rank))
    slowest = 0
    for rank in range(len(levels) if split == "speed" else 0):
        slowest = slowest if levels[rank] <= _SAME_SPEED * levels[slowest] else rank
        together.merge(rank, slowest)
    subsets = sorted(together.subsets(), key=min)
    number = {rank: place for place, subset in enumerate(subsets) for rank in subset}
    return [number[rank] for rank in ranks.tolist()]
