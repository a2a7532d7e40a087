"""Finds training sound that is far from all the rest.

One such clip would raise the threshold, and teach the model that its fault is healthy. Distances
are to the nearest other recording, so an operating condition with two clips or more is kept,
unless it is so quiet that the machine must have been stopped.
"""

from dataclasses import replace

import numpy as np

from asd_core.arrays import Array
from asd_core.detectors.bands.settings import BandsSettings
from asd_core.features.band_matching import BandMatcher, representative_windows
from asd_core.model.profile import overall_db
from asd_core.training.corpus import Corpus

_ODD = 3.0
_FAR = 4.0
_FAR_AMONG_FEW = 8.0
_FEW = 12
_LEAST_VARIANCE = 0.05
_MOST_ALIKE = 4
_AT_REST_DB = 15
_MOST_SET_ASIDE = 0.2
_ROWS_AT_ONCE = 256
_REMEDY = "so it was set aside. Listen to it, and put it back if the machine was running normally."


def screen(corpus: Corpus, least_clips: int) -> None:
    """Marks odd clips and sets far ones aside, but for those that the user keeps."""
    if corpus.windows:
        _set_aside_at_rest(corpus)
    owners = np.array([window.clip for window in corpus.windows])
    clips = np.unique(owners)
    if len(clips) < 3:
        return

    def by_clip(closest_barred: int) -> dict[int, float]:
        by_window = _strangeness(corpus, owners, closest_barred)
        return {int(clip): float(np.median(by_window[owners == clip])) for clip in clips}

    strangeness = by_clip(0)
    # A few clips that are alike, and unlike the rest, are another condition or the same fault.
    apart = by_clip(min(_MOST_ALIKE, len(clips) // 5))
    far = _FAR if len(clips) >= _FEW else _FAR_AMONG_FEW
    room = min(len(clips) - least_clips, max(1, int(_MOST_SET_ASIDE * len(clips))))
    for index in sorted(strangeness, key=strangeness.__getitem__, reverse=True):
        clip = corpus.clips[index]
        if strangeness[index] > far and room > 0 and not clip.kept:
            room -= 1
            clip.leave_out(f"It sounds unlike every other recording, {_REMEDY}", set_aside=True)
        elif max(strangeness[index], apart[index]) > _ODD:
            clip.record = replace(clip.record, odd=True)
    corpus.drop_left_out()


def _set_aside_at_rest(corpus: Corpus) -> None:
    """By window, since a long recording may begin before the machine does."""
    levels = np.array([overall_db(window.views) for window in corpus.windows])
    is_quiet = levels < np.median(levels) - _AT_REST_DB
    running = []
    for window, quiet in zip(corpus.windows, is_quiet, strict=True):
        clip = corpus.clips[window.clip]
        if quiet and not clip.kept:
            clip.at_rest_s += corpus.intake.window_s
        else:
            running.append(window)
    corpus.windows = running
    heard = {window.clip for window in running}
    for index, clip in enumerate(corpus.clips):
        if clip.at_rest_s and index not in heard:
            clip.leave_out(
                f"It is over {_AT_REST_DB} dB quieter than most, as if the machine were stopped, "
                f"{_REMEDY}",
                set_aside=True,
            )


def _strangeness(corpus: Corpus, owners: Array, closest_barred: int) -> Array:
    """For each window, in robust standard deviations, by the view in which it is strangest.

    Its own clip is never its neighbour, nor are the `closest_barred` windows after that.
    """
    settings = BandsSettings()
    views = [window.views for window in corpus.windows]
    kept = representative_windows(views)
    parts = [slice(at, at + _ROWS_AT_ONCE) for at in range(0, len(views), _ROWS_AT_ONCE)]
    by_view = []
    for name, width in (("steady", settings.steady_width), ("impacts", settings.impacts_width)):
        rows = np.stack([each[name] for each in views])
        rows -= rows.mean(axis=0)
        matcher, nearest = BandMatcher(rows[kept], width), []
        for part in parts:
            gaps = np.square(rows[kept]).sum(axis=1) - 2 * rows[part] @ rows[kept].T
            own = owners[part, None] == owners[kept]
            gaps[own] = np.inf
            closest = gaps < np.partition(gaps, closest_barred)[:, closest_barred, None]
            nearest.append(matcher.nearest(rows[part], own | closest))
        distances = 0.02 + np.concatenate(nearest)
        totals = 2 * np.log(np.sqrt(distances / np.median(distances, axis=0)).mean(axis=1))
        offsets = totals - np.median(totals)
        spread = 1.4826 * np.median(np.abs(offsets))
        by_view.append(offsets / np.sqrt(spread**2 + _LEAST_VARIANCE))
    return np.max(by_view, axis=0)
