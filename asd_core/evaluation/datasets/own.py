"""Anybody's labelled recordings: split here, or into rounds by the caller."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar

from asd_core.audio.sources import Paths, Source, find_sources
from asd_core.batch.parallel import parallel_map
from asd_core.errors import AsdError, UnusableAudioError
from asd_core.evaluation.datasets.records import OWN, Dataset, Found, Probe, Unit, full_name
from asd_core.evaluation.datasets.splits import Split, split_machine
from asd_core.metadata.facts import clip_facts, with_stamp
from asd_core.metadata.naming import label_of, path_parts

_UNNAMED = "machine"

P = TypeVar("P", bound=Paths)


@dataclass(frozen=True)
class Round(Generic[P]):
    """One training, and the recordings that are judged by it."""

    machine: str
    train: P
    healthy: P
    faulty: P
    clean: Paths = ()
    groups: Mapping[str, str] = field(default_factory=dict)
    """By name, for judged recordings that were made together and whose names do not say so."""


def read_rounds(rounds: Sequence[Round[Any]]) -> Dataset:
    numbers: Counter[str] = Counter()

    def unit(each: Round[Any]) -> Unit:
        numbers[each.machine] += 1
        test: list[Probe] = []
        for faulty, sources in enumerate(map(find_sources, (each.healthy, each.faulty))):
            for source, facts in zip(sources, clip_facts([s.name for s in sources]), strict=True):
                group = each.groups.get(source.name, facts.group)
                test.append(Probe(source, bool(faulty), facts.domain, group, facts.rpm))
        train, clean = (tuple(find_sources(paths)) for paths in (each.train, each.clean))
        name = f"round {numbers[each.machine]}"
        return Unit(each.machine, name, "", train, clean, (), tuple(test), is_fold=True)

    return Dataset(OWN, tuple(map(unit, rounds)))


def read_labelled(
    found: Sequence[Found], split: Split, folds: int, *, trust_machines: bool
) -> Dataset:
    """`trust_machines` says that they are a table's, and no guess."""
    labelled = [(source, with_stamp(facts, source)) for source, facts in found if facts.label]
    if not any(facts.label == "healthy" for _, facts in labelled):
        raise AsdError(
            f"No recording is labelled healthy{'' if labelled else ' or faulty'}. Put them in "
            'folders named "healthy" and "faulty", or give a table with "file" and "label".'
        )
    remarks = []
    if unlabelled := [source.name for source, facts in found if not facts.label]:
        remarks.append(f"Left out, with no label: {len(unlabelled)}, such as {unlabelled[0]}.")
    distinct = _without_copies(labelled)
    if copies := len(labelled) - len(distinct):
        remarks.append(f"Left out, as copies of other recordings: {copies}.")
    units = []
    for machine, clips in sorted(_by_machine(distinct, trust_machines).items()):
        made, remark = split_machine(machine, clips, split, folds)
        units += made
        remarks.append(remark)
    return Dataset(OWN, tuple(units), remarks=tuple(filter(None, remarks)))


def _without_copies(found: Sequence[Found]) -> list[Found]:
    """A model that is tested on a copy of its training clip is flattered."""
    first: dict[str, Found] = {}
    contents = parallel_map(content_of, [source for source, _ in found])
    for content, clip in zip(contents, found, strict=True):
        source, facts = first.setdefault(content or clip[0].name, clip)
        if {facts.label, clip[1].label} == {"healthy", "faulty"}:
            raise AsdError(
                f"{source.name} and {clip[0].name} are one recording, labelled both healthy and "
                "faulty. Remove one."
            )
        if clip[1].split == "train":
            first[content or clip[0].name] = clip
    return list(first.values())


def content_of(source: Source) -> str:
    """Empty for a file that cannot be read, which scoring will name."""
    try:
        return source.content_hash()
    except UnusableAudioError:
        return ""


def _by_machine(found: Sequence[Found], is_stated: bool) -> dict[str, list[Found]]:
    """In faulty/outer_race, the inner folder is no machine: none of its recordings is healthy."""

    def having(label: str) -> set[str]:
        return {facts.machine_name for _, facts in found if facts.label == label}

    by_guess = is_stated or having("faulty") <= having("healthy")
    machines = defaultdict(list)
    for source, facts in found:
        name = facts.machine_name if by_guess else _above_the_label(source)
        machines[name or _UNNAMED].append((source, facts))
    return machines


def _above_the_label(source: Source) -> str:
    folders = path_parts(full_name(source))[:-1]
    depth = max((n for n, folder in enumerate(folders) if label_of(folder)), default=len(folders))
    return clip_facts(["/".join([*folders[:depth], "0"])])[0].machine_name
