"""The review queue, worked by keyboard: listen, then confirm the fault or mark it healthy."""

from typing import TYPE_CHECKING

import streamlit as st

from asd_core.figures.player import PlayerRegion
from asd_core.workspace import review
from asd_core.workspace.clips import Clip
from asd_core.workspace.models import ADVISED_RECORDINGS, ModelRecord
from asd_core.workspace.workspace import Workspace
from pages.widgets import clip_card, place, resources, shell
from pages.widgets.exclusion import exclusion_button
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


def review_queue(workspace: Workspace, record: ModelRecord, table: "pd.DataFrame") -> None:
    """The chosen clip is shown even if it is not waiting, so that any clip can be judged here."""
    listing, card = st.columns([1, 2.7], gap="medium")
    with listing:
        heading = st.empty()
        waiting = review.queue(
            table, with_normal=st.toggle("Include normal clips", key="with_normal")
        )
        heading.markdown(f"**{len(waiting):,} to review**, worst first")
    ids = waiting["clip"].tolist()
    chosen = place.here().clip
    if chosen not in table["clip"].to_numpy():
        chosen = ids[0] if ids else None
        place.move(clip=chosen)
    with listing:
        _listing(waiting, ids.index(chosen) if chosen in ids else -1)
        _undo(workspace)
    with card, st.container(border=True), shell.boundary():
        if chosen is not None:
            _card(workspace, workspace.clips.get(chosen), record, ids)
        elif review.new_clips(table).empty:
            st.markdown("No new recordings yet. Each one that you add is scored at once.")
            place.link("clips", "Add recordings", icon=":material/add:")
        else:
            st.markdown(":green[:material/check_circle:] **Nothing is waiting for review.**")
            if record.healthy_count < ADVISED_RECORDINGS:
                st.markdown(
                    f"The model knows only {count(record.healthy_count, 'healthy recording')}, so "
                    f"it may call a fault normal. Bring {ADVISED_RECORDINGS}, from several days."
                )
                place.link("train", "See how far to trust it", icon=":material/model_training:")


def _listing(waiting: "pd.DataFrame", position: int) -> None:
    start = max(0, min(position - _LISTED // 2, len(waiting) - _LISTED))
    rows = waiting.iloc[start : start + _LISTED][["clip", "name", "verdict", "cause"]]
    with st.container(gap="xxsmall", key="queue_list"):
        for number, (clip_id, name, verdict, cause) in enumerate(rows.to_numpy().tolist(), start):
            end = (
                name
                if len(name) <= _LONGEST_LISTED_NAME
                else f"…{name[1 - _LONGEST_LISTED_NAME :]}"
            )
            symbol = f":{verdict_colour(verdict, cause)}[{verdict_words(verdict, cause)[0]}]"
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
    decided = f":blue-badge[Labelled {LABEL_WORDS[clip.label].lower()}]" * clip.reviewed
    learned = ":gray-badge[Trained on]" * found.trained_on
    with st.container(gap=None):
        badge = verdict_badge(found.verdict, found.cause)
        st.markdown(f"{badge} **{escape(clip.name)}** {decided} {learned}")
        facts = [f"Recorded {clip.recorded:%d %b %Y, %H:%M}"] if clip.recorded else []
        if found.score is not None:
            facts.append(f"Score {found.score:.2f}; alarm above {found.threshold:.2f}")
        st.caption(escape(" · ".join([*facts, record.title])))
    # The buttons come first, so that they stay put and answer while the sound is still loading.
    _decision(workspace, clip, found.cause, ids)
    said = found.problem
    regions: list[PlayerRegion] = []
    if found.score is not None:
        with shell.boundary():
            said, regions = _explained(
                clip.id, clip.excluded, record.id, found.threshold, clip, record
            )
    st.markdown(escape(said))
    if found.problem and found.problem not in said:
        st.caption(escape(found.problem))
    if clip.usable:
        clip_card.listen(clip, found, regions)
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
    def decide(label: str) -> None:
        review.decide(workspace, clip, label, cause)
        st.session_state.setdefault("decided", []).append(clip)
        place.move(clip=after or before)

    with st.container(horizontal=True, gap="xsmall"):
        if clip.usable:
            st.button(
                "Confirm fault", shortcut="F", type="primary", on_click=decide, args=("faulty",)
            )
            st.button("Mark healthy", shortcut="H", on_click=decide, args=("healthy",))
            if st.button("Explain", shortcut="E"):
                place.open_page("explain", clip)
        if not clip.usable or cause:
            st.button(
                "Dismiss",
                shortcut="D",
                help="It says nothing of the machine's health.",
                on_click=decide,
                args=("",),
            )
        st.space("stretch")
        for label, shortcut, target in (("Previous", "K", before), ("Next", "J", after)):
            st.button(
                label,
                shortcut=shortcut,
                disabled=target is None,
                on_click=place.move,
                kwargs={"clip": target},
            )


def _undo(workspace: Workspace) -> None:
    def undo() -> None:
        clip = st.session_state.decided.pop()
        workspace.clips.restore_label(clip)
        place.move(machine=clip.machine_id, clip=clip.id)

    if st.session_state.get("decided"):
        st.button("Undo", shortcut="U", icon=":material/undo:", on_click=shell.guarded(undo))


@st.cache_resource(max_entries=64, show_spinner=False)
def _explained(
    clip_id: int,
    excluded: object,
    model_id: int,
    threshold: float,
    _clip: Clip,
    _record: ModelRecord,
) -> tuple[str, list[PlayerRegion]]:
    from asd_core.workspace.explaining import explain_clip

    why = explain_clip(resources.workspace(), _clip, _record, resources.model(_record))
    regions = [
        PlayerRegion(region.start_s, region.end_s, region.low_hz, region.high_hz, region.label)
        for region in why.regions[:1]
    ]
    return why.summary, regions
