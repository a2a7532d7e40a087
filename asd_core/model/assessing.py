"""From one recording to its score and verdict."""

from collections.abc import Sequence

import numpy as np

from asd_core.audio.sources import Source
from asd_core.audio.windows import Stretch, Window, WindowReader
from asd_core.errors import UnusableAudioError
from asd_core.model.branch import fuse
from asd_core.model.model import Model
from asd_core.model.records import Assessment, Verdict, WindowScore


def score_window(model: Model, window: Window) -> float:
    scores = [b.detector.score(b.describe(window.samples)) for b in model.branches]
    return model.calibration.as_full_length(float(fuse(np.array(scores))), window.heard_s)


def assess(model: Model, source: Source, exclude: Sequence[Stretch] = ()) -> Assessment:
    reader = WindowReader(source, model.intake, exclude=exclude)
    try:
        raw = [
            (w.start_s, w.samples.shape[1] / model.intake.rate, score_window(model, w))
            for w in reader
        ]
    except UnusableAudioError as error:
        return Assessment("unusable", None, model.threshold, str(error), quality=reader.quality)
    windows = tuple(
        WindowScore(s, s + n, model.calibration.of_many(x, len(raw))) for s, n, x in raw
    )
    score = max(window.score for window in windows)
    verdict: Verdict = "normal"
    if score > model.check_threshold:
        verdict = "anomalous" if score > model.threshold else "check"
    problem = " ".join(reader.quality.problems)
    return Assessment(verdict, score, model.threshold, problem, "", windows, False, reader.quality)
