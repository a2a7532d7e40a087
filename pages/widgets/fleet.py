"""Every machine at a glance, the most urgent first."""

from collections import Counter
from itertools import groupby

import streamlit as st

from asd_core.model.outcome import LEARNING, QUIET, STOPPED
from asd_core.workspace.review import Need, Status, fleet
from asd_core.workspace.workspace import Workspace
from pages.widgets import place, shell
from pages.widgets.machine_settings import machine_settings
from pages.widgets.text import (
    count,
    escape,
    outcome_counts,
    verdict_badge,
    verdict_colour,
    verdict_words,
)

_PER_PAGE = 12
_NEXT_STEPS = {
    Need.RECORDINGS: ("clips", "Add recordings"),
    Need.MODEL: ("train", "Train"),
    Need.CHOICE_OF_MODEL: ("train", "Choose"),
}


def fleet_view(workspace: Workspace) -> None:
    statuses = fleet(workspace)
    needs = Counter(status.need for status in statuses)
    totals = {
        "Machines": len(statuses),
        "Not running": needs[Need.STOPPED],
        "Drifting": sum(status.drift is not None for status in statuses),
        "Alarms to review": sum(status.waiting.get("anomalous", 0) for status in statuses),
        "Without a model": needs[Need.MODEL] + needs[Need.RECORDINGS],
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
    for status in statuses:
        with st.container(border=True, key=f"machine_{status.machine.id}"):
            _row(workspace, status)


def _row(workspace: Workspace, status: Status) -> None:
    machine = status.machine
    name, state, recent, actions = st.columns([3.2, 3, 2.6, 2.6], vertical_alignment="center")
    with name.container(gap=None):
        st.markdown(
            f"**{escape(machine.name)}** {shell.SYNTHETIC_BADGE if machine.synthetic else ''}"
        )
        described = escape(machine.settings.get("description", ""))
        st.caption(f"{count(status.clips, 'clip')}. {described}")
    state.markdown(" ".join(_badges(status)))
    if status.recent:
        with recent.container(gap=None, key=f"strip_{machine.id}"):
            st.markdown(_strip(status.recent))
            st.caption(f"Last {count(len(status.recent), 'verdict')}, oldest first")
    with actions.container(horizontal=True, horizontal_alignment="right", gap="xsmall"):
        page, verb = _NEXT_STEPS.get(status.need, ("review", "Review"))
        kind = "secondary" if status.need is Need.NOTHING else "primary"
        if st.button(verb, key=f"open_{machine.id}", type=kind):  # type: ignore[arg-type]
            place.move(machine=machine.id)
            place.open_page(page)
        machine_settings(workspace, machine)


def _badges(status: Status) -> list[str]:
    badges = []
    if status.need is Need.STOPPED:
        when = "" if status.stopped_now else f": {count(status.waiting[STOPPED], 'clip')}"
        badges.append(f":violet-badge[**{verdict_words(STOPPED)}{when}**]")
    if status.drift:
        badges.append(
            f":red-badge[:material/trending_up: Drifting since {status.drift.start:%d %b}]"
        )
    badges += outcome_counts(
        {k: n for k, n in status.waiting.items() if k not in (STOPPED, *QUIET)}
    )
    if status.unscored:
        badges.append(f":gray-badge[:material/hourglass_top: {status.unscored:,} not scored yet]")
    if status.still_learning:
        badges.append(verdict_badge(LEARNING))
    if status.machine.model_id is None:
        badges.append(f":gray-badge[{'No model yet' if status.clips else 'No recordings yet'}]")
    elif not badges:
        quiet = ":green-badge[● Nothing to review]"
        badges.append(quiet if status.recent else ":gray-badge[No new clips yet]")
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
