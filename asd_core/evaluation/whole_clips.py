"""Scoring as the papers do it: a clip is one window, and the threshold alone decides."""

from dataclasses import replace

import numpy as np

from asd_core.audio.sources import Source
from asd_core.audio.windows import WindowReader
from asd_core.batch.parallel import one_blas_thread
from asd_core.errors import UnusableAudioError
from asd_core.model.branch import fuse
from asd_core.model.model import TrainedModel
from asd_core.model.records import Assessment

_LONGER_THAN_ANY_CLIP_S = 1e9


def assess_whole(model: TrainedModel, source: Source) -> Assessment:
    try:
        (window,) = WindowReader(source, replace(model.intake, window_s=_LONGER_THAN_ANY_CLIP_S))
        if len(window.samples) < len(model.intake.channels):
            raise UnusableAudioError("Some of the model's microphones are missing.")
        with one_blas_thread():
            scores = [each.detector.score(each.describe(window.samples)) for each in model.branches]
        if not np.isfinite(score := float(fuse(np.array(scores)))):
            raise UnusableAudioError("The detector gave no finite score.")
    except UnusableAudioError as error:
        return Assessment("unusable", None, model.threshold, str(error))
    return Assessment("anomalous" if score > model.threshold else "normal", score, model.threshold)
