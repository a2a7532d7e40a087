"""The verdict's rules, from a table. The check threshold is 4 and the alarm threshold 8."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from asd_core.audio.quality import AboveBand
from asd_core.verdict.decide import decide
from asd_core.verdict.evidence import (
    AtRest,
    BriefSound,
    Clipping,
    Coverage,
    Fade,
    SetupChange,
    WindowEvidence,
)
from asd_core.verdict.wording import cause_sentences, coverage_sentences

GAIN = SetupChange(gain_db=-6)
SEVERITY = ("normal", "check", "anomalous")


def window(score, *findings, left=float("inf"), at_rest=None):
    return WindowEvidence(0, 10, score, findings, left, at_rest)


def slam(at_s, left=1, level_db=15):
    return window(50, BriefSound(at_s, at_s + 0.3, level_db), left=left)


SOFT = slam(4, level_db=-5), slam(64, level_db=-5)


def decided(windows, is_vouched_for=False, **coverage):
    covered = Coverage(**{"heard_s": 10, "duration_s": 10} | coverage)
    decision = decide(windows, covered, check_above=4, alarm_above=8, is_vouched_for=is_vouched_for)
    return decision, " ".join(cause_sentences(decision) + coverage_sentences(covered, decision))


@pytest.mark.parametrize(
    ("windows", "verdict", "cause", "words"),
    [
        ([window(1)], "normal", "", ""),
        ([window(1), window(5)], "check", "", ""),
        ([window(1), window(9)], "anomalous", "", ""),
        ([window(20, GAIN, left=2)], "check", "set-up", "6 dB quieter, otherwise as usual"),
        ([window(20, GAIN, left=9)], "anomalous", "", ""),
        ([window(20, Fade(), left=2)], "check", "set-up", "fades in or out"),
        ([window(3, GAIN, left=1)], "normal", "", ""),
        ([window(99, Clipping(), left=2)], "check", "clipping", "clipping"),
        ([window(99, Clipping(), left=2), window(9)], "anomalous", "", ""),
        ([slam(4.2)], "check", "event", "One brief sound at 4.2 s"),
        ([slam(4.2, left=9)], "anomalous", "", ""),
        ([slam(4.2), window(9)], "anomalous", "", ""),
        ([slam(4.2), window(1), slam(64)], "anomalous", "", "comes 2 times"),
        ([*SOFT] + [window(1)] * 4, "anomalous", "", "2 times"),
        ([*SOFT] + [window(1)] * 30, "check", "event", "4.0 s"),
        ([slam(9.7), slam(10.0)], "check", "event", "One brief sound"),
        ([slam(4.2), window(5, BriefSound(20, 20.2, 15), left=1)], "check", "event", "at 4.2 s"),
        ([window(99, at_rest=AtRest(30))], "check", "stopped", "not to be running: it is 30 dB"),
        ([window(1, at_rest=AtRest(2, "tones"))], "check", "stopped", "the tones heard"),
        ([window(99, at_rest=AtRest(30)), window(9)], "anomalous", "", ""),
        ([window(99, at_rest=AtRest(30)), slam(14)], "check", "stopped", "running at 0 s"),
    ],
)
def test_windows_give_the_verdict(windows, verdict, cause, words):
    decision, said = decided(windows)
    assert (decision.verdict, decision.cause) == (verdict, cause)
    assert words in said if words else not said


@pytest.mark.parametrize(
    ("coverage", "verdict", "words"),
    [
        ({"duration_s": 300}, "check", "Only 10 s of 300 s"),
        ({"bandwidth_hz": 3500}, "normal", "less bandwidth"),
        ({"bandwidth_hz": 3500, "highs_missing": True}, "check", "the machine has lost it"),
        ({"above_band": AboveBand(0.3, 0.3, 15_000)}, "check", "A tone at 15.0 kHz"),
        ({"above_band": AboveBand(0.1)}, "normal", "10% of the sound is higher"),
        ({"speed_offset": 0.18}, "check", "runs 18% faster than any healthy recording"),
        ({"speed_offset": -0.04, "speed_is_between": True}, "normal", "slower than the nearest"),
    ],
)
def test_what_was_not_judged_is_said_and_hides_no_alarm(coverage, verdict, words):
    decision, said = decided([window(1)], **coverage)
    assert decision.verdict == verdict
    assert words in said
    assert decided([window(9)], **coverage)[0].verdict == "anomalous"


def test_a_recording_that_the_user_vouches_for_is_normal():
    assert decided([window(50)], is_vouched_for=True)[0].verdict == "normal"


any_window = st.builds(
    lambda score, findings, left, rest: window(score, *findings, left=score * left, at_rest=rest),
    st.floats(0, 30),
    st.sampled_from(
        [(), (GAIN,), (Clipping(),), (BriefSound(1, 2, 15),), (BriefSound(30, 31, 15),)]
    ),
    st.floats(0, 1),
    st.sampled_from([None, None, AtRest(20)]),
)


@given(st.lists(any_window, min_size=1, max_size=5), any_window)
def test_one_more_window_never_softens_the_verdict(windows, more):
    before, after = (decided(each)[0].verdict for each in (windows, [*windows, more]))
    assert SEVERITY.index(after) >= SEVERITY.index(before)
