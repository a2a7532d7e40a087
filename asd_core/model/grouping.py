"""Decides which healthy windows belong together, so that they never calibrate each other."""

import os
from dataclasses import replace
from typing import TYPE_CHECKING

from asd_core.errors import AsdError
from asd_core.model.corpus import Corpus

if TYPE_CHECKING:
    import pandas as pd

_LEAST_WINDOWS_OF_ONE_RECORDING = 6
_MOST_BLOCKS = 10


def apply_metadata(
    corpus: Corpus, metadata: "pd.DataFrame | str | os.PathLike[str] | None"
) -> None:
    """Groups and operating conditions: from the table if it has them, else from the names."""
    from asd_core.audio.facts import source_facts

    sources = [clip.source for clip in corpus.clips]
    for index, facts in enumerate(source_facts(sources, metadata)):
        clip = corpus.clips[index]
        clip.group = f"named {facts.group}" if facts.group else f"clip {index}"
        clip.time = facts.time
        clip.record = replace(clip.record, domain=facts.domain)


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
