"""The review queue, worked by keyboard: listen, then confirm the fault or mark it healthy."""

from typing import TYPE_CHECKING, Any

import streamlit as st

from asd_core.figures.player import PlayerRegion
from asd_core.workspace import review
from asd_core.workspace.clips import Clip
from asd_core.workspace.models import ADVISED_RECORDINGS, ModelRecord
from asd_core.workspace.monitoring.cases import Case, case_number, clip_ids, covered_clips
from asd_core.workspace.undo import LabelChange
from asd_core.workspace.workspace import Workspace
from pages.widgets import place, resources, shell
from pages.widgets.clips import clip_card
from pages.widgets.clips.exclusion import exclusion_button
from pages.widgets.clips.undo import undo_button
from pages.widgets.text import (
    LABEL_WORDS,
    count,
    escape,
    verdict_badge,
    verdict_colour,
    verdict_words,
)

if TYPE_CHECKING:
    import pandas as pd

_LISTED = 10
_LONGEST_LISTED_NAME = 34


def review_queue(
    workspace: Workspace, record: ModelRecord, table: "pd.DataFrame", cases: list[Case]
) -> None:
    """The chosen clip is shown even if it is not waiting, so that any new one can be judged."""
    guard = (shell.ROOT / "assets" / "keys.js").read_text(encoding="utf-8")
    st.components.v2.component("asd_key_guard", js=guard)(key="key_guard")
    listing, card = st.columns([1, 2.7], gap="medium")
    with listing:
        heading = st.empty()
        wanted = st.session_state.get("queue_case")
        number = (
            wanted
            and table["clip"].eq(wanted).any()
            and case_number(workspace, workspace.clips.get(wanted))
        )
        if case := next((each for each in cases if each.number == number), None):
            waiting = table[table["clip"].isin(clip_ids(workspace, case))]
            heading.markdown(f"**{count(len(waiting), 'clip')} of case {number}**, worst first")
            st.button(
                "Show all that wait", on_click=st.session_state.pop, args=("queue_case", None)
            )
        else:
            with_normal = st.toggle("Include normal clips", key="with_normal")
            uncovered = table[~table["clip"].isin(covered_clips(workspace, record.baseline_id))]
            waiting = review.queue(uncovered, with_normal=with_normal)
            heading.markdown(f"**{len(waiting):,} to review**, worst first")
    ids = waiting["clip"].tolist()
    chosen = place.here().clip
    if chosen not in review.open_to_review(table)["clip"].to_numpy():
        chosen = ids[0] if ids else None
        place.move(clip=chosen)
    with listing:
        _listing(waiting, ids.index(chosen) if chosen in ids else -1)
        undo_button(workspace, record.machine_id, shortcut="U", then=_show_undone)
    with card, st.container(border=True), shell.boundary():
        if chosen is not None:
            _card(workspace, workspace.clips.get(chosen), record, ids)
        elif table.due.any():
            st.markdown(f"{count(int(table.due.sum()), 'clip')} still to be scored.")
        elif review.new_clips(table).empty:
            st.markdown("No new recordings yet. Each one that you add is scored at once.")
            place.link("clips", "Add recordings", icon=":material/add:")
        else:
            tick = "" if record.still_learning else ":green[:material/check_circle:]"
            st.markdown(f"{tick} **Nothing is waiting for review.**")
            if record.healthy_count < ADVISED_RECORDINGS:
                st.markdown(
                    f"The model knows only {count(record.healthy_count, 'healthy recording')}, so "
                    f"it may call a fault normal. Bring {ADVISED_RECORDINGS}, from several days."
                )
                place.link("train", "See how far to trust it", icon=":material/model_training:")


