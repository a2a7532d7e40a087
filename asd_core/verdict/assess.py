"""From one recording's windows to its score and verdict."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from asd_core.arrays import runs
from asd_core.audio.quality import Quality
from asd_core.audio.sources import Source
from asd_core.audio.windows import NEARLY_FULL, Stretch, WindowReader
from asd_core.errors import UnusableAudioError
from asd_core.model.model import TrainedModel
from asd_core.model.records import Assessment, Verdict, WindowScore
from asd_core.verdict.judging import Excuse, judge

_LONGEST_BLIP_S = 3
_LEAST_WINDOWS_AROUND_A_BLIP = 4
_MILD_MARGINS = 3
_EIGHT_BIT = "The file has only 8 bits a sample, which adds noise of its own. Save 16 or more."
_MOST_WINDOWS_WITH_LONE_EVENTS = 0.2
"""In more of them than this, it is repeated knocking."""


@dataclass(frozen=True)
class _Heard:
    """What is kept of each window: a day's recording has thousands."""

    start_s: float
    end_s: float
    heard_s: float
    score: float
    excuse: Excuse | None
    at_rest: str
    bandwidth_hz: float | None
    unfiltered_because: str


def assess(model: TrainedModel, source: Source, exclude: Sequence[Stretch] = ()) -> Assessment:
    reader = WindowReader(source, model.intake, exclude=exclude)
    heard = []
    try:
        for window in reader:
            judged = judge(model, window, reader.quality)
            heard.append(
                _Heard(
                    window.start_s,
                    window.start_s + len(window.mono) / model.intake.rate,
                    window.heard_s,
                    judged.score,
                    judged.excuse,
                    judged.at_rest,
                    judged.bandwidth_hz,
                    judged.unfiltered_because,
                )
            )
        heard = _long_enough(model, heard)
    except UnusableAudioError as error:
        return Assessment("unusable", None, model.threshold, str(error), quality=reader.quality)
    return _conclude(model, heard, reader.quality)


def _long_enough(model: TrainedModel, heard: list[_Heard]) -> list[_Heard]:
    full_s, is_too_short = NEARLY_FULL * model.intake.window_s, model.calibration.is_too_short
    enough = [each for each in heard if each.heard_s >= full_s or not is_too_short(each.heard_s)]
    if not enough:
        raise UnusableAudioError(
            f"{max(each.heard_s for each in heard):.1f} s of sound is too short to hold this "
            "machine's cycle or to average out its noise. "
            f"Record {model.intake.window_s:.2g} s, as in the healthy recordings."
        )
    return enough


def _conclude(model: TrainedModel, heard: list[_Heard], quality: Quality) -> Assessment:
    count = min(len(heard), quality.duration_s / model.intake.window_s) if heard[1:] else 1

    def in_file(score: float) -> float:
        return model.calibration.of_many(score, count)

    if count >= _LEAST_WINDOWS_AROUND_A_BLIP and model.intake.window_s <= _LONGEST_BLIP_S:
        heard = _with_blips_excused(model, heard, [in_file(each.score) for each in heard])
    alarms = [each for each in heard if in_file(each.score) > model.threshold]
    events = _event_starts(alarms)
    events_are_lone = len(events) <= max(1, _MOST_WINDOWS_WITH_LONE_EVENTS * count)

    def cause_of(each: _Heard) -> str:
        if each.at_rest:
            return "stopped"
        if each.excuse is None or (each.excuse.cause == "event" and not events_are_lone):
            return ""
        return each.excuse.cause if in_file(each.excuse.score_without) <= model.threshold else ""

    windows = tuple(WindowScore(w.start_s, w.end_s, in_file(w.score), cause_of(w)) for w in heard)
    score = max(window.score for window in windows)
    worst = max(heard, key=lambda each: each.score)
    resting = [each for each in heard if each.at_rest]
    has_fault = not all(map(cause_of, alarms))
    verdict: Verdict = "check" if score > model.check_threshold or resting else "normal"
    cause, findings, event = "", [], None
    if (has_fault or resting) and quality.fidelity == "8-bit" != model.intake.fidelity:
        cause, findings, resting = "set-up", [_EIGHT_BIT], []
    elif has_fault and quality.clipped:
        cause = "clipping"
    elif has_fault:
        verdict = "anomalous"
        score = max(window.score for window in windows if not window.cause)
    elif resting:
        cause = "stopped"
    elif verdict == "check" and worst.excuse and cause_of(worst):
        cause, findings, event = worst.excuse.cause, [worst.excuse.text], worst.excuse.stretch
        if event and len(events) > 1:
            findings.append(f"The recording has {len(events)} such sounds in all.")
    if resting:
        when = "" if len(resting) == len(heard) else f" from {resting[0].start_s:.0f} s"
        findings = [
            f"The machine seems not to be running{when}: {resting[0].at_rest}. "
            "If it should have been, go and look."
        ]
    problem = " ".join([*findings, *quality.problems, *_limits(model, heard, quality)])
    trained_on = quality.fingerprint in model.trained_fingerprints
    return Assessment(
        verdict, score, model.threshold, problem, cause, windows, trained_on, quality, event
    )


def _with_blips_excused(
    model: TrainedModel, heard: list[_Heard], scores: list[float]
) -> list[_Heard]:
    """One short window, mildly off between healthy ones, is a brief event and not yet a fault."""
    mild = model.threshold + _MILD_MARGINS * (model.threshold - model.calibration.centre)
    excused = list(heard)
    for place, end in runs(np.array(scores) > model.threshold):
        each = heard[place]
        is_explained = each.excuse and each.excuse.score_without <= model.threshold
        if end == place + 1 and scores[place] <= mild and not is_explained:
            text = (
                f"The sound differs only from {each.start_s:.0f} to {each.end_s:.0f} s. "
                "Listen to it, and make a second recording to see whether it comes again."
            )
            excuse = Excuse("event", text, model.calibration.centre, (each.start_s, each.end_s))
            excused[place] = replace(each, excuse=excuse)
    return excused


def _event_starts(alarms: list[_Heard]) -> set[float]:
    """Overlapping windows may share an event."""
    return {round(e.excuse.stretch[0], 1) for e in alarms if e.excuse and e.excuse.stretch}


def _limits(model: TrainedModel, heard: list[_Heard], quality: Quality) -> list[str]:
    """Ways in which the recording could not be judged as fully as the model is able to."""
    found = []
    if narrow := [each.bandwidth_hz for each in heard if each.bandwidth_hz]:
        found.append(
            f"Judged only below {min(narrow) / 1000:.1f} kHz: the recording has less bandwidth "
            "than the healthy ones."
        )
    if quality.channel != model.intake.channels[0]:
        found.append(
            f"Channel {model.intake.channels[0] + 1} is dead or missing, so channel "
            f"{quality.channel + 1} was used."
        )
    elif reason := max(each.unfiltered_because for each in heard):
        found.append(f"{reason}, so it was judged on one microphone.")
    longest = max(each.heard_s for each in heard)
    if longest < NEARLY_FULL * model.intake.window_s:
        found.append(
            f"Judged on {longest:.1f} s, against {model.intake.window_s:g} s in the healthy "
            "recordings, so subtle faults may be missed."
        )
    return found
