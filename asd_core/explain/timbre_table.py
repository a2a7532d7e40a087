"""`timbre`: the seven timbral features of each recording."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from asd_core.arrays import Array
from asd_core.audio.sources import Paths, Source, find_sources
from asd_core.audio.windows import WindowReader
from asd_core.batch.parallel import parallel_map
from asd_core.errors import AsdError, UnusableAudioError
from asd_core.features.frame_selection import FrameSelection, seven_values
from asd_core.features.timbre import FEATURES, PREDOMINANT, as_hz, timbre_frames, whole_timbre
from asd_core.progress import Progress, silent

FRAME_COLUMNS = tuple(f"{name}_{kind}" for kind in ("frames", "tfs") for name in FEATURES)


@dataclass(frozen=True)
class _Recording:
    name: str
    problem: str
    heard_s: tuple[float, ...] = ()
    whole: tuple[Array, ...] = ()
    frames: tuple[Array, ...] = ()
    """Like the two before, one for each window."""


def timbre(
    paths: Paths,
    *,
    tfs: bool | FrameSelection = False,
    healthy: Paths | None = None,
    progress: Progress | None = None,
) -> pd.DataFrame:
    """A row a file, in the order given: file, the seven features, and problem.

    With `tfs` or `healthy`, each feature's mean over all frames (`depth_frames`) and its value
    with frame selection (`depth_tfs`) follow. The selection is learned from the `healthy`
    recordings, or else from those given.

    The predominant frequency is in Hz. A file that cannot be measured has no values, and its
    problem names the cause.
    """
    by_frame = bool(tfs) or healthy is not None
    recordings = _measure_all(paths, by_frame, progress or silent)
    rows = [[each.name, *_mean(each, each.whole), each.problem] for each in recordings]
    table = pd.DataFrame(rows, columns=["file", *FEATURES, "problem"])
    if by_frame:
        selection = tfs if isinstance(tfs, FrameSelection) else _learn(healthy, recordings)
        values = [_frame_values(each, selection) for each in recordings]
        table = table.join(pd.DataFrame(values, columns=FRAME_COLUMNS))
    return table.astype(dict.fromkeys(FEATURES, float))


def readable(values: Array) -> Array:
    """(..., 7), with the predominant frequency in Hz."""
    values = np.array(values, float)
    values[..., PREDOMINANT] = as_hz(values[..., PREDOMINANT])
    return values


def _measure_all(paths: Paths, by_frame: bool, progress: Progress) -> list[_Recording]:
    sources, recordings = find_sources(paths), []
    for recording in parallel_map(lambda source: _measure(source, by_frame), sources):
        recordings.append(recording)
        progress(len(recordings) / len(sources), "Measuring timbre")
    return recordings


def _measure(source: Source, by_frame: bool) -> _Recording:
    reader, heard_s, whole, frames = WindowReader(source), [], [], []
    try:
        for window in reader:
            heard_s.append(window.heard_s)
            whole.append(whole_timbre(window.mono, reader.quality.rate))
            if by_frame:
                frames.append(timbre_frames(window.mono, reader.quality.rate))
    except UnusableAudioError as error:
        return _Recording(source.name, str(error))
    problem = " ".join(reader.quality.problems)
    return _Recording(source.name, problem, tuple(heard_s), tuple(whole), tuple(frames))


def _learn(healthy: Paths | None, recordings: list[_Recording]) -> FrameSelection:
    if healthy is not None:
        recordings = _measure_all(healthy, True, silent)
        if not any(each.frames for each in recordings):
            raise AsdError(f"No healthy recording could be measured. {recordings[0].problem}")
    return FrameSelection.learn([frames for each in recordings for frames in each.frames])


def _frame_values(recording: _Recording, selection: FrameSelection) -> Array:
    pairs = [seven_values(frames, selection) for frames in recording.frames]
    return np.concatenate([_mean(recording, (pair[kind] for pair in pairs)) for kind in (0, 1)])


def _mean(recording: _Recording, windows: Iterable[Array]) -> Array:
    """A long recording's values are the means of its ten-second windows'."""
    if not recording.heard_s:
        return np.full(len(FEATURES), np.nan)
    return readable(np.average(list(windows), axis=0, weights=recording.heard_s))
