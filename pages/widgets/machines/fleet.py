"""Every machine at a glance, the most urgent first."""

from collections import Counter
from itertools import groupby

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from asd_core.model.outcome import QUIET
from asd_core.workspace.review import Need, Status, fleet
from asd_core.workspace.workspace import Workspace
from pages.widgets import place, shell
from pages.widgets.cases.examining import examination
from pages.widgets.machines.machine_settings import machine_settings
from pages.widgets.text import (
    count,
    escape,
    state_badges,
    verdict_colour,
    verdict_words,
)

_PER_PAGE = 12
_MOST_EXAMINED = 4
_NEXT_STEPS = {
    Need.RECORDINGS: ("clips", "Add recordings"),
    Need.MODEL: ("train", "Train"),
    Need.OVERDUE: ("clips", "Add recordings"),
    Need.CHOICE_OF_MODEL: ("train", "Choose"),
}


def fleet_view(workspace: Workspace) -> None:
    statuses = fleet(workspace)
    needs = Counter(status.need for status in statuses)
    totals = {
        "Machines": len(statuses),
        "Urgent": needs[Need.URGENT],
        "Alert": needs[Need.ALERT],
        "Watch": needs[Need.WATCH],
        "Not running": needs[Need.STOPPED],
        "Overdue": sum(status.condition.overdue for status in statuses),
    }
    with st.container(horizontal=True, key="totals"):
        for label, total in totals.items():
            st.metric(label, f"{total:,}", border=True)
    if len(statuses) > _PER_PAGE:
        with st.container(horizontal=True, vertical_alignment="center"):
            wanted = st.text_input(
                "Find", placeholder="Find a machine", label_visibility="collapsed"
            )
            statuses = [s for s in statuses if wanted.casefold() in s.machine.name.casefold()]
            page = st.pagination(max(1, -(-len(statuses) // _PER_PAGE)))
        statuses = statuses[(page - 1) * _PER_PAGE : page * _PER_PAGE]
    rows = []
    for status in statuses:
        with st.container(border=True, key=f"machine_{status.machine.id}"):
            rows.append((status, _row(workspace, status)))
    # Last, since the first look for a cause takes a moment.
    for status, room in rows[:_MOST_EXAMINED]:
        if status.case and status.condition.state != "watch":
            with room, shell.boundary():
                if cause := examination(status.machine, status.case).cause:
                    st.markdown(f"**Likely cause:** {cause.words}. {cause.next_step}")


def _row(workspace: Workspace, status: Status) -> DeltaGenerator:
    """Gives the room under its state."""
    machine = status.machine
    name, state, actions = st.columns([3, 5.8, 2.6], vertical_alignment="center")
    with name.container(gap=None):
        st.markdown(
            f"**{escape(machine.name)}** {shell.SYNTHETIC_BADGE if machine.synthetic else ''}"
        )
        described = escape(machine.settings.get("description", ""))
        st.caption(f"{count(status.clips, 'clip')}. {described}")
        if status.recent:
            with st.container(key=f"strip_{machine.id}"):
                last = f"The last {count(len(status.recent), 'verdict')}, oldest first."
                st.markdown(_strip(status.recent), help=last)
    with (words := state.container(gap="xxsmall")):
        st.markdown(" ".join(_badges(status)))
        if status.condition.state:
            st.markdown(escape(status.condition.reason))
            if status.need is not Need.NOTHING or status.still_learning:
                st.markdown(f"**Next:** {escape(_next_step(status))}")
    with actions.container(horizontal=True, horizontal_alignment="right", gap="xsmall"):
        page, verb = _NEXT_STEPS.get(status.need, ("review", "Review"))
        kind = "secondary" if status.need is Need.NOTHING else "primary"
        if st.button(verb, key=f"open_{machine.id}", type=kind):  # type: ignore[arg-type]
            place.move(machine=machine.id, clip=None)
            place.open_page(page)
        machine_settings(workspace, machine)
    return words


def _next_step(status: Status) -> str:
    condition = status.condition
    if condition.overdue or condition.still_learning:
        return condition.next_step
    return {
        Need.ANOMALOUS: "Listen to the earlier alarms.",
        Need.CHECK: "Look over the doubtful clips when you have time.",
        Need.SCORING: "Wait for the last verdicts.",
        Need.CHOICE_OF_MODEL: "Choose which model is to give the verdicts.",
    }.get(status.need, condition.next_step)


def _badges(status: Status) -> list[str]:
    is_settled = not status.unscored and status.need is not Need.ANOMALOUS
    badges = state_badges(status.condition, is_settled=is_settled)
    if waiting := sum(number for kind, number in status.waiting.items() if kind not in QUIET):
        undecided = sum(not (case.is_stray or case.fault) for case in status.cases)
        what = count(undecided, "case") if undecided else count(waiting, "clip")
        badges.append(f":gray-badge[{what} to review]")
    if status.unscored:
        badges.append(f":gray-badge[:material/hourglass_top: {status.unscored:,} not scored yet]")
    if status.machine.model_id is None:
        badges.append(f":gray-badge[{'No model yet' if status.clips else 'No recordings yet'}]")
    elif status.condition.state is None and not status.unscored:
        badges.append(":gray-badge[No new clips yet]")
    if status.has_proposal:
        badges.append(":orange-badge[:material/help: New model misses faults]")
    elif status.out_of_date:
        badges.append(":orange-badge[:material/history: Model out of date]")
    return badges


def _strip(recent: list[str]) -> str:
    return "".join(
        f":{verdict_colour(kind)}[{verdict_words(kind)[0] * len(list(run))}]"
        for kind, run in groupby(recent)
    )
