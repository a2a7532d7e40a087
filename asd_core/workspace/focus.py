"""What every page that looks at one clip shows: which stretch, and against which healthy clips."""

import statistics
from collections.abc import Sequence
from dataclasses import asdict, dataclass

import numpy as np

from asd_core.arrays import Arrays
from asd_core.audio.windows import LONGEST_WINDOW_S, Intake, Stretch, WindowReader
from asd_core.model.records import Assessment
from asd_core.workspace.clips import Clip
from asd_core.workspace.workspace import Workspace


@dataclass(frozen=True)
class Focus:
    clip: Clip
    windows: tuple[Stretch, ...]
    """Those that hold sound."""
    window: Stretch
    channel: int
    """The one that is judged, counted from 0."""

    @property
    def middle_s(self) -> float:
        return middle_s(self.window)

    def start_s(self, length_s: float) -> float:
        """Of a stretch of any length around the window, within the clip."""
        start_s = self.window[0] + (self.window[1] - self.window[0] - length_s) / 2
        return round(max(0.0, min(start_s, self.clip.duration_s - length_s)), 6)


def middle_s(window: Stretch) -> float:
    """The moment that stands for a window. Its start is as much the end of the one before."""
    return round((window[0] + window[1]) / 2, 2)


def focus_on(
    workspace: Workspace, clip: Clip, assessment: Assessment | None, at_s: float | None = None
) -> Focus:
    """The window nearest `at_s`; else the one behind the verdict; else the first with sound."""
    if assessment and assessment.windows:
        windows = tuple((each.start_s, each.end_s) for each in assessment.windows)
        window = assessment.worst_window.start_s, assessment.worst_window.end_s
        channel = assessment.quality.channel
    else:
        windows, channel = _audible(workspace, clip)
        window = windows[0]
    if at_s is not None:
        window = min(windows, key=lambda each: abs(middle_s(each) - at_s))
    return Focus(clip, windows, window, channel)


def baseline_clips(workspace: Workspace, baseline_id: int | None) -> list[Clip]:
    """The usable ones, but for machine-only and noise-only recordings."""
    return workspace.clips.where("baseline_id = ? AND usable AND judged", baseline_id)


def healthy_clips(workspace: Workspace, baseline_id: int | None) -> list[Clip]:
    """A test split's count too: they are kept from training, not from being compared with."""
    return workspace.clips.where("baseline_id = ? AND usable AND label = 'healthy'", baseline_id)


def usual_clips(workspace: Workspace, baseline_id: int | None) -> list[Clip]:
    """Those that show what the machine is like: the healthy ones, or all while none is labelled."""
    return healthy_clips(workspace, baseline_id) or baseline_clips(workspace, baseline_id)


def usual_intake(clips: Sequence[Clip]) -> Intake:
    window_s = min(statistics.median_low(each.duration_s for each in clips), LONGEST_WINDOW_S)
    return Intake(statistics.median_low(each.rate for each in clips), round(window_s, 2))


def _audible(workspace: Workspace, clip: Clip) -> tuple[tuple[Stretch, ...], int]:
    usual = usual_intake(usual_clips(workspace, clip.baseline_id) or [clip])
    intake = Intake(clip.rate, usual.window_s)

    def read() -> Arrays:
        reader = WindowReader(workspace.clips.source(clip), intake, exclude=clip.excluded)
        windows = [(each.start_s, each.start_s + len(each.mono) / clip.rate) for each in reader]
        return {"windows": np.array(windows), "channel": np.array([reader.quality.channel])}

    found = workspace.cache.get(clip.content_hash, ["audible", asdict(intake), clip.excluded], read)
    return tuple(map(tuple, found["windows"].tolist())), int(found["channel"][0])
