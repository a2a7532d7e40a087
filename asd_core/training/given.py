"""Turns the paths and the table that `train` is given into typed recordings."""

from collections.abc import Mapping, Sequence
from contextlib import suppress

from asd_core.audio.sources import Paths, Source, find_sources
from asd_core.audio.windows import Stretch
from asd_core.errors import AsdError, UnusableAudioError
from asd_core.metadata.cells import Table
from asd_core.metadata.facts import ClipFacts, clip_facts, with_stamp
from asd_core.metadata.tables import ignored_columns
from asd_core.training.corpus import HealthyRecording, bare_name

_MOST_STAMPS_READ = 100
"""Reading one takes as long as measuring the clip, and many clips tell their sittings by sound."""


def healthy_recordings(
    paths: Paths, table: "Table | None", keep: Paths, exclude: Mapping[str, Sequence[Stretch]]
) -> list[HealthyRecording]:
    sources = find_sources(paths)
    exclude = {str(name): stretches for name, stretches in exclude.items()}
    if unknown := exclude.keys() - {source.name for source in sources}:
        raise AsdError(f"exclude names {min(unknown)}, which is not among the healthy files.")
    kept = {source.content_hash() for source in find_sources(keep)}

    def recording(given: tuple[Source, ClipFacts]) -> HealthyRecording:
        source, facts = given
        is_kept = False
        with suppress(UnusableAudioError):
            is_kept = bool(kept) and source.content_hash() in kept
        facts = with_stamp(facts, source) if len(sources) <= _MOST_STAMPS_READ else facts
        return HealthyRecording(source, facts, exclude.get(source.name, ()), is_kept)

    all_facts = clip_facts([source.name for source in sources], table)
    return list(map(recording, zip(sources, all_facts, strict=True)))


def table_warnings(healthy: Sequence[HealthyRecording], table: "Table | None") -> list[str]:
    if table is None:
        return []
    found = [ignored_columns(table)]
    if names := [bare_name(each.source) for each in healthy if not each.facts.in_table]:
        found.append(
            f"The table has no row for {len(names)} of the recordings, such as {names[0]}. "
            "They were taken as healthy."
        )
    return [warning for warning in found if warning]
