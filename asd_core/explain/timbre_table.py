"""`timbre`: the seven timbral features of each recording."""

import numpy as np
import pandas as pd

from asd_core.audio.sources import Paths, Source, find_sources
from asd_core.audio.windows import WindowReader
from asd_core.batch.parallel import parallel_map
from asd_core.errors import UnusableAudioError
from asd_core.features.timbre import FEATURES, PREDOMINANT, as_hz, whole_timbre
from asd_core.progress import Progress, silent


def timbre(paths: Paths, *, progress: Progress | None = None) -> pd.DataFrame:
    """A row a file, in the order given: file, the seven features, and problem.

    The predominant frequency is in Hz. A file that cannot be measured has no values, and its
    problem names the cause.
    """
    sources, rows = find_sources(paths), []
    for row in parallel_map(_row, sources):
        rows.append(row)
        (progress or silent)(len(rows) / len(sources), "Measuring timbre")
    table = pd.DataFrame(rows, columns=["file", *FEATURES, "problem"])
    return table.astype(dict.fromkeys(FEATURES, float))


def _row(source: Source) -> list[object]:
    """A long recording's values are the means of its ten-second windows'."""
    reader = WindowReader(source)
    try:
        windows = [(whole_timbre(w.mono, reader.quality.rate), w.heard_s) for w in reader]
    except UnusableAudioError as error:
        return [source.name, *[np.nan] * len(FEATURES), str(error)]
    each, seconds = zip(*windows, strict=True)
    values = np.average(each, axis=0, weights=seconds)
    values[PREDOMINANT] = as_hz(values[PREDOMINANT])
    return [source.name, *values, " ".join(reader.quality.problems)]
