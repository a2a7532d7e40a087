"""Finds training sound that is a copy, is not healthy, or is far from all the rest.

One far clip would raise the threshold, and teach the model that its fault is healthy. Distances
are to the nearest other recording, so an operating condition with two clips or more is kept.
"""

from dataclasses import replace

import numpy as np

from asd_core.arrays import Array, spread_evenly
from asd_core.features.band_matching import BandMatcher, representative_windows
from asd_core.training.corpus import Corpus
from asd_core.training.likeness import clusters
from asd_core.training.states import set_stopped_apart

_ODD = 3.0
_FAR = 4.0
_FAR_AMONG_FEW = 8.0
_FEW = 12
_LEAST_VARIANCE = 0.05
_MOST_ALIKE = 4
_MOST_SET_ASIDE = 0.2
_ROWS_AT_ONCE = 256
_BINS_COMPARED = 96
_COPY_SHARE_OF_CHANCE = 0.35
_NOT_HEALTHY = {"faulty": "faulty", "noise": "background noise alone"}


def screen(corpus: Corpus, least_clips: int) -> None:
    """Marks odd clips and sets far ones aside, but for those that the user keeps."""
    _set_aside_by_label(corpus)
    _leave_out_copies(corpus)
    set_stopped_apart(corpus)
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
        if strangeness[index] > far and room > 0 and not clip.record.kept:
            room -= 1
            clip.set_aside("It sounds unlike every other recording")
        elif max(strangeness[index], apart[index]) > _ODD:
            clip.record = replace(clip.record, odd=True)
    corpus.drop_left_out()


def _set_aside_by_label(corpus: Corpus) -> None:
    """Unless all are so labelled: then the user has meant them."""
    said = [
        "of unknown health" if clip.facts.marked_unknown else _NOT_HEALTHY.get(clip.facts.label)
        for clip in corpus.clips
    ]
    for clip, what in zip(corpus.clips, said, strict=True):
        if what and not (all(said) or clip.record.kept or clip.record.left_out):
            clip.set_aside(f"Its name, folder or row says that it is {what}")
    corpus.drop_left_out()


def _leave_out_copies(corpus: Corpus) -> None:
    """A copy at another gain, or encoded anew, repeats even the chance detail of the spectrum."""
    if not corpus.windows:
        return
    owners = np.array([window.clip for window in corpus.windows])
    count = len(corpus.windows[0].views["fine"])
    bins = count // 16 + spread_evenly(count // 2, _BINS_COMPARED)
    detail = np.stack([w.views["fine"][bins] - w.views["fine"][bins + 3] for w in corpus.windows])
    frames = (
        2
        * corpus.intake.window_s
        * corpus.intake.rate
        / corpus.recipe.fine_size(corpus.intake.rate)
    )
    by_chance_db = 2 * 10 / np.log(10) / np.sqrt(frames)
    labels = clusters(detail, np.arange(len(owners)), _COPY_SHARE_OF_CHANCE * by_chance_db)
    first_with: dict[int, int] = {}
    for owner in dict.fromkeys(owners.tolist()):
        own = labels[owners == owner].tolist()
        if all(label in first_with for label in own):
            original = corpus.clips[first_with[own[0]]].record.name
            corpus.clips[owner].leave_out(f"It is the same sound as {original}, which counts once.")
        for label in own:
            first_with.setdefault(label, owner)
    corpus.drop_left_out()


def _strangeness(corpus: Corpus, owners: Array, closest_barred: int) -> Array:
    """For each window, in robust standard deviations, by the view in which it is strangest.

    Its own clip is never its neighbour, nor are the `closest_barred` windows after that.
    """
    views = [window.views for window in corpus.windows]
    kept = representative_windows(views)
    parts = [slice(at, at + _ROWS_AT_ONCE) for at in range(0, len(views), _ROWS_AT_ONCE)]
    by_view = []
    for name, width in (("steady", 4), ("impacts", 2)):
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
