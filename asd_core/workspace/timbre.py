"""The timbre of a machine's clips, for the Timbre page. It needs no model."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from itertools import islice

from asd_core.arrays import Array, Arrays, spread_evenly
from asd_core.audio.sound import Audio
from asd_core.audio.windows import Intake, WindowReader
from asd_core.batch.parallel import parallel_map
from asd_core.errors import UnusableAudioError
from asd_core.features.frame_selection import DEFAULT_K, DEFAULT_P, FrameSelection
from asd_core.features.timbre import DEFAULT_RECIPE, timbre_frames
from asd_core.workspace.clips import Clip
from asd_core.workspace.focus import usual_clips, usual_intake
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
    usual = usual_intake(healthy or [clip])
    return replace(usual, rate=min(usual.rate, clip.rate))


def frame_selection(
    workspace: Workspace, baseline_id: int | None, *, k: int = DEFAULT_K, p: float = DEFAULT_P
) -> FrameSelection:
    """A baseline has one, whichever page or clip asks."""
    clips = usual_clips(workspace, baseline_id)
    measured = measure(workspace, clips, usual_intake(clips)) if clips else []
    return FrameSelection.learn([each.frames for each in measured], k=k, p=p)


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


def hear(workspace: Workspace, clip: Clip, intake: Intake, start_s: float) -> tuple[Audio, Array]:
    """One window's sound and its frames."""
    reader = WindowReader(workspace.clips.source(clip), intake, exclude=clip.excluded)
    samples = reader.window_at(start_s).mono
    return Audio(samples, intake.rate), timbre_frames(samples, intake.rate)
