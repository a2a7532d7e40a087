"""Explains a recording's verdict from the model's own score and its healthy profile."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from weakref import WeakKeyDictionary

import numpy as np

from asd_core.arrays import Array
from asd_core.audio.sources import Source
from asd_core.audio.windows import Stretch
from asd_core.batch.parallel import one_blas_thread
from asd_core.errors import AsdError
from asd_core.explain.causes.diagnosis import diagnose
from asd_core.explain.comparison import Comparison
from asd_core.explain.explanation import Explanation, Neighbour, Standing
from asd_core.explain.findings import BranchEvidence, Findings, find, find_event
from asd_core.explain.sentences import seconds
from asd_core.features.timbre import timbre_frames
from asd_core.features.timbre_words import timbre_words
from asd_core.features.views import LEVEL_VIEWS
from asd_core.model.model import TrainedModel
from asd_core.model.records import Assessment, Cause, WindowScore
from asd_core.model.trust import trust_statement
from asd_core.verdict.assess import assess
from asd_core.verdict.causes.search import find_causes
from asd_core.verdict.evidence import BriefSound, Finding, SetupChange
from asd_core.verdict.measure import Measurement, measure
from asd_core.verdict.wording import describe_change, finding_sentence

_TIMBRE_NEIGHBOURS = 5
_MOST_TIMBRE_WORDS = 3
_NEARLY_ALL = 0.99
_CLEARER_FILTERED = (
    "It stands out far more with the background filtered out, which is where the score comes "
    "from. The levels given here are of the unfiltered sound."
)
_healthy_timbre: WeakKeyDictionary[TrainedModel, dict[int, Array]] = WeakKeyDictionary()


def explain_recording(
    model: TrainedModel,
    source: Source,
    at_s: float | None = None,
    exclude: Sequence[Stretch] = (),
    *,
    rpm: float | None = None,
    assessment: Assessment | None = None,
) -> Explanation:
    """With the `assessment` of the same recording and `exclude`, only one window is read."""
    assessment = assessment or assess(model, source, exclude, rpm)
    if assessment.score is None:
        return Explanation(source.name, model.recipe.detector, "unusable", (assessment.problem,))
    scored = _window_at(assessment, at_s)
    window = model.window(source, scored.start_s, exclude)
    window = replace(window, rpm=rpm or window.rpm)
    with one_blas_thread():
        heard = measure(model, window, assessment.quality)
        others = find_causes(model, heard, assessment.quality)
    bandwidth_hz = heard.band.top_hz if heard.band.is_narrow else None
    excuses = others.findings if scored.cause not in (Cause.NONE, Cause.STOPPED) else ()
    comparison = Comparison(model.profile, window.mono, window.start_s, bandwidth_hz)
    undone = diagnosis = None
    is_raised = scored.score > model.check_threshold and assessment.verdict != "normal"
    if is_raised and {scored.cause, assessment.cause} <= {Cause.NONE, Cause.SET_UP}:
        diagnosis = diagnose(model, source, comparison, assessment, exclude)
    if not scored.cause and [type(each) for each in others.findings] == [SetupChange]:
        # Under a fault, a changed set-up stays undone, so that what is described is the fault.
        # Turning a loud fault down lowers its score too, but takes the rest away from healthy.
        again = Comparison(model.profile, others.left.window.mono, window.start_s, bandwidth_hz)
        if again.typical_difference < comparison.typical_difference / 2:
            undone, heard, comparison = others.findings[0], others.left, again
    nearest = _neighbour(model, int(comparison.others[0]))
    branches = _evidence(heard)
    if sound := next((each for each in excuses if isinstance(each, BriefSound)), None):
        findings = find_event((sound.start_s, sound.end_s), comparison, nearest)
    elif excuses or not is_raised:
        findings = Findings()
    else:
        findings = find(branches, comparison, nearest)
    findings = _led_by_cause(findings, assessment, scored, excuses)
    notes = _notes(model, assessment)
    if isinstance(undone, SetupChange) and findings.regions:
        change = describe_change(undone)
        notes += (f"The set-up also seems changed ({change}). That is undone in all shown here.",)
    leading = max(branches, key=lambda branch: branch.weight)
    if findings.changes and leading.filtered and branches[1:] and leading.weight > _NEARLY_ALL:
        notes += (_CLEARER_FILTERED,)
    evidence = leading.evidence
    return Explanation(
        source.name,
        model.recipe.detector,
        assessment.verdict,
        findings.headline,
        cause=assessment.cause,
        confidence=_confidence(model, assessment),
        notes=notes,
        regions=findings.regions,
        changes=findings.changes,
        further=findings.further,
        compare_timbre=None if bandwidth_hz else partial(_timbre, model, comparison),
        diagnosis=diagnosis,
        features=evidence.features,
        standing=Standing(
            assessment.score,
            model.threshold,
            model.check_threshold,
            model.calibration.scores,
            assessment.timeline,
        ),
        nearest=nearest,
        sounds_like=assessment.sounds_like,
        known_fault=_known_fault(model, assessment),
        start_s=window.start_s,
        sound=comparison.audio,
        excluded=tuple(exclude),
        spectra={view: comparison.healthy_range(view) for view in LEVEL_VIEWS},
        frames=evidence.frames,
        level=comparison.above_median.mean(axis=0),
    )


def model_facts(model: TrainedModel) -> list[str]:
    """What a report says of the model behind it."""
    return [
        f"Judged by {model.recipe.detector}, trained on {model.healthy_count} healthy recordings.",
        trust_statement(model),
    ]


def _known_fault(model: TrainedModel, assessment: Assessment) -> Neighbour | None:
    if (known := assessment.known_fault) is None:
        return None
    return Neighbour(known.file, known.content_hash, known.start_s, model.fault_audio(known))


def _window_at(assessment: Assessment, at_s: float | None) -> WindowScore:
    if at_s is None:
        return assessment.worst_window
    duration_s = max(assessment.quality.duration_s, assessment.windows[-1].end_s)
    if not 0 <= at_s <= duration_s:
        raise AsdError(f"The recording lasts {duration_s:.1f} s, so it has no sound at {at_s:g} s.")
    return min(assessment.windows, key=lambda each: abs((each.start_s + each.end_s) / 2 - at_s))


def _evidence(heard: Measurement) -> list[BranchEvidence]:
    found = [
        (branch, branch.detector.evidence(features), branch.detector.score(features))
        for branch, features in zip(heard.branches, heard.features, strict=True)
    ]
    total = np.logaddexp.reduce([score for *_, score in found])
    return [
        BranchEvidence(evidence, float(np.exp(score - total)), branch.filter is not None)
        for branch, evidence, score in found
    ]


def _neighbour(model: TrainedModel, index: int) -> Neighbour:
    clip, start_s = model.clips[model.profile.clip[index]], float(model.profile.start_s[index])
    return Neighbour(clip.name, clip.content_hash, start_s, model.healthy_audio(index))


def _led_by_cause(
    findings: Findings, assessment: Assessment, scored: WindowScore, excuses: Sequence[Finding]
) -> Findings:
    further = (*findings.headline, *findings.further)
    worst = f"The worst stretch starts at {seconds(assessment.worst_window.start_s)}."
    if assessment.cause:
        return replace(findings, headline=(assessment.problem,), further=further)
    if excuses and assessment.verdict == "anomalous":
        headline = (f"This stretch did not raise the alarm. {worst}",)
        return replace(
            findings, headline=headline, further=(*map(finding_sentence, excuses), *further)
        )
    if findings.headline:
        return findings
    if assessment.verdict == "normal":
        return Findings(("Nothing stands out: it sounds like the healthy recordings.",))
    if assessment.verdict == "check" and assessment.problem and scored == assessment.worst_window:
        return Findings((assessment.problem,))
    return Findings(
        (f"Nothing stands out from {seconds(scored.start_s)} to {seconds(scored.end_s)}.", worst)
    )


def _confidence(model: TrainedModel, assessment: Assessment) -> str:
    assert assessment.score is not None
    if assessment.cause == Cause.STOPPED:
        return "Its score says nothing about the machine's condition."
    healthy, rate = model.calibration.scores, model.false_alarm_rate
    whole_clips = len(healthy) == sum(clip.held_out_score is not None for clip in model.clips)
    noun = "healthy recordings" if whole_clips else "stretches of healthy sound"
    below = int(np.sum(healthy < assessment.score))
    counted = "all" if below == len(healthy) else f"{below or 'none'} of the"
    rank = f"It scores higher than {counted} {len(healthy)} {noun}"
    if assessment.score <= model.threshold:
        near = assessment.score > model.check_threshold
        return f"{rank}, and is {'close to but ' if near else ''}below the alarm threshold."
    if assessment.cause:
        return f"{rank}, but for the reason given that does not show a fault."
    tail = model.calibration.tail(assessment.score)
    if tail > rate / 5:
        return f"{rank}, and is just past the alarm threshold. Record again to be sure."
    return f"{rank}, and is {'far' if tail < rate / 100 else 'clearly'} past the alarm threshold."


def _notes(model: TrainedModel, assessment: Assessment) -> tuple[str, ...]:
    notes = [] if assessment.cause else [assessment.problem]
    if assessment.trained_on:
        notes.append("The model was trained on this clip, so it is compared with the others.")
    if assessment.verdict != "normal" and model.provisional:
        notes.append(
            "The model has heard the healthy machine on fewer than three occasions, so it knows "
            "little of how it varies."
        )
    return tuple(filter(None, notes))


def _timbre(model: TrainedModel, comparison: Comparison) -> tuple[str, ...] | None:
    known = _healthy_timbre.setdefault(model, {})
    nearest = comparison.others[:_TIMBRE_NEIGHBOURS].tolist()
    for index in nearest:
        if index not in known and (audio := model.healthy_audio(index)):
            known[index] = timbre_frames(audio.samples, audio.rate)
    healthy = [known[index] for index in nearest if index in known]
    if len(healthy) < 2:
        return None
    own = timbre_frames(comparison.audio.samples, model.intake.rate)
    return tuple(timbre_words(own, healthy)[:_MOST_TIMBRE_WORDS])
