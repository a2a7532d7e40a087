"""Finds the operating states among healthy recordings, a stopped machine among them."""

from collections import Counter
from dataclasses import replace

import numpy as np

from asd_core.model.profile import overall_db
from asd_core.model.records import STOPPED_STATE
from asd_core.training.corpus import Corpus
from asd_core.training.likeness import clusters, nearest_others

LEAST_CLIPS_OF_A_STATE = 3
_UNDER_MOST_DB = 15
_UNDER_THE_LOUD_DB = 25
_LEAST_APART_DB = 2.5
_APART_IN_USUAL_GAPS = 3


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
    steady = np.stack([window.views["steady"] for window in corpus.windows])
    usual_gap = float(np.median(nearest_others(steady, owners)[1]))
    labels = clusters(steady, owners, max(_LEAST_APART_DB, _APART_IN_USUAL_GAPS * usual_gap))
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
