"""Finds the operating states among healthy recordings, a stopped machine among them."""

from collections import Counter
from dataclasses import replace

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage

from asd_core.arrays import Array, spread_evenly
from asd_core.model.profile import overall_db
from asd_core.model.records import STOPPED_STATE
from asd_core.training.corpus import Corpus

LEAST_CLIPS_OF_A_STATE = 3
_UNDER_MOST_DB = 15
_UNDER_THE_LOUD_DB = 25
_MOST_STATES = 6
_MOST_SORTED = 300
_TONES_COMPARED = 40
_LEAST_LEAP = 2


def set_stopped_apart(corpus: Corpus) -> None:
    """Sound far under the rest is not learned as the machine's. It goes by window, since a long
    recording may begin before the machine does."""
    levels = np.array([overall_db(window.views) for window in corpus.windows])
    most, loud = np.quantile(levels, [0.5, 0.75]) if len(levels) else (0, 0)
    is_quiet = levels < max(most - _UNDER_MOST_DB, loud - _UNDER_THE_LOUD_DB)
    running = []
    for window, quiet in zip(corpus.windows, is_quiet, strict=True):
        clip = corpus.clips[window.clip]
        if quiet and not clip.record.kept:
            clip.at_rest_s += corpus.intake.window_s
        else:
            running.append(window)
    corpus.windows = running
    heard = {window.clip for window in running}
    stopped = [c for place, c in enumerate(corpus.clips) if c.at_rest_s and place not in heard]
    for clip in stopped:
        clip.at_rest_s = 0
        if len(stopped) >= LEAST_CLIPS_OF_A_STATE:
            clip.record = replace(clip.record, state=STOPPED_STATE)
        else:
            clip.set_aside("It is far quieter than most, as if the machine were stopped")


def name_states(corpus: Corpus) -> None:
    """A state is a few recordings that are alike, and far from all the others."""
    owners = np.array([window.clip for window in corpus.windows])
    if len(set(owners)) < LEAST_CLIPS_OF_A_STATE:
        return
    labels = _split_by_tones(np.stack([window.views["tones"] for window in corpus.windows]))
    sizes = Counter(dict(zip(owners, labels, strict=True)).values())
    states = [label for label, size in sizes.items() if size >= LEAST_CLIPS_OF_A_STATE]
    if len(states) + any(clip.record.state for clip in corpus.clips) < 2:
        return
    levels = np.array([overall_db(window.views) for window in corpus.windows])
    level_of = {label: float(np.median(levels[labels == label])) for label in states}
    for number, label in enumerate(sorted(states, key=level_of.__getitem__), 1):
        name = f"state {number}, at {level_of[label]:.0f} dBFS".replace("-", "−")
        for clip in (corpus.clips[owner] for owner in set(owners[labels == label])):
            clip.record = replace(clip.record, state=name)


def _split_by_tones(tones: Array) -> Array:
    """Ward's clustering, cut where one more join costs far more than the one before."""
    sample = spread_evenly(len(tones), _MOST_SORTED)
    # A state shows in the machine's recurring tones, and not in the noise between them.
    rows = tones[:, np.argsort(np.quantile(tones[sample], 0.8, axis=0))[-_TONES_COMPARED:]]
    joins = linkage(rows[sample], "ward")
    costs = joins[::-1, 2][:_MOST_STATES]
    leaps = np.flatnonzero(costs[:-1] > _LEAST_LEAP * costs[1:])
    labels = fcluster(joins, leaps[-1] + 2 if len(leaps) else 1, "maxclust")
    centres = np.stack([rows[sample][labels == label].mean(axis=0) for label in set(labels)])
    return np.argmin(np.square(centres).sum(axis=1) - 2 * rows @ centres.T, axis=1)
