"""Every machine at a glance, the most urgent first."""

from collections import Counter
from itertools import groupby

import streamlit as st

from asd_core.workspace.review import Status, fleet
from asd_core.workspace.workspace import Workspace
from pages.widgets import place, shell
from pages.widgets.machine_settings import machine_settings
from pages.widgets.text import count, escape, verdict_colour, verdict_words

_PER_PAGE = 12
_NEXT_STEPS = {"recordings": ("clips", "Add recordings"), "model": ("train", "Train")}


def fleet_view(workspace: Workspace) -> None:
    statuses = fleet(workspace)
    needs = Counter(status.need for status in statuses)
    totals = {
        "Machines": len(statuses),
        "Not running": needs["stopped"],
        "Drifting": sum(status.drift is not None for status in statuses),
        "Alarms to review": sum(status.waiting.get("anomalous", 0) for status in statuses),
        "Without a model": needs["model"] + needs["recordings"],
    }
    for column, (label, total) in zip(st.columns(len(totals)), totals.items(), strict=True):
        column.metric(label, f"{total:,}", border=True)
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
        kind = "secondary" if status.need == "nothing" else "primary"
        if st.button(verb, key=f"open_{machine.id}", type=kind):  # type: ignore[arg-type]
            place.move(machine=machine.id)
            place.open_page(page)
        machine_settings(workspace, machine)


def _badges(status: Status) -> list[str]:
    badges = []
    if status.need == "stopped":
        when = "" if status.stopped_now else f": {count(status.waiting['stopped'], 'clip')}"
        badges.append(f":violet-badge[**■ Not running{when}**]")
    if status.drift:
        badges.append(
            f":red-badge[:material/trending_up: Drifting since {status.drift.start:%d %b}]"
        )
    for verdict in ("anomalous", "check", "unusable"):
        if waiting := status.waiting.get(verdict):
            badges.append(
                f":{verdict_colour(verdict)}-badge[{verdict_words(verdict)}: {waiting:,}]"
            )
    if status.machine.model_id is None:
        badges.append(f":gray-badge[{'No model yet' if status.clips else 'No recordings yet'}]")
    elif not badges:
        quiet = ":green-badge[● Nothing to review]"
        badges.append(quiet if status.recent else ":gray-badge[No new clips yet]")
    if status.out_of_date:
        badges.append(":orange-badge[:material/history: Model out of date]")
    return badges


def _strip(recent: list[tuple[str, str]]) -> str:
    return "".join(
        f":{verdict_colour(*kind)}[{verdict_words(*kind)[0] * len(list(run))}]"
        for kind, run in groupby(recent)
    )
