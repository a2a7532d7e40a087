"""Finds training clips that are far from all the others.

One such clip would raise the threshold, and teach the model that its fault is healthy. Distances
are to the nearest other recording, so an operating condition with two clips or more is safe.
"""

from dataclasses import replace

import numpy as np

from asd_core.arrays import Array
from asd_core.detectors.band_matching import BandMatcher
from asd_core.detectors.bands import BandsSettings, representative_windows
from asd_core.model.corpus import Corpus

_ODD = 3.0
_FAR = 4.0
_FAR_AMONG_FEW = 8.0
_FEW = 12
_MOST_SET_ASIDE = 0.2
_ROWS_AT_ONCE = 256


def screen(corpus: Corpus, least_clips: int) -> None:
    """Marks odd clips and sets far ones aside, but for those that the user keeps."""
    owners = np.array([window.clip for window in corpus.windows])
    clips = np.unique(owners)
    if len(clips) < 3:
        return
    by_window = _strangeness(corpus, owners)
    strangeness = {int(clip): float(np.median(by_window[owners == clip])) for clip in clips}
    far = _FAR if len(clips) >= _FEW else _FAR_AMONG_FEW
    room = min(len(clips) - least_clips, max(1, int(_MOST_SET_ASIDE * len(clips))))
    for index in sorted(strangeness, key=strangeness.__getitem__, reverse=True):
        clip = corpus.clips[index]
        if strangeness[index] > far and room > 0 and not clip.kept:
            room -= 1
            clip.leave_out(
                "It sounds unlike every other healthy recording, so it was set aside. "
                "Listen to it, and put it back if the machine was running normally.",
                set_aside=True,
            )
        elif strangeness[index] > _ODD:
            clip.record = replace(clip.record, odd=True)
    corpus.drop_left_out()


def _strangeness(corpus: Corpus, owners: Array) -> Array:
    """For each window, in robust standard deviations, by the view in which it is strangest."""
    settings = BandsSettings()
    views = [window.views for window in corpus.windows]
    kept = representative_windows(views)
    widths = {"steady": settings.steady_width, "impacts": settings.impacts_width}
    by_view = []
    for name, width in widths.items():
        rows = np.stack([each[name] for each in views])
        matcher = BandMatcher(rows[kept], width)
        parts = [slice(at, at + _ROWS_AT_ONCE) for at in range(0, len(rows), _ROWS_AT_ONCE)]
        distances = 0.02 + np.concatenate(
            [matcher.nearest(rows[part], owners[part, None] == owners[kept]) for part in parts]
        )
        totals = 2 * np.log(np.sqrt(distances / np.median(distances, axis=0)).mean(axis=1))
        offsets = totals - np.median(totals)
        spread = 1.4826 * np.median(np.abs(offsets))
        by_view.append(offsets / np.sqrt(spread**2 + settings.broad_variance))
    return np.max(by_view, axis=0)
