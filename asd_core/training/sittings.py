"""Finds which healthy recordings were made together, so that they never calibrate each other."""

from dataclasses import dataclass
from datetime import datetime, timedelta

import numpy as np

from asd_core.arrays import Array
from asd_core.errors import AsdError
from asd_core.model.records import Heard
from asd_core.training.corpus import Corpus
from asd_core.training.likeness import clusters

_LONGEST_SITTING = timedelta(minutes=30)
_ALIKE_DB = 0.75
_NOISE_DB_IN_A_SECOND = 0.9
"""Cuts of one sitting differ by these two together, in the steady view. Other days differ more."""
_MOST_IN_ONE_GROUP = 0.7
"""Held out, a larger group would be compared with too little."""
_LEAST_WINDOWS_OF_ONE_RECORDING = 6
_MOST_BLOCKS = 10


@dataclass(frozen=True)
class Sittings:
    heard: Heard
    worth: float
    """As so many separate occasions of equal size. Sittings within one day count for a little."""


def find_sittings(corpus: Corpus, least: int) -> Sittings:
    """Gives each window its group: the widest, of day, sitting and recording, that is enough."""
    windows = corpus.windows
    owners = np.array([window.clip for window in windows])
    clips = len(set(owners))
    if clips < least and len(windows) < max(least, _LEAST_WINDOWS_OF_ONE_RECORDING):
        raise AsdError(_too_few(corpus, clips, least))
    sittings = _sittings(corpus, owners)
    days = _days([corpus.clips[owner].facts.time for owner in owners], sittings)
    blocks = np.arange(len(windows)) * min(len(windows), max(least, _MOST_BLOCKS)) // len(windows)
    levels = [*([] if days is None else [days]), sittings, owners]

    def widest(count: int) -> Array:
        sizes = (np.unique(level, return_counts=True)[1] for level in levels)
        fits = [len(n) >= count and n.max() <= _MOST_IN_ONE_GROUP * n.sum() for n in sizes]
        return levels[fits.index(True)] if any(fits) else blocks

    for window, group, sitting in zip(windows, widest(least), widest(2), strict=True):
        window.group, window.sitting = str(group), str(sitting)
    occasions = _as_equal_groups(levels[0])
    heard = Heard(len(set(sittings)), 0 if days is None else len(set(days)))
    return Sittings(heard, float(np.sqrt(occasions * _as_equal_groups(sittings))))


def _sittings(corpus: Corpus, owners: Array) -> Array:
    """A label for each window: by the group that it came with, else its time, else its sound."""
    facts = {owner: corpus.clips[owner].facts for owner in owners.tolist()}
    first_of: dict[object, int] = {}
    label = {o: first_of.setdefault(each.group, o) for o, each in facts.items() if each.group}
    dated = sorted((each.time, o) for o, each in facts.items() if each.time and o not in label)
    start = datetime.min
    for time, owner in dated:
        start = time if time - start >= _LONGEST_SITTING else start
        label[owner] = first_of.setdefault(start, owner)
    labels = np.array([label.get(owner, -1) for owner in facts])[np.searchsorted([*facts], owners)]
    if (untold := np.flatnonzero(labels < 0)).size:
        steady = np.stack([corpus.windows[index].views["steady"] for index in untold])
        within = np.hypot(_ALIKE_DB, _NOISE_DB_IN_A_SECOND / np.sqrt(corpus.intake.window_s))
        labels[untold] = clusters(steady - steady.mean(axis=1)[:, None], owners[untold], within)
    return labels


def _days(times: list[datetime | None], sittings: Array) -> Array | None:
    """The day on which each window's sitting began, if most are dated."""
    began: dict[int, int] = {}
    for time, sitting in sorted((t, s) for t, s in zip(times, sittings, strict=True) if t):
        began.setdefault(sitting, time.toordinal())
    days = np.array([began.get(sitting, 0) for sitting in sittings])
    return days if np.mean(days > 0) > _MOST_IN_ONE_GROUP else None


def _as_equal_groups(labels: Array) -> float:
    """Forty clips of one day and one of the next are hardly two days."""
    sizes = np.unique(labels, return_counts=True)[1]
    return float(sizes.sum() ** 2 / np.square(sizes).sum())


def _too_few(corpus: Corpus, usable: int, least: int) -> str:
    left_out = [clip.record for clip in corpus.clips if clip.record.left_out]
    causes = "".join(f"\n{record.name}: {record.left_out}" for record in left_out[:5])
    return (
        f"Training needs at least {least} healthy recordings, or one of a minute or more; "
        f"{usable} could be used. Add more: 20 or so, from several days, is a good start.{causes}"
    )
