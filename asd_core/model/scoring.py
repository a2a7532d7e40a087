"""Scores a batch of recordings into a table."""

from collections.abc import Iterable, Iterator, Sequence

import pandas as pd

from asd_core.audio.sources import Source
from asd_core.audio.windows import Stretch
from asd_core.model.assessing import assess
from asd_core.model.model import Model
from asd_core.model.records import Assessment
from asd_core.progress import Progress


def assess_all(
    model: Model, sources: Sequence[Source], exclude: Sequence[Stretch] = ()
) -> Iterator[Assessment]:
    """In the order given."""
    return (assess(model, source, exclude) for source in sources)


def score_table(
    model: Model, sources: Sequence[Source], exclude: Sequence[Stretch], progress: Progress
) -> pd.DataFrame:
    assessments = []
    for done, assessment in enumerate(assess_all(model, sources, exclude), 1):
        assessments.append(assessment)
        progress(done / len(sources), "Scoring")
    return as_table((source.name for source in sources), assessments)


def as_table(names: Iterable[str], assessments: Iterable[Assessment]) -> pd.DataFrame:
    columns = ["file", "score", "threshold", "verdict", "problem", "cause", "trained_on"]
    rows = [
        [name, *(getattr(assessment, column) for column in columns[1:])]
        for name, assessment in zip(names, assessments, strict=True)
    ]
    return pd.DataFrame(rows, columns=columns).astype({"score": float, "threshold": float})
