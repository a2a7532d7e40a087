"""The verdict, as a pure function of plain records. When in doubt, it is the machine."""

from collections.abc import Sequence
from itertools import pairwise

from asd_core.model.records import Cause, Verdict
from asd_core.verdict.evidence import BriefSound, Coverage, Decision, WindowEvidence
from asd_core.verdict.rules import RULES, Rules


def decide(
    windows: Sequence[WindowEvidence],
    coverage: Coverage,
    *,
    check_above: float,
    alarm_above: float,
    is_vouched_for: bool = False,
    rules: Rules = RULES,
) -> Decision:
    """`is_vouched_for`: the user has told training that this very recording is healthy."""
    knocks = _knocks_that_come_again(windows, alarm_above, rules)

    def alarms(window: WindowEvidence) -> bool:
        return window.score > (check_above if window.is_known_fault else alarm_above)

    def cause_of(window: WindowEvidence) -> Cause:
        found = [finding.cause for finding in window.findings if not window.is_known_fault]
        comes_again = knocks and Cause.EVENT in found
        is_explained = found and window.score_without <= alarm_above and not comes_again
        return Cause.STOPPED if window.at_rest else found[0] if is_explained else Cause.NONE

    causes = tuple(map(cause_of, windows))
    judged = list(zip(windows, causes, strict=True))
    faults = [(w, cause) for w, cause in judged if alarms(w) and not cause]
    stopped = [(w, cause) for w, cause in judged if cause is Cause.STOPPED]
    window, cause = max(faults or stopped or judged, key=lambda pair: pair[0].score)
    verdict: Verdict
    if is_vouched_for and not stopped:
        verdict, cause = "normal", Cause.NONE
    elif faults:
        verdict = "anomalous"
    elif stopped or window.score > check_above:
        verdict = "check"
    else:
        verdict, cause = "check" if leaves_doubt(coverage, rules) else "normal", Cause.NONE
    return Decision(verdict, cause, causes, window, knocks)


def leaves_doubt(coverage: Coverage, rules: Rules = RULES) -> bool:
    """Whether a fault could lie in what was not judged."""
    return (
        coverage.heard_s < rules.least_heard_share * coverage.duration_s
        or coverage.highs_missing
        or coverage.above_band.tone_share > rules.loud_above_band
        or coverage.above_band.share > 1 - rules.least_heard_share
        or abs(coverage.speed_offset) > rules.far_speed
    )


def _knocks_that_come_again(
    windows: Sequence[WindowEvidence], alarm_above: float, rules: Rules
) -> int:
    """Two hard ones are a fault, and so are many soft ones. Otherwise this is 0."""
    loud = (each for window in windows if window.score > alarm_above for each in window.findings)
    heard = [each for each in loud if isinstance(each, BriefSound)]
    # Two windows may share one.
    sounds = heard[:1] + [b for a, b in pairwise(heard) if b.start_s > a.end_s + rules.moment_s]
    hard = sum(sound.level_db > rules.hard_knock_db for sound in sounds)
    return len(sounds) * (hard > 1 or len(sounds) > max(1, rules.most_soft_knocks * len(windows)))
