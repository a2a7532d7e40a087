"""Scores a batch of recordings into a table, on every core or on a cluster."""

import hashlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from asd_core.arrays import Array
from asd_core.audio.parcels import Parcel
from asd_core.audio.sources import Source
from asd_core.audio.windows import Stretch
from asd_core.batch.journal import Journal, code_digest, key_of
from asd_core.batch.parallel import core_count, parallel_map
from asd_core.detectors.registry import NameOrClass, detector_name
from asd_core.errors import UnusableAudioError
from asd_core.metadata.cells import Table
from asd_core.metadata.facts import clip_facts
from asd_core.model.file import model_bytes, parse_model
from asd_core.model.model import TrainedModel
from asd_core.model.records import Assessment
from asd_core.progress import Progress
from asd_core.verdict.assess import assess

if TYPE_CHECKING:
    import pandas as pd

R = TypeVar("R")
Work = Callable[[TrainedModel, Source, float | None], R]
"""Called with a recording and its stated rpm."""

COLUMNS = (
    "file",
    "score",
    "threshold",
    "verdict",
    "problem",
    "cause",
    "trained_on",
    "speed",
    "rpm",
    "sounds_like",
)
_TYPES = dict.fromkeys(("score", "threshold", "speed", "rpm"), float) | {"cause": str}
_LEAST_CLIPS_FOR_PROCESSES = 200
"""Fewer do not repay starting them."""
_MOST_CLIPS_A_PARCEL = 8
_in_this_worker: dict[str, TrainedModel] = {}


def assess_all(
    model: TrainedModel,
    sources: Sequence[Source],
    exclude: Sequence[Stretch] = (),
    *,
    rpms: Sequence[float | None] | None = None,
    jobs: int | None = None,
) -> Iterator[Assessment]:
    """In the order given. `jobs` is the number of cores to use, and by default all."""
    return _run(
        partial(_assess, exclude), model, sources, rpms or [None] * len(sources), jobs, None
    )


def score_table(
    model: TrainedModel,
    sources: Sequence[Source],
    exclude: Sequence[Stretch],
    progress: Progress,
    *,
    metadata: "Table | None" = None,
    jobs: int | None = None,
    cluster: str | None = None,
    journal: Journal | None = None,
) -> "pd.DataFrame":
    """What a journal holds for this very model and these very bytes is not scored again."""
    rpms = [facts.rpm for facts in clip_facts([source.name for source in sources], metadata)]
    batch = _batch_key(model, exclude) if journal else ""
    keys = [key_of(batch, s.name, rpm) for s, rpm in zip(sources, rpms, strict=True) if journal]
    rows = dict(_remembered(journal, keys, sources)) if journal else {}
    missing = [place for place in range(len(sources)) if place not in rows]
    work = partial(_row, exclude=exclude, hashed=journal is not None)
    results = _run(
        work, model, [sources[p] for p in missing], [rpms[p] for p in missing], jobs, cluster
    )
    for place, (content_hash, row) in zip(missing, results, strict=True):
        rows[place] = row
        # What made a file unusable, such as a lost network drive, may have passed by next time.
        if journal and content_hash and row[0] is not None:
            journal.add(keys[place], [content_hash, row])
        progress(len(rows) / len(sources), "Scoring")
    return _table(sources, (rows[place] for place in range(len(sources))))


def assessment_table(sources: Sequence[Source], found: Iterable[Assessment]) -> "pd.DataFrame":
    """As `score_table` gives it."""
    return _table(sources, map(_cells, found))


def _table(sources: Sequence[Source], rows: Iterable[list[Any]]) -> "pd.DataFrame":
    import pandas as pd

    named = [[source.name, *row] for source, row in zip(sources, rows, strict=True)]
    return pd.DataFrame(named, columns=list(COLUMNS)).astype(_TYPES)


def threads_for(model: TrainedModel, jobs: int | None) -> int | None:
    return jobs if all(branch.detector.thread_safe for branch in model.branches) else 1


def _assess(
    exclude: Sequence[Stretch], model: TrainedModel, source: Source, rpm: float | None
) -> Assessment:
    return assess(model, source, exclude, rpm)


def _cells(assessment: Assessment) -> list[Any]:
    return [getattr(assessment, column) for column in COLUMNS[1:]]


def _batch_key(model: TrainedModel, exclude: Sequence[Stretch]) -> str:
    code = code_digest(), code_digest(type(model.branches[0].detector).__module__)
    return key_of(code, hashlib.sha256(model_bytes(model)).hexdigest(), exclude)


def _hash(source: Source) -> str:
    try:
        return source.content_hash()
    except UnusableAudioError:
        return ""


def _row(
    model: TrainedModel, source: Source, rpm: float | None, exclude: Sequence[Stretch], hashed: bool
) -> tuple[str, list[Any]]:
    # Hashed first: a file that changes while it is read then no longer matches its entry.
    return _hash(source) if hashed else "", _cells(assess(model, source, exclude, rpm))


def _remembered(
    journal: Journal, keys: Sequence[str], sources: Sequence[Source]
) -> Iterator[tuple[int, list[Any]]]:
    for place, source in enumerate(sources):
        entry = journal.results.get(keys[place])
        if entry and entry[0] == _hash(source):
            yield place, entry[1]


def _run(
    work: Work[R],
    model: TrainedModel,
    sources: Sequence[Source],
    rpms: Sequence[float | None],
    jobs: int | None,
    cluster: str | None,
) -> Iterator[R]:
    if not cluster and (len(sources) < _LEAST_CLIPS_FOR_PROCESSES or (jobs or core_count()) == 1):
        clips = list(zip(sources, rpms, strict=True))
        yield from parallel_map(
            lambda clip: work(model, *clip), clips, jobs=threads_for(model, jobs)
        )
        return
    saved, size = model_bytes(model), min(_MOST_CLIPS_A_PARCEL, 1 + len(sources) // 16)
    parts = (slice(start, start + size) for start in range(0, len(sources), size))
    parcels = ((Parcel.of(sources[part]), rpms[part]) for part in parts)
    kinds = [type(branch.detector) for branch in model.branches]
    through = partial(_work_through, work, kinds, hashlib.sha256(saved).hexdigest())
    shared = np.frombuffer(saved, np.uint8)
    for done in parallel_map(through, parcels, shared, jobs=jobs, processes=True, cluster=cluster):
        yield from done


def _work_through(
    work: Work[R],
    kinds: Sequence[NameOrClass],
    digest: str,
    saved_model: Array,
    part: tuple[Parcel, Sequence[float | None]],
) -> list[R]:
    if (model := _in_this_worker.get(digest)) is None:
        _in_this_worker.clear()
        # A class that was given from Python is not known here by its name.
        for kind in kinds:
            detector_name(kind)
        model = _in_this_worker[digest] = parse_model(saved_model.tobytes(), "The model")
    parcel, rpms = part
    return [work(model, source, rpm) for source, rpm in zip(parcel.open(), rpms, strict=True)]
