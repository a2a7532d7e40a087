"""MIMII and DCASE 2020–2026 as downloaded, read into one kind of record."""

import os
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from asd_core.audio.sources import Paths, Source, find_sources
from asd_core.errors import AsdError
from asd_core.metadata.facts import ClipFacts, clip_facts
from asd_core.metadata.naming import path_parts, without_suffix

Layout = Literal["MIMII", "DCASE 2020", "DCASE 2021", "DCASE 2022 and later"]
_Found = tuple[Source, ClipFacts]


@dataclass(frozen=True)
class Probe:
    """A test clip."""

    source: Source
    faulty: bool | None
    """None in an evaluation set, whose names keep it secret."""
    domain: str = ""

    @property
    def file_name(self) -> str:
        return path_parts(self.source.name)[-1]


@dataclass(frozen=True)
class Unit:
    """One machine id or section: it gets its own model."""

    machine: str
    name: str
    noise_level: str
    """MIMII's, such as "6 dB", where its folders tell."""
    train: tuple[Source, ...]
    clean: tuple[Source, ...]
    noise: tuple[Source, ...]
    test: tuple[Probe, ...]

    @property
    def kind(self) -> str:
        """The row of a results table that this unit is part of."""
        return f"{self.machine} {self.noise_level}".strip()

    @property
    def labelled(self) -> bool:
        return {probe.faulty for probe in self.test} == {False, True}

    def __str__(self) -> str:
        return f"{self.kind} {self.name}"


@dataclass(frozen=True)
class Dataset:
    layout: Layout
    units: tuple[Unit, ...]
    development_set: str = ""
    """Such as "DCASE 2025" or "MIMII 6 dB", if the files tell. It picks the published figures."""

    @property
    def tested(self) -> list[Unit]:
        """The rest only lend their clips, as other machines."""
        return [unit for unit in self.units if unit.train and unit.test]


def read_dataset(paths: Paths, machines: Sequence[str] = ()) -> Dataset:
    """Folders or zips, in any mix: a year's training and test sets come as separate downloads."""
    sources = find_sources(paths)
    if refused := [source for source in sources if source.refusal]:
        raise AsdError(f"{refused[0].name}: {refused[0].refusal}")
    # "." or "test" names no machine, but the folders above it do.
    names = [_full_name(source) for source in sources]
    found = [(s, f) for s, f in zip(sources, clip_facts(names), strict=True) if _belongs(f)]
    if not found:
        raise AsdError(
            "No MIMII or DCASE recordings were found. Give the data set's folders or zips as "
            "downloaded, with names such as fan/id_00/normal/00000000.wav or "
            "fan/train/section_00_source_train_normal_0000.wav."
        )
    layout = _layout(found)
    by_unit: dict[tuple[str, str, str], list[_Found]] = defaultdict(list)
    for source, facts in _once_each(found):
        noise_level = facts.domain if layout == "MIMII" else ""
        by_unit[facts.machine, facts.unit, noise_level].append((source, facts))
    present = sorted({machine for machine, _, _ in by_unit})
    if machines and not set(machines) & set(present):
        raise AsdError(f"The data set has no {machines[0]!r}. It has {', '.join(present)}.")
    units = tuple(
        _unit(key, clips, layout)
        for key, clips in sorted(by_unit.items())
        if not machines or key[0] in machines
    )
    dataset = Dataset(layout, units, _development_set(layout, units))
    if not dataset.tested:
        lacking = "training" if units[0].test else "test"
        raise AsdError(
            f"{units[0]} has no {lacking} clips. Give the {lacking} set's folder or zip as well."
        )
    return dataset


def _full_name(source: Source) -> str:
    if isinstance(source.origin, bytes):
        return source.name
    # Not resolved: a link's own name and folders are what tell.
    return "/".join([os.path.normpath(source.origin.absolute()), *source.members])


def _belongs(facts: ClipFacts) -> bool:
    is_unit = re.fullmatch(r"(id|section)_\d\d", facts.unit)
    return bool(facts.machine and is_unit and (facts.split or facts.label))


def _layout(found: Sequence[_Found]) -> Layout:
    def layout_of(source: Source, facts: ClipFacts) -> Layout:
        if facts.unit.startswith("id"):
            return "DCASE 2020" if facts.unit in path_parts(source.name)[-1] else "MIMII"
        folder = path_parts(_full_name(source))[-2:][0]
        return "DCASE 2021" if folder.endswith("_test") else "DCASE 2022 and later"

    # 2021's training clips are named as later years' are.
    telling = [each for each in found if each[1].split != "train"] or found
    layouts = sorted({layout_of(*each) for each in telling})
    if len(layouts) > 1:
        raise AsdError(f"{layouts[0]} and {layouts[1]} are mixed here. Evaluate one at a time.")
    return layouts[0]


def _once_each(found: Sequence[_Found]) -> list[_Found]:
    """A zip often lies beside its unpacked copy."""
    first: dict[tuple[ClipFacts, str], _Found] = {}
    for source, facts in found:
        kept, _ = first.setdefault(
            (facts, without_suffix(path_parts(source.name)[-1])), (source, facts)
        )
        if kept is not source and kept.content_hash() != source.content_hash():
            raise AsdError(
                f"{kept.name} and {source.name} are different recordings under one name. "
                "Evaluate one year, or one noise level, at a time."
            )
    return [first[key] for key in sorted(first, key=lambda key: key[1])]


def _unit(key: tuple[str, str, str], clips: Sequence[_Found], layout: Layout) -> Unit:
    def having(label: str, split: str = "") -> tuple[Source, ...]:
        return tuple(s for s, facts in clips if (facts.label, facts.split) == (label, split))

    if layout == "MIMII":
        # MIMII has no split. Its baseline tests on as many normal clips as there are abnormal.
        healthy, faulty = having("healthy"), having("faulty")
        held = min(len(faulty), len(healthy) // 2)
        test = [Probe(s, False) for s in healthy[:held]] + [Probe(s, True) for s in faulty]
        return Unit(*key, healthy[held:], (), (), tuple(test))
    test = [
        Probe(source, facts.label == "faulty" if facts.label else None, facts.domain)
        for source, facts in clips
        if facts.split == "test"
    ]
    return Unit(*key, having("healthy", "train"), having("clean"), having("noise"), tuple(test))


def _development_set(layout: Layout, units: Sequence[Unit]) -> str:
    tested = [unit for unit in units if unit.test]
    if not all(unit.labelled for unit in tested):
        return ""
    if layout == "MIMII":
        levels = {unit.noise_level for unit in tested}
        return f"MIMII {levels.pop()}".strip() if len(levels) == 1 else ""
    if layout != "DCASE 2022 and later":
        return layout
    if any(unit.clean or unit.noise for unit in units):
        return "DCASE 2025"
    return "DCASE 2022" if any(unit.name != "section_00" for unit in tested) else ""
