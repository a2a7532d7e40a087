"""From a detector's evidence to changes, regions and sentences."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from asd_core.detectors.base import BandEvidence, Evidence, FrameEvidence
from asd_core.explain.change import Change, Moment
from asd_core.explain.comparison import Comparison
from asd_core.explain.explanation import Neighbour, Region
from asd_core.explain.finders.impacts import describe_event
from asd_core.explain.finders.kinds import find_changes
from asd_core.explain.finders.timing import timed
from asd_core.explain.regions import MOST_MOMENTS, regions_of
from asd_core.explain.sentences import listed, sentence, when
from asd_core.explain.suspects import suspects, telling_moments
from asd_core.features.timbre_words import WORDS

_LEAST_SHARE_FOR_SUMMARY = 0.4
"""Of the first change's, for the second to be in the summary too."""
_SLIGHT_DB = 1.0
_NOTABLE_DEVIATIONS = 2.0
_MOST_FEATURES_NAMED = 3


@dataclass(frozen=True)
class BranchEvidence:
    evidence: Evidence
    weight: float
    """The branch's part in the fused score."""
    filtered: bool


@dataclass(frozen=True)
class Findings:
    headline: tuple[str, ...] = ()
    further: tuple[str, ...] = ()
    changes: tuple[Change, ...] = ()
    regions: tuple[Region, ...] = ()


def find(
    branches: Sequence[BranchEvidence], comparison: Comparison, nearest: Neighbour
) -> Findings:
    leading = max(branches, key=lambda branch: branch.weight)
    bands: list[tuple[BandEvidence, float]] = [
        (each, branch.weight) for branch in branches for each in branch.evidence.bands
    ]
    changes = find_changes(comparison, suspects(bands))
    if not changes:
        return _without_frequencies(leading.evidence, comparison)
    changes = [_timed(change, leading.evidence.frames, comparison.start_s) for change in changes]
    sentences = tuple(sentence(change, filtered=leading.filtered) for change in changes)
    count = sum(c.share >= _LEAST_SHARE_FOR_SUMMARY * changes[0].share for c in changes[:2])
    headline = sentences[:count]
    if _is_slight(changes[0]):
        count, headline = 1, ("No one change is large.", sentences[0])
    regions = regions_of(changes, comparison, nearest)
    return Findings(headline, sentences[count:], tuple(changes), tuple(regions))


def find_event(
    stretch: tuple[float, float], comparison: Comparison, nearest: Neighbour
) -> Findings:
    """Of a lone event that the verdict has already placed in time."""
    change = timed(comparison, describe_event(comparison, Moment(*stretch)))
    regions = regions_of([change], comparison, nearest)
    return Findings((sentence(change),), (), (change,), tuple(regions))


def _is_slight(change: Change) -> bool:
    return change.kind == "band" and abs(change.gap.usual) < _SLIGHT_DB


def _timed(change: Change, frames: FrameEvidence | None, start_s: float) -> Change:
    """Where no level tells when, a detector that scores each moment can."""
    if change.kind != "pattern" or frames is None:
        return change
    return replace(change, moments=telling_moments(frames, start_s, change.low_hz, change.high_hz))


def _without_frequencies(evidence: Evidence, comparison: Comparison) -> Findings:
    start_s, end_s = comparison.start_s, comparison.start_s + comparison.audio.duration_s
    moments = telling_moments(evidence.frames, start_s) if evidence.frames else ()
    qualities = _qualities(evidence.features)
    label = qualities[0].capitalize() if qualities else "Unusual"
    regions = tuple(
        Region(moment.start_s, min(moment.end_s, end_s), None, None, label, "timbre")
        for moment in moments[:MOST_MOMENTS] or [Moment(start_s, end_s)]
    )
    if qualities:
        text = f"The sound is {listed(qualities)} than is usual for this machine{when(moments)}."
    elif evidence.features:
        text = (
            "No one quality of the sound is far from healthy, but their combination is "
            f"unusual{when(moments)}."
        )
    else:
        text = f"The sound is unusual{when(moments)}, but this detector cannot tell how."
    return Findings((text,), regions=regions)


def _qualities(features: Mapping[str, float]) -> list[str]:
    """Such as "rougher", the farthest from healthy first."""
    notable = [name for name, value in features.items() if abs(value) >= _NOTABLE_DEVIATIONS]
    notable.sort(key=lambda name: -abs(features[name]))
    return [_quality(name, features[name] > 0) for name in notable[:_MOST_FEATURES_NAMED]]


def _quality(name: str, higher: bool) -> str:
    if name in WORDS:
        return WORDS[name].more if higher else WORDS[name].less
    return f"{'higher' if higher else 'lower'} in {name}"
