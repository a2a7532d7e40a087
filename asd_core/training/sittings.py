"""Decides which healthy windows belong together, so that they never calibrate each other."""

from asd_core.errors import AsdError
from asd_core.training.corpus import Corpus

_LEAST_WINDOWS_OF_ONE_RECORDING = 6
_MOST_BLOCKS = 10
_NOT_HEALTHY = {"faulty": "faulty", "noise": "background noise alone"}


def apply_facts(corpus: Corpus) -> None:
    """Gives clips the groups that they came with, and sets aside those not said to be healthy."""
    is_mixed = any(clip.facts.label not in _NOT_HEALTHY for clip in corpus.clips)
    for index, clip in enumerate(corpus.clips):
        facts = clip.facts
        clip.group = f"named {facts.group}" if facts.group else f"clip {index}"
        if is_mixed and facts.label in _NOT_HEALTHY and not (clip.kept or clip.record.left_out):
            clip.leave_out(
                f"Its name, folder or row says that it is {_NOT_HEALTHY[facts.label]}, so it was "
                "set aside. Put it back if it is healthy.",
                set_aside=True,
            )
    corpus.drop_left_out()


def assign_groups(corpus: Corpus, least: int) -> bool:
    """Gives each window its group. True if whole recordings were too few, and had to be split."""
    windows = corpus.windows
    for window in windows:
        window.group = corpus.clips[window.clip].group
    if len({window.group for window in windows}) >= least:
        return False
    clips = len({window.clip for window in windows})
    if clips < least and len(windows) < max(least, _LEAST_WINDOWS_OF_ONE_RECORDING):
        raise AsdError(_too_few(corpus, clips, least))
    blocks = min(len(windows), max(least, _MOST_BLOCKS))
    for place, window in enumerate(windows):
        window.group = f"part {window.clip if clips >= least else place * blocks // len(windows)}"
    return True


def _too_few(corpus: Corpus, usable: int, least: int) -> str:
    left_out = [clip.record for clip in corpus.clips if clip.record.left_out]
    causes = "".join(f"\n{record.name}: {record.left_out}" for record in left_out[:5])
    return (
        f"Training needs at least {least} healthy recordings, or one of a minute or more; "
        f"{usable} could be used. Add more: 20 or so, from several days, is a good start.{causes}"
    )
