"""MIMII and DCASE 2020–2026, as downloaded or as the official baseline's scripts leave them."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from asd_core.audio.sources import Source
from asd_core.errors import AsdError
from asd_core.evaluation.datasets.records import Dataset, Found, Layout, Probe, Unit, full_name
from asd_core.metadata.facts import ClipFacts
from asd_core.metadata.naming import path_parts, without_suffix

_FIRST_YEAR = 2020
_LABELLED_COPIES = "test_rename"
"""Where the baseline's scripts copy an evaluation set's test clips, under names with labels."""


def is_from_a_challenge(source: Source, facts: ClipFacts) -> bool:
    is_unit = re.fullmatch(r"(id|section)_\d\d", facts.unit)
    name = without_suffix(path_parts(source.name)[-1])
    is_so_named = facts.unit in name or re.fullmatch(r"\d{8}", name)
    return bool(facts.machine and is_unit and is_so_named and (facts.split or facts.label))


def read_challenge(found: Sequence[Found], year: int | None = None) -> Dataset:
    """Folders or zips, in any mix: a year's training and test sets come as separate downloads."""
    layout, remarks = _layout(found, year)
    by_unit: dict[tuple[str, str, str], list[Found]] = defaultdict(list)
    for source, facts in _once_each(found):
        noise_level = facts.domain if layout == "MIMII" else ""
        by_unit[facts.machine, facts.unit, noise_level].append((source, facts))
    units = tuple(_unit(key, clips, layout) for key, clips in sorted(by_unit.items()))
    if any(_folder(source) == _LABELLED_COPIES for source, _ in found):
        remark = f"The evaluation set's labels come from the names in {_LABELLED_COPIES}."
        return Dataset(layout, units, "", (*remarks, remark))
    return Dataset(layout, units, _development_set(layout, units), remarks)


def _folder(source: Source) -> str:
    return path_parts(full_name(source))[-2:][0]


def _layout(found: Sequence[Found], year: int | None) -> tuple[Layout, tuple[str, ...]]:
    def layout_of(source: Source, facts: ClipFacts) -> Layout:
        if facts.unit.startswith("id"):
            return "DCASE 2020" if facts.unit in path_parts(source.name)[-1] else "MIMII"
        return "DCASE 2022 and later"

    layouts = sorted({layout_of(*each) for each in found})
    if len(layouts) > 1:
        raise AsdError(f"{layouts[0]} and {layouts[1]} are mixed here. Evaluate one at a time.")
    has_sections = layouts == ["DCASE 2022 and later"]
    if year is None:
        return _year_of_sections(found) if has_sections else (layouts[0], ())
    if year < _FIRST_YEAR or layouts == ["MIMII"] or has_sections == (year == _FIRST_YEAR):
        raise AsdError(f"These files are not named as those of DCASE {year}. Leave out the year.")
    return "DCASE 2021" if year == 2021 else layouts[0], ()


def _year_of_sections(found: Sequence[Found]) -> tuple[Layout, tuple[str, ...]]:
    """Only the test clips tell 2021 from later years. Its names stop at the clip's number, where
    theirs go on with attributes, and its evaluation set names the domain."""
    tested = [(source, facts) for source, facts in found if facts.split == "test"]
    # The copies' names are the baseline's own.
    tested = [each for each in tested if _folder(each[0]) != _LABELLED_COPIES] or tested
    of_2021 = {
        bool(facts.domain and re.search(r"(test|normal|anomaly)_\d{4}\.\w+$", source.name))
        or _folder(source).endswith("_test")
        for source, facts in tested
    }
    if len(of_2021) > 1:
        raise AsdError(
            "DCASE 2021 and a later year seem mixed here. Evaluate one at a time, or give the year."
        )
    if of_2021 != {True}:
        return "DCASE 2022 and later", ()
    if any(_folder(source).endswith("_test") for source, _ in tested):
        return "DCASE 2021", ()
    return "DCASE 2021", (
        "The test clips are named as 2021's are, so that year's metric is used. If they are of "
        "another, give the year.",
    )


def _once_each(found: Sequence[Found]) -> list[Found]:
    """A zip often lies beside its unpacked copy."""
    first: dict[tuple[ClipFacts, str], Found] = {}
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


def _unit(key: tuple[str, str, str], clips: Sequence[Found], layout: Layout) -> Unit:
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
    train = having("healthy", "train")
    return Unit(*key, train, having("clean"), having("noise"), _labelled_by_copies(test))


def _labelled_by_copies(test: Sequence[Probe]) -> tuple[Probe, ...]:
    """The originals keep their names, which are those that submission files need."""
    copies = [probe for probe in test if _folder(probe.source) == _LABELLED_COPIES]
    if len(copies) in (0, len(test)):
        return tuple(test)
    by_content = {probe.source.content_hash(): probe for probe in copies}
    return tuple(
        replace(by_content.get(probe.source.content_hash(), probe), source=probe.source)
        for probe in test
        if _folder(probe.source) != _LABELLED_COPIES
    )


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
