"""What a case amounts to: its likely cause, how sure that is, and what to inspect."""

from collections import Counter
from dataclasses import dataclass

from asd_core.api import Model
from asd_core.arrays import spread_evenly
from asd_core.explain.causes.records import Cause
from asd_core.explain.explanation import Explanation
from asd_core.figures.trend import course_figure
from asd_core.figures.work_order import WorkOrder, work_order_html
from asd_core.monitor.condition import change_sentence, moment
from asd_core.workspace.explaining import explain_clip, mechanics_of
from asd_core.workspace.machines import Machine
from asd_core.workspace.monitoring.cases import Case, clip_ids, notes
from asd_core.workspace.monitoring.course import course
from asd_core.workspace.monitoring.tracking import condition, state_spans
from asd_core.workspace.workspace import Workspace

_MOST_EXAMINED = 5
_SEARCH = "Listen around the machine for where the sound is loudest, and check for heat and play."
_SET_UP = "Check the microphone's place and its gain before the machine."


@dataclass(frozen=True)
class Examination:
    """Of a few recordings from across a case. One alone may mislead."""

    clip_id: int
    why: Explanation
    """Of the clearest that shows the cause."""
    cause: Cause | None
    agreeing: int
    examined: int


def examine(workspace: Workspace, machine: Machine, case: Case, model: Model) -> Examination:
    """A cause is named only if half of those examined show it."""
    members, record = clip_ids(workspace, case), workspace.models.get(case.model_id)
    others = [each for each in members if each != case.clearest_clip]
    # The first clips of a growing fault are too faint to show its pattern.
    others = others[len(others) // 4 :]
    chosen = [
        case.clearest_clip,
        *(others[i] for i in spread_evenly(len(others), _MOST_EXAMINED - 1)),
    ]
    whys = {
        clip.id: explain_clip(workspace, clip, record, model).with_mechanics(mechanics_of(machine))
        for clip in workspace.clips.several(chosen)
    }
    causes = {clip_id: found[0] for clip_id, why in whys.items() if (found := why.causes)}
    for name, count in Counter(cause.name for cause in causes.values()).most_common(1):
        if 2 * count >= len(whys):
            showing = (clip_id for clip_id, cause in causes.items() if cause.name == name)
            best = max(showing, key=lambda clip_id: whys[clip_id].score or 0)
            return Examination(best, whys[best], causes[best], count, len(whys))
    return Examination(case.clearest_clip, whys[case.clearest_clip], None, 0, len(whys))


def work_order(
    workspace: Workspace, machine: Machine, case: Case, model: Model, found: Examination
) -> WorkOrder:
    present, cause = condition(workspace, machine), found.cause
    inspect = cause.next_step if cause else _SET_UP if case.is_set_up else _SEARCH
    return WorkOrder(
        machine.name,
        present.state if case.is_present else None,
        f"Case {case.number} · {case.title}",
        cause.sentence if cause else " ".join(found.why.sentences),
        _course(case),
        _certainty(case, model, found),
        [present.next_step, inspect] if case.is_present else [inspect],
        found.why,
        cause,
        ["These recordings are synthetic demo sound."] * machine.synthetic,
    )


def work_order_page(workspace: Workspace, case: Case, order: WorkOrder) -> str:
    points, measures = course(workspace, case)
    states = state_spans(workspace, case.baseline_id)
    written = [f"{note.text} ({moment(note.written)})" for note in notes(workspace, case)]
    figure = course_figure(points, measures, states) if measures else None
    return work_order_html(order, figure, written)


def _course(case: Case) -> str:
    verb = "heard" if case.dated else "added"
    first, last = moment(case.started), moment(case.last_heard)
    when = f"on {first}" if first == last else f"from {first} to {last}"
    latest = change_sentence(case.sound) if case.sound else ""
    latest = latest and f" In the latest, {latest[0].lower()}{latest[1:]}"
    return f"{case.clips:,} recording{'s' * (case.clips > 1)}, {verb} {when}.{latest}"


def _certainty(case: Case, model: Model, found: Examination) -> str:
    if case.fault:
        said = ["A person has confirmed the fault."]
    elif case.is_stray or case.clips == 1:
        said = ["So few alarms may be chance, or another sound nearby."]
    else:
        share = "All" if case.alarms == case.clips else f"{case.alarms:,} of"
        said = [f"{share} its {case.clips:,} recordings raised an alarm."]
    if found.cause:
        said.append(
            f"The pattern of the likely cause shows in {found.agreeing} of {found.examined} "
            "examined. Only an inspection can confirm it."
        )
    is_lone_cause = found.why.causes and not found.cause
    said.append("They agree on no cause." if is_lone_cause else found.why.cause_advice)
    if model.provisional:
        said.append("The model has heard the healthy machine on few occasions.")
    return " ".join(filter(None, said))
