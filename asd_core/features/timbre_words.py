"""How a clip's timbre differs from its nearest healthy clips', in words."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from asd_core.arrays import Array
from asd_core.features.frame_selection import FrameSelection
from asd_core.features.timbre import FEATURES, PREDOMINANT


class Words(NamedTuple):
    noun: str
    more: str
    less: str


WORDS = {
    "boominess": Words("boominess", "boomier", "less boomy"),
    "brightness": Words("brightness", "brighter", "duller"),
    "depth": Words("depth", "deeper", "thinner"),
    "roughness": Words("roughness", "rougher", "smoother"),
    "sharpness": Words("sharpness", "sharper", "less sharp"),
    "shimmer": Words("shimmer", "less steady", "steadier"),
    "predominant_frequency": Words("predominant frequency", "higher in pitch", "lower in pitch"),
}
_LEAST_POINTS = 1.5
_LEAST_SEMITONES = 2
_LEAST_DEVIATIONS = 3


def timbre_words(
    frames: Array, healthy: Sequence[Array], selection: FrameSelection | None = None
) -> list[str]:
    """Such as ["rougher", "duller"], largest difference first, from `timbre_frames` of each.

    A feature must rank beyond every healthy window, as in Nishida et al. (arXiv 2410.22033),
    and differ by much: both on its own scale and against the healthy windows' spread.
    """
    if len(healthy) < 2:
        return []
    selection = selection or FrameSelection.learn(healthy)
    values, usual = selection.values(frames), selection.table(healthy)
    change = values - usual.mean(axis=0)
    least = np.where(np.arange(len(FEATURES)) == PREDOMINANT, _LEAST_SEMITONES, _LEAST_POINTS)
    size = np.abs(change) / np.maximum(least, _LEAST_DEVIATIONS * usual.std(axis=0, ddof=1))
    beyond = (values > usual.max(axis=0)) | (values < usual.min(axis=0))
    return [
        WORDS[FEATURES[index]].more if change[index] > 0 else WORDS[FEATURES[index]].less
        for index in np.argsort(-size)
        if beyond[index] and size[index] > 1
    ]
