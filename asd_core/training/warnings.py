"""What the user should know about a set of healthy recordings before trusting its model."""

from collections import Counter

from asd_core.features.views import find_cliff, view_frequencies
from asd_core.training.corpus import Corpus, HealthyClip


def training_warnings(corpus: Corpus) -> list[str]:
    used = [clip for clip in corpus.clips if not clip.record.left_out]
    found = [
        _different_recorders(corpus, used),
        _damaged(used),
    ]
    found += [
        f"{clip.record.name}: {clip.at_rest_s:.0f} s were left out, in which the machine seems "
        "to be stopped."
        for clip in used
        if clip.at_rest_s
    ][:3]
    return [warning for warning in found if warning]


def _different_recorders(corpus: Corpus, clips: list[HealthyClip]) -> str:
    kinds = Counter(
        f"{q.rate:,} Hz, {'mono' if q.channels == 1 else f'{q.channels} channels'}"
        for q in (clip.quality for clip in clips)
    )
    if len(kinds) > 1:
        how = "; ".join(f"{count} at {kind}" for kind, count in kinds.most_common(4))
    else:
        hz = view_frequencies(corpus.intake.rate, corpus.recipe)["fine"]
        windows = corpus.windows[:: 1 + len(corpus.windows) // 100]
        tops = [find_cliff(window.views["fine"], hz) or hz[-1] for window in windows]
        if min(tops) > 0.85 * max(tops):
            return ""
        how = f"some hold sound only up to {min(tops) / 1000:.1f} kHz"
    return (
        f"The healthy recordings seem to come from different recorders or settings ({how}), "
        "which hides subtle faults. Use one recorder for a machine."
    )


def _damaged(clips: list[HealthyClip]) -> str:
    damaged = [clip for clip in clips if clip.quality.problems]
    if not damaged:
        return ""
    more = f" {len(damaged) - 1} more have such problems." if damaged[1:] else ""
    return f"{damaged[0].record.name}: {' '.join(damaged[0].quality.problems)}{more}"
