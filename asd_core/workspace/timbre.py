"""The timbre of a machine's clips, for the Timbre page. It needs no model."""

import statistics
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from itertools import islice

from asd_core.arrays import Array, Arrays, spread_evenly
from asd_core.audio.sound import Audio
from asd_core.audio.windows import LONGEST_WINDOW_S, Intake, WindowReader
from asd_core.batch.parallel import parallel_map
from asd_core.errors import UnusableAudioError
from asd_core.features.timbre import DEFAULT_RECIPE, timbre_frames
from asd_core.workspace.clips import Clip
from asd_core.workspace.workspace import Workspace

MOST_WINDOWS = 40
MOST_WINDOWS_OF_ANOTHER_MACHINE = 8


@dataclass(frozen=True)
class Measured:
    """One window of a clip."""

    clip: Clip
    frames: Array


def common_intake(clip: Clip, healthy: Sequence[Clip]) -> Intake:
    """The healthy clips' usual length, in the band that `clip` shares, or it would seem dull."""
    clips = healthy or [clip]
    window_s = min(statistics.median_low(each.duration_s for each in clips), LONGEST_WINDOW_S)
    rate = min(statistics.median_low(each.rate for each in clips), clip.rate)
    return Intake(rate, round(window_s, 2))


def measure(
    workspace: Workspace, clips: Sequence[Clip], intake: Intake, most: int = MOST_WINDOWS
) -> list[Measured]:
    """At most `most` windows, spread over the clips. Each clip's are cached on disk."""
    chosen = [clips[index] for index in spread_evenly(len(clips), most)]

    def windows(clip: Clip) -> list[Measured]:
        count = max(1, min(most // len(chosen), int(clip.duration_s / intake.window_s)))

        def compute() -> Arrays:
            reader = WindowReader(workspace.clips.source(clip), intake, exclude=clip.excluded)
            heard = enumerate(islice(reader, count))
            return {f"{n:03}": timbre_frames(window.mono, intake.rate) for n, window in heard}

        key = ["timbre frames", asdict(DEFAULT_RECIPE), asdict(intake), count, clip.excluded]
        try:
            found = workspace.cache.get(clip.content_hash, key, compute)
        except UnusableAudioError:
            return []
        return [Measured(clip, found[name]) for name in sorted(found)]

    return [window for each in parallel_map(windows, chosen) for window in each]


def window_starts(clip: Clip, intake: Intake) -> list[float]:
    """Back to back; the last one ends with the clip."""
    last = max(0.0, clip.duration_s - intake.window_s)
    starts = [n * intake.window_s for n in range(int(last / intake.window_s) + 1)]
    return starts + [last] * (last - starts[-1] > intake.window_s / 10)


def hear(workspace: Workspace, clip: Clip, intake: Intake, start_s: float) -> tuple[Audio, Array]:
    """One window's sound and its frames."""
    reader = WindowReader(workspace.clips.source(clip), intake, exclude=clip.excluded)
    samples = reader.window_at(start_s).mono
    return Audio(samples, intake.rate), timbre_frames(samples, intake.rate)
