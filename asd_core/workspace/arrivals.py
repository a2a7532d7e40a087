"""What is known of recordings before they are read: their names, labels and machines."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from asd_core.audio.kinds import bin_around
from asd_core.audio.quality import Quality
from asd_core.audio.sources import (
    NOTHING_FOUND,
    Paths,
    Source,
    deleted_folder,
    each_path,
    refusing_all_empty,
    screened,
    sources_in,
)
from asd_core.errors import AsdError
from asd_core.metadata.cells import Table
from asd_core.metadata.facts import ClipFacts, clip_facts
from asd_core.metadata.tables import look_up
from asd_core.workspace.workspace import Workspace


@dataclass(frozen=True)
class Arrival:
    source: Source
    facts: ClipFacts
    guess: str
    content_hash: str = ""
    quality: Quality = field(default_factory=Quality)
    refusal: str = ""


def _without_local_folders(paths: Paths) -> list[Source]:
    """Names start at what was given: the folders above it are private, and say nothing of it."""
    found = []
    for path in each_path(paths):
        if isinstance(path, Source):
            found += _uploaded(path)
            continue
        given = Path(os.path.abspath(path))  # noqa: PTH100 (resolve() would follow links)
        for source in sources_in(given):
            source = screened(source) if source.origin == given and not source.members else source
            name = given.name + source.name.removeprefix(str(given)).replace(os.sep, "/")
            found.append(replace(source, name=name))
    found = [replace(s, name=s.name.encode(errors="replace").decode()) for s in found]
    # A bin is named once, however many of its files were uploaded.
    others = {source.name: source for source in found if source.is_passed_over}
    return [source for source in found if not source.is_passed_over] + list(others.values())


def _uploaded(source: Source) -> list[Source]:
    chosen, _, inside = source.name.partition("/")
    if deleted := bin_around(inside):
        return [deleted_folder(replace(source, name=f"{chosen}/{deleted}"))]
    return sources_in(screened(source))


def find_arrivals(paths: Paths, label: str, table: "Table | None") -> list[Arrival]:
    """The recordings, and after them what was passed over, which is only named."""
    found = refusing_all_empty(_without_local_folders(paths))
    if not found:
        raise AsdError(NOTHING_FOUND)
    sources = [source for source in found if not source.is_passed_over]
    told = clip_facts([source.name for source in sources], table)
    # Test clips that come alone, with a label from the user, are meant for learning.
    keeps_split = not label or any(facts.split == "train" for facts in told)
    by_table = _labelled_by(table, sources)
    arrivals = []
    for source, facts, is_told in zip(sources, told, by_table, strict=True):
        if facts.marked_unknown:
            certain, guess = "", ""
        elif is_told or facts.label in ("", label):
            certain, guess = facts.label or label, ""
        else:
            certain, guess = "", facts.label
        split = facts.split if keeps_split else ""
        arrivals.append(Arrival(source, replace(facts, label=certain, split=split), guess))
    return arrivals + [Arrival(each, ClipFacts(), "") for each in found if each.is_passed_over]


def without_bundle_machine(workspace: Workspace, arrivals: list[Arrival]) -> list[Arrival]:
    """The one folder that holds everything, such as "Monday", does not make a new machine."""
    bundles, _, inner = zip(*(each.source.name.partition("/") for each in arrivals), strict=True)
    pairs = zip(bundles, arrivals, strict=True)
    if len({bundle for bundle, each in pairs if not each.source.is_passed_over}) > 1:
        return arrivals

    def is_doubtful(arrival: Arrival, name: str) -> bool:
        facts = arrival.facts
        has_more = facts.in_table or facts.unit or facts.label or arrival.guess
        if has_more or not name or clip_facts([name])[0].machine:
            return False
        return workspace.machines.named(facts.machine) is None

    return [
        replace(each, facts=replace(each.facts, machine="")) if is_doubtful(each, name) else each
        for each, name in zip(arrivals, inner, strict=True)
    ]


def _labelled_by(table: "Table | None", sources: Sequence[Source]) -> list[bool]:
    if table is None:
        return [False] * len(sources)
    return ["label" in (row or {}) for row in look_up([s.name for s in sources], table)]