def _listing(waiting: "pd.DataFrame", position: int) -> None:
    start = max(0, min(position - _LISTED // 2, len(waiting) - _LISTED))
    rows = waiting.iloc[start : start + _LISTED][["clip", "name", "outcome"]]
    with st.container(gap="xxsmall", key="queue_list"):
        for number, (clip_id, name, outcome) in enumerate(rows.to_numpy().tolist(), start):
            end = (
                name
                if len(name) <= _LONGEST_LISTED_NAME
                else f"…{name[1 - _LONGEST_LISTED_NAME :]}"
            )
            symbol = f":{verdict_colour(outcome)}[{verdict_words(outcome)[0]}]"
            st.button(
                f"{symbol} {escape(end)}",
                key=f"queued_{clip_id}",
                type="secondary" if number == position else "tertiary",
                width="stretch",
                wrap=False,
                on_click=place.move,
                kwargs={"clip": clip_id},
            )


def _card(workspace: Workspace, clip: Clip, record: ModelRecord, ids: list[int]) -> None:
    found = resources.assessment(clip, record)
    word = "Dismissed" if clip.dismissed else f"Labelled {LABEL_WORDS[clip.label].lower()}"
    decided = f":blue-badge[{word}]" * clip.reviewed
    with st.container(gap=None):
        badge = verdict_badge(found.verdict, found.cause, record.still_learning)
        st.markdown(f"{badge} **{escape(clip.name)}** {decided}")
        facts = [f"Recorded {clip.recorded:%d %b %Y, %H:%M}"] if clip.recorded else []
        facts += [f"{found.rpm:,.0f} rpm"] if found.rpm else []
        facts += [f"{found.speed:.0%} of the usual speed"] if found.speed else []
        if found.score is not None:
            facts.append(f"Score {found.score:.2f}; alarm above {found.threshold:.2f}")
        st.caption(escape(" · ".join([*facts, record.title])))
    # The buttons come first, so that they stay put and answer while the sound is still loading.
    _decision(workspace, clip, found.cause, ids)
    said = found.problem
    regions: list[PlayerRegion] = []
    if found.score is not None:
        with shell.boundary():
            given = clip.excluded, clip.rpm, workspace.machines.get(record.machine_id).settings
            said, regions = _explained(clip.id, given, record.id, found.threshold, clip, record)
    st.markdown(escape(said))
    if found.problem and found.problem not in said:
        st.caption(escape(found.problem))
    if clip.usable:
        clip_card.listen(clip, found, regions, record)
        clip_card.timeline(clip, found, record)
    with st.container(horizontal=True, vertical_alignment="center"):
        key = f"note_{clip.id}"
        st.text_input(
            "Note",
            clip.note,
            placeholder="Add a note, and press Enter",
            label_visibility="collapsed",
            key=key,
            on_change=shell.guarded(
                lambda: workspace.clips.annotate([clip.id], note=st.session_state[key])
            ),
        )
        if clip.usable:
            exclusion_button(clip)


def _decision(workspace: Workspace, clip: Clip, cause: str, ids: list[int]) -> None:
    position = ids.index(clip.id) if clip.id in ids else -1
    before = ids[position - 1] if position > 0 else None
    after = ids[position + 1] if position + 1 < len(ids) else None

    @shell.guarded
    def go(target: int | None, label: str | None) -> None:
        # A key pressed before the next card is drawn belongs to a clip that has been left.
        if place.here().clip != clip.id:
            return
        if label is not None:
            review.decide(workspace, clip, label, cause)
        place.move(clip=target)

    def button(
        text: str, shortcut: str, target: int | None, label: str | None = None, **looks: Any
    ) -> None:
        key = f"{shortcut}_{clip.id}"
        st.button(text, shortcut=shortcut, key=key, on_click=go, args=(target, label), **looks)

    with st.container(horizontal=True, gap="xsmall"):
        if clip.usable:
            button("Confirm fault", "F", after or before, "faulty", type="primary")
            button("Mark healthy", "H", after or before, "healthy")
        button("Dismiss", "D", after or before, "", help="It says nothing of the machine's health.")
        if clip.usable and st.button("Explain", shortcut="E"):
            place.open_page("explain", clip)
        st.space("stretch")
        button("Previous", "K", before, disabled=before is None)
        button("Next", "J", after, disabled=after is None)


def _show_undone(change: LabelChange) -> None:
    place.move(clip=change.clip_ids[0])


@st.cache_resource(max_entries=64, show_spinner=False)
def _explained(
    clip_id: int,
    facts: object,
    model_id: int,
    threshold: float,
    _clip: Clip,
    _record: ModelRecord,
) -> tuple[str, list[PlayerRegion]]:
    from asd_core.workspace.explaining import explain_clip, mechanics_of

    workspace = resources.workspace()
    why = explain_clip(workspace, _clip, _record, resources.model(_record))
    why = why.with_mechanics(mechanics_of(workspace.machines.get(_record.machine_id)))
    regions = [
        PlayerRegion(region.start_s, region.end_s, region.low_hz, region.high_hz, region.label)
        for region in why.regions[:1]
    ]
    return why.summary, regions
