"""Recordings as vectors in a model's own feature space."""

from collections.abc import Sequence

import numpy as np

from asd_core.arrays import Array
from asd_core.audio.sources import NOTHING_FOUND, Source
from asd_core.audio.windows import Stretch
from asd_core.batch.parallel import parallel_map
from asd_core.errors import AsdError, UnusableAudioError
from asd_core.model.model import TrainedModel
from asd_core.verdict.assess import assess
from asd_core.verdict.scoring import threads_for


class MissingMicrophonesError(UnusableAudioError):
    """A vector without a branch would not lie in the same space as the others."""


def window_vector(
    model: TrainedModel, source: Source, start_s: float, exclude: Sequence[Stretch] = ()
) -> Array:
    """Each branch's vector of one window, end to end."""
    samples = model.window(source, start_s, exclude).samples
    if len(samples) < len(model.intake.channels):
        raise MissingMicrophonesError("Some of the model's microphones are missing.")
    parts = [branch.detector.embed(branch.describe(samples)) for branch in model.branches]
    return np.concatenate(parts).astype(np.float32)


def embed_all(model: TrainedModel, sources: Sequence[Source], jobs: int | None = None) -> Array:
    """A row a recording, of the window behind its verdict. An unusable one's is NaN."""

    def embed(source: Source) -> Array | str:
        found = assess(model, source)
        if not found.windows:
            return found.problem
        try:
            return window_vector(model, source, found.worst_window.start_s)
        except UnusableAudioError as error:
            return str(error)

    rows = list(parallel_map(embed, sources, jobs=threads_for(model, jobs)))
    usable = [row for row in rows if not isinstance(row, str)]
    if not usable:
        raise AsdError(f"{sources[0].name}: {rows[0]}" if rows else NOTHING_FOUND)
    return np.stack([np.full_like(usable[0], np.nan) if isinstance(r, str) else r for r in rows])
