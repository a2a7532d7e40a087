"""Scores a batch of recordings into a table, on every core or on a cluster."""

import hashlib
import multiprocessing
import time
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache, partial
from typing import TYPE_CHECKING, Any, TypeVar

from asd_core.audio.sources import Source
from asd_core.audio.windows import Stretch
from asd_core.errors import AsdError, UnusableAudioError
from asd_core.model.assessing import assess
from asd_core.model.file import model_bytes, model_from_bytes
from asd_core.model.journal import Journal, code_digest, key_of
from asd_core.model.model import Model
from asd_core.model.parcels import Parcel
from asd_core.model.records import Assessment
from asd_core.model.workers import Pool, cluster_pool, process_pool, thread_pool
from asd_core.parallel import core_count
from asd_core.progress import Progress

if TYPE_CHECKING:
    import pandas as pd

R = TypeVar("R")
Work = Callable[[Model, Source], R]

COLUMNS = ("file", "score", "threshold", "verdict", "problem", "cause", "trained_on")
# Threads start at once but share the interpreter's lock; processes take a moment to start.
_PROCESS_START_S = 0.4
_THREAD_EFFICIENCY = 0.75
_MOST_THREADS = 4
_TIMED_CLIPS_A_THREAD = 8
_MOST_CLIPS_A_PARCEL = 8


def assess_all(
    model: Model,
    sources: Sequence[Source],
    exclude: Sequence[Stretch] = (),
    *,
    jobs: int | None = None,
) -> Iterator[Assessment]:
    """In the order given. `jobs` is the number of cores to use, and by default all."""
    return _run(partial(assess, exclude=exclude), model, sources, jobs, cluster=None)


def score_table(
    model: Model,
    sources: Sequence[Source],
    exclude: Sequence[Stretch],
    progress: Progress,
    *,
    jobs: int | None = None,
    cluster: str | None = None,
    journal: Journal | None = None,
) -> "pd.DataFrame":
    """What a journal holds for this very model and these very bytes is not scored again."""
    import pandas as pd

    batch = _batch_key(model, exclude) if journal else ""
    rows = dict(_remembered(journal, batch, sources)) if journal else {}
    missing = [place for place in range(len(sources)) if place not in rows]
    work = partial(_row, exclude=exclude, hashed=journal is not None)
    results = _run(work, model, [sources[place] for place in missing], jobs, cluster)
    for place, (content_hash, row) in zip(missing, results, strict=True):
        rows[place] = row
        # What made a file unusable, such as a lost network drive, may have passed by next time.
        if journal and content_hash and row[0] is not None:
            journal.add(key_of(batch, sources[place].name), [content_hash, row])
        progress(len(rows) / len(sources), "Scoring")
    named = [[source.name, *rows[place]] for place, source in enumerate(sources)]
    return pd.DataFrame(named, columns=list(COLUMNS)).astype({"score": float, "threshold": float})


def _cells(assessment: Assessment) -> list[Any]:
    return [getattr(assessment, column) for column in COLUMNS[1:]]


def _batch_key(model: Model, exclude: Sequence[Stretch]) -> str:
    code = code_digest(), code_digest(type(model.branches[0].detector).__module__)
    return key_of(code, hashlib.sha256(model_bytes(model)).hexdigest(), exclude)


def _hash(source: Source) -> str:
    try:
        return source.content_hash()
    except UnusableAudioError:
        return ""


def _row(
    model: Model, source: Source, exclude: Sequence[Stretch], hashed: bool
) -> tuple[str, list[Any]]:
    # Hashed first: a file that changes while it is read then no longer matches its entry.
    return _hash(source) if hashed else "", _cells(assess(model, source, exclude))


def _remembered(
    journal: Journal, batch: str, sources: Sequence[Source]
) -> Iterator[tuple[int, list[Any]]]:
    for place, source in enumerate(sources):
        entry = journal.results.get(key_of(batch, source.name))
        if entry and entry[0] == _hash(source):
            yield place, entry[1]


def _run(
    work: Work[R], model: Model, sources: Sequence[Source], jobs: int | None, cluster: str | None
) -> Iterator[R]:
    if jobs is not None and jobs < 1:
        raise AsdError(f"The number of jobs is 1 or more, not {jobs}.")
    jobs = min(jobs or core_count(), len(sources))
    if cluster:
        with cluster_pool(cluster, model_bytes(model)) as pool:
            yield from _in_parcels(pool, work, sources)
    elif jobs <= 1:
        yield from (work(model, source) for source in sources)
    else:
        yield from _on_cores(work, model, sources, jobs)


def _on_cores(work: Work[R], model: Model, sources: Sequence[Source], jobs: int) -> Iterator[R]:
    """Starts in threads, and moves to processes if the pace shows that much work is left."""
    threads = min(jobs, _MOST_THREADS)
    timed = _TIMED_CLIPS_A_THREAD * threads
    first, rest = sources[:timed], sources[timed:]

    def with_time(model: Model, source: Source) -> tuple[R, float]:
        started = time.perf_counter()
        return work(model, source), time.perf_counter() - started

    seconds = []
    with thread_pool(threads, model) as pool:
        for result, took in pool.map(with_time, first):
            seconds.append(took)
            yield result
        left_s = sorted(seconds)[len(seconds) // 2] * len(rest) / threads
        saved_s = left_s * (1 - _THREAD_EFFICIENCY * threads / jobs)
        # A daemon, such as another pool's worker, may not have processes of its own.
        if saved_s <= _PROCESS_START_S or multiprocessing.current_process().daemon:
            yield from pool.map(work, rest)
            return
    with process_pool(min(jobs - 1, len(rest)), model_bytes(model)) as pool:
        yield from _in_parcels(pool.with_caller(model), work, rest)


def _in_parcels(pool: Pool, work: Work[R], sources: Sequence[Source]) -> Iterator[R]:
    size = max(1, min(_MOST_CLIPS_A_PARCEL, len(sources) // (8 * pool.size)))
    parcels = (Parcel.of(sources[start : start + size]) for start in range(0, len(sources), size))
    for results in pool.map(partial(_work_through, work), parcels):
        yield from results


def _work_through(work: Work[R], shared: Model | bytes, parcel: Parcel) -> list[R]:
    model = _loaded(shared) if isinstance(shared, bytes) else shared
    return [work(model, source) for source in parcel.open()]


@lru_cache(maxsize=1)
def _loaded(saved_model: bytes) -> Model:
    return model_from_bytes(saved_model, "The model")
