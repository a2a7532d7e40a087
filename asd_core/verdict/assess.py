"""Reads one recording, gathers the evidence of its windows, and gives the verdict in words."""

import math
import statistics
from collections.abc import Sequence
from dataclasses import dataclass, replace

from asd_core.audio.quality import AboveBand, Quality
from asd_core.audio.sources import Source
from asd_core.audio.windows import NEARLY_FULL, Stretch, Window, WindowReader
from asd_core.batch.parallel import one_blas_thread
from asd_core.errors import UnusableAudioError
from asd_core.features.departure import Departure
from asd_core.features.speed import SpeedMatch
from asd_core.model.faults import KnownFault, recognise
from asd_core.model.model import TrainedModel
from asd_core.model.records import Assessment, WindowScore
from asd_core.model.trust import STILL_LEARNING
from asd_core.verdict.bandwidth import SharedBand
from asd_core.verdict.causes.at_rest import at_rest
from asd_core.verdict.causes.search import find_causes
from asd_core.verdict.decide import decide
from asd_core.verdict.evidence import BriefSound, Coverage, WindowEvidence
from asd_core.verdict.measure import measure
from asd_core.verdict.wording import cause_sentences, coverage_sentences


@dataclass(frozen=True)
class _Heard:
    """What is kept of each window: a day's recording has thousands."""

    evidence: WindowEvidence
    heard_s: float
    band: SharedBand
    above_band: AboveBand
    speed: SpeedMatch
    rpm: float | None
    unfiltered_because: str
    departure: Departure
    known_fault: KnownFault | None


def assess(
    model: TrainedModel, source: Source, exclude: Sequence[Stretch] = (), rpm: float | None = None
) -> Assessment:
    reader = WindowReader(source, model.intake, exclude=exclude)
    try:
        with one_blas_thread():
            heard = [_hear(model, replace(w, rpm=rpm or w.rpm), reader.quality) for w in reader]
        heard = _long_enough(model, heard)
    except UnusableAudioError as error:
        return Assessment("unusable", None, model.threshold, str(error), quality=reader.quality)
    quality = reader.quality
    allowance = model.calibration.allowance_for(
        min(len(heard), quality.duration_s / model.intake.window_s)
    )
    windows = [
        replace(w, score=w.score - allowance, score_without=w.score_without - allowance)
        for w in (each.evidence for each in heard)
    ]
    coverage = _coverage(model, heard, quality.duration_s - reader.excluded_s)
    decision = decide(
        windows,
        coverage,
        check_above=model.check_threshold,
        alarm_above=model.threshold,
        is_vouched_for=quality.fingerprint in model.vouched_fingerprints,
    )
    behind = heard[windows.index(decision.window)]
    known = behind.known_fault if decision.verdict == "anomalous" else None
    sentences = [
        *([f"It sounds like {known.name}, as heard in {known.file}."] if known else []),
        *cause_sentences(decision),
        *coverage_sentences(coverage, decision),
        *quality.problems,
        *_remarks(model, heard, quality),
        *[STILL_LEARNING] * (decision.verdict == "normal" and model.still_learning),
    ]
    sounds = (f for f in decision.window.findings if decision.cause and isinstance(f, BriefSound))
    return Assessment(
        decision.verdict,
        max(window.score for window in windows),
        model.threshold,
        " ".join(sentences),
        decision.cause,
        tuple(
            WindowScore(window.start_s, window.end_s, window.score, cause)
            for window, cause in zip(windows, decision.window_causes, strict=True)
        ),
        quality.fingerprint in model.trained_fingerprints,
        quality,
        next(((sound.start_s, sound.end_s) for sound in sounds), None),
        *_speed_and_rpm(model, heard),
        behind.departure,
        known,
    )


def _hear(model: TrainedModel, window: Window, quality: Quality) -> _Heard:
    measured = measure(model, window, quality)
    causes = find_causes(model, measured, quality)
    speed = model.profile.speed(measured.views, window.rpm)
    departure = model.gauge.measure(measured.views, speed, measured.band.top_hz)
    met_before = recognise(model.faults, departure)
    evidence = WindowEvidence(
        window.start_s,
        window.start_s + len(window.mono) / model.intake.rate,
        measured.score,
        causes.findings,
        causes.score_without,
        at_rest(model, measured),
        bool(met_before and met_before.is_plain),
    )
    return _Heard(
        evidence,
        window.heard_s,
        measured.band,
        window.above_band,
        speed,
        window.rpm,
        measured.unfiltered_because,
        departure,
        met_before.fault if met_before else None,
    )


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


def _coverage(model: TrainedModel, heard: list[_Heard], duration_s: float) -> Coverage:
    band = min((each.band for each in heard), key=lambda each: each.top_hz)
    speed = sorted((each.speed for each in heard), key=lambda each: each.offset)[len(heard) // 2]
    known = model.profile.speeds.speeds
    return Coverage(
        sum(each.heard_s for each in heard),
        duration_s,
        band.top_hz if band.is_narrow else None,
        band.highs_missing,
        max((each.above_band for each in heard), key=lambda each: (each.tone_share, each.share)),
        math.expm1(speed.offset),
        bool(known.min() < speed.speed < known.max()),
    )


def _speed_and_rpm(model: TrainedModel, heard: list[_Heard]) -> tuple[float | None, float | None]:
    speeds = [math.exp(each.speed.speed) for each in heard if each.speed.is_clear]
    usual_rpm = float(model.profile.speeds.usual_rpm)
    rpms = [each.rpm for each in heard if each.rpm] or [
        speed * usual_rpm for speed in speeds if math.isfinite(usual_rpm)
    ]
    return statistics.median(speeds) if speeds else None, statistics.median(rpms) if rpms else None


def _remarks(model: TrainedModel, heard: list[_Heard], quality: Quality) -> list[str]:
    """Ways in which the recording was not heard as the healthy ones were."""
    found, intake = [], model.intake
    if quality.channel != intake.channels[0]:
        found.append(
            f"Channel {intake.channels[0] + 1} is dead or missing, so channel "
            f"{quality.channel + 1} was used."
        )
    elif reason := max(each.unfiltered_because for each in heard):
        found.append(f"{reason}, so it was judged on one microphone.")
    longest = max(each.heard_s for each in heard)
    if longest < NEARLY_FULL * intake.window_s:
        found.append(
            f"Judged on {longest:.1f} s, against {intake.window_s:g} s in the healthy "
            "recordings, so subtle faults may be missed."
        )
    return found
