"""Gathers the clues to one window of a recording from a model."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache

import numpy as np

from asd_core.arrays import Array
from asd_core.audio.sound import Audio
from asd_core.audio.sources import Source
from asd_core.audio.windows import LONGEST_WINDOW_S, Stretch, WindowReader
from asd_core.explain.causes.clues import Clues
from asd_core.explain.causes.contrast import Contrast
from asd_core.explain.causes.find import likely_causes
from asd_core.explain.causes.records import Cause, Diagnosis
from asd_core.explain.comparison import Comparison
from asd_core.explain.fault_frequencies import Mechanics
from asd_core.features.orders import envelope_spectrum
from asd_core.model.model import TrainedModel
from asd_core.model.records import Assessment

_MOST_HEALTHY = 30
_MOST_HEARD = 8


def diagnose(
    model: TrainedModel,
    source: Source,
    comparison: Comparison,
    assessment: Assessment,
    exclude: Sequence[Stretch] = (),
) -> Diagnosis:
    """Lines are sought in up to ten seconds around a short window, since that sharpens them."""
    audio, duration_s = comparison.audio, assessment.quality.duration_s
    if min(duration_s, LONGEST_WINDOW_S) > 1.5 * audio.duration_s:
        start_s = comparison.start_s - (LONGEST_WINDOW_S - audio.duration_s) / 2
        start_s = max(0, min(start_s, duration_s - LONGEST_WINDOW_S))
        intake = replace(model.intake, window_s=LONGEST_WINDOW_S)
        window = WindowReader(source, intake, exclude=exclude).window_at(start_s)
        audio = Audio(window.mono, intake.rate)
    contrast = _contrast(model, comparison)

    @lru_cache(maxsize=4)
    def diagnosis(mechanics: Mechanics) -> tuple[Cause, ...]:
        known = replace(mechanics, rpm=mechanics.rpm or assessment.rpm)
        causes = likely_causes(Clues(audio, known, contrast))
        # A moved microphone can brighten the sound, but it makes no new lines.
        return tuple(each for each in causes if not (assessment.cause and each.name == "leak"))

    return diagnosis


def _contrast(model: TrainedModel, comparison: Comparison) -> Contrast:
    own, rows, envelopes = dict(comparison.views), comparison.others[:_MOST_HEALTHY], {}
    if "envelope" not in model.profile.views:
        own["envelope"] = _envelope(comparison.audio)
        sounds = {row: model.healthy_audio(row) for row in rows[:_MOST_HEARD].tolist()}
        if heard := {row: _envelope(sound) for row, sound in sounds.items() if sound}:
            rows, envelopes = np.array(list(heard)), {"envelope": np.stack(list(heard.values()))}
    healthy = {view: values[rows] for view, values in model.profile.views.items()} | envelopes
    return Contrast(own, healthy, comparison.hz, min(comparison.top_hz, model.bandwidth_hz))


def _envelope(audio: Audio) -> Array:
    return envelope_spectrum(audio.samples, audio.rate)
