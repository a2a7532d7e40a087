"""Joins two detectors, each fitted and calibrated alone, as the branches of one model."""

from dataclasses import dataclass, replace

import numpy as np

from asd_core.arrays import Array
from asd_core.detectors.companion import Companion
from asd_core.model.branch import Branch, fuse
from asd_core.model.calibration import HeldOut

_MATCHED_RATES = (0.5, 0.01)


@dataclass(frozen=True)
class Fitted:
    branches: tuple[Branch, ...]
    held_out: HeldOut
    scores_by_window: dict[int, Array]
    """Held-out scores, in the order of `held_out.scores`."""


def join(first: Fitted, second: Fitted) -> Fitted:
    """Each has one branch. The second's scores move onto the scale of the first's, so that equal
    scores are equally rare in healthy sound and either can raise the alarm."""
    own, other = first.held_out, second.held_out
    ours, theirs = (list(map(h.calibration().threshold, _MATCHED_RATES)) for h in (own, other))
    gain = (ours[1] - ours[0]) / (theirs[1] - theirs[0])
    offset = ours[0] - gain * theirs[0]
    (branch,) = second.branches
    assert isinstance(branch.detector, Companion)
    branch.detector.rescale(gain, offset)

    moved = {window: gain * score + offset for window, score in second.scores_by_window.items()}
    rows = zip(first.scores_by_window, own.scores, strict=True)
    held_out = replace(
        own,
        scores=np.array([np.append(row, moved[window]) for window, row in rows if window in moved]),
        groups=min(own.groups, other.groups),
        crop_scores=np.dstack([own.crop_scores, gain * _crops_like(own, other) + offset]),
        planted_scores=fuse(np.c_[own.planted_scores, gain * other.planted_scores + offset]),
    )
    by_window = {w: np.append(first.scores_by_window[w], score) for w, score in moved.items()}
    return Fitted((*first.branches, branch), held_out, by_window)


def _crops_like(own: HeldOut, other: HeldOut) -> Array:
    """(lengths, windows) as `own` has them, from the few windows and lengths that `other` tried."""
    tried = other.crop_scores[..., 0].T
    filled = np.array([np.interp(np.log(own.crop_s), np.log(other.crop_s), row) for row in tried])
    return filled[np.arange(own.crop_scores.shape[1]) % len(filled)].T
