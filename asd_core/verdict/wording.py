"""Sentences, made from a decision's records."""

import math

from asd_core.model.records import Cause
from asd_core.verdict.evidence import (
    AtRest,
    BriefSound,
    Clipping,
    CoarseEncoding,
    Coverage,
    Decision,
    Fade,
    Finding,
    SetupChange,
)
from asd_core.verdict.rules import RULES


def cause_sentences(decision: Decision) -> list[str]:
    """Why it is not taken for a fault, or why a brief sound is."""
    window = decision.window
    if decision.cause is Cause.STOPPED and window.at_rest:
        throughout = set(decision.window_causes) == {Cause.STOPPED}
        return [_at_rest(window.at_rest, "" if throughout else f" at {window.start_s:.0f} s")]
    if decision.cause:
        more = decision.window_causes.count(Cause.EVENT) - 1 if decision.cause is Cause.EVENT else 0
        others = [f"{more} more stretches hold a faint one."] * (more > 1)
        return [*map(finding_sentence, window.findings), *others]
    if decision.verdict == "anomalous" and decision.knocks:
        return [f"A brief, loud sound comes {decision.knocks} times, so it is no chance slam."]
    return []


def finding_sentence(finding: Finding) -> str:
    match finding:
        case SetupChange():
            text = f"{describe_change(finding)}, otherwise as usual: {_question(finding)}?"
            return text[0].upper() + text[1:]
        case Fade():
            return (
                "The recording fades in or out; otherwise as usual: was it edited, or the gain "
                "automatic?"
            )
        case BriefSound():
            return (
                f"One brief sound at {finding.start_s:.1f} s, such as a slam; otherwise as usual. "
                "Make a second recording to see whether it comes again."
            )
        case Clipping():
            return "What the clipping has left sounds as usual."
        case CoarseEncoding():
            return "The file's encoding adds noise of its own. Save it as 16-bit WAV or FLAC."


def describe_change(change: SetupChange) -> str:
    """Such as "3 dB louder, 1.0% slower"."""

    def sized(value: float, size: str, more: str, less: str) -> str:
        return f"{size.format(abs(value))} {more if value > 0 else less}" if value else ""

    parts = (
        sized(change.gain_db, "{:.0f} dB", "louder", "quieter"),
        sized(change.speed, "{:.1%}", "faster", "slower"),
        sized(change.tilt_db, "{:.1f} dB an octave", "brighter", "duller"),
        sized(change.colour_db, "highs and lows {:.0f} dB", "out of balance", ""),
        change.echo_gain
        and f"an echo {-20 * math.log10(change.echo_gain):.0f} dB down after "
        f"{change.echo_s * 1000:.0f} ms",
    )
    return ", ".join(str(part) for part in parts if part)


def coverage_sentences(coverage: Coverage, decision: Decision) -> list[str]:
    """What could not be judged."""
    found, above = [], coverage.above_band
    if coverage.heard_s < RULES.least_heard_share * coverage.duration_s:
        found.append(
            f"Only {coverage.heard_s:.0f} s of {coverage.duration_s:.0f} s could be heard. "
            "Check the microphone and its cable."
        )
    if coverage.bandwidth_hz:
        why = (
            "the sound above is missing. Either the recorder cut it off, or the machine has lost it"
            if coverage.highs_missing
            else "the recording has less bandwidth than the healthy ones"
        )
        found.append(f"Judged only below {coverage.bandwidth_hz / 1000:.1f} kHz: {why}.")
    if above.share > RULES.loud_above_band:
        is_tone = above.tone_share > RULES.loud_above_band
        what = (
            f"A tone at {above.tone_hz / 1000:.1f} kHz"
            if is_tone
            else f"{above.share:.0%} of the sound"
        )
        found.append(
            f"{what} is higher than the model hears, and was not judged. Train on recordings at "
            "this sample rate."
        )
    if abs(coverage.speed_offset) > 2 * RULES.least_speed and decision.verdict != "anomalous":
        than = "the nearest" if coverage.speed_is_between else "any"
        found.append(
            f"The machine runs {abs(coverage.speed_offset):.0%} "
            f"{'faster' if coverage.speed_offset > 0 else 'slower'} than {than} healthy recording. "
            "If that speed is usual, add a recording at it."
        )
    return found


def _question(change: SetupChange) -> str:
    moved = change.tilt_db or change.colour_db or change.echo_gain
    questions = (
        change.gain_db and not moved and "was the gain or the distance changed",
        change.speed and "was the speed changed",
        moved and "was the microphone moved",
    )
    return ", or ".join(str(question) for question in questions if question)


def _at_rest(rest: AtRest, when: str) -> str:
    why = (
        f"the {rest.missing} heard in every healthy recording are missing"
        if rest.missing
        else f"it is {rest.quieter_db:.0f} dB quieter than any healthy recording, and unlike them"
    )
    return f"The machine seems not to be running{when}: {why}. If it should have been, go and look."
