"""Leaves a stretch of a clip out of its score."""

import streamlit as st

from asd_core.clock import clock, read_time
from asd_core.errors import AsdError
from asd_core.explain.sentences import seconds
from asd_core.workspace.clips import Clip
from pages.widgets import place, resources, shell
from pages.widgets.text import escape


def exclusion_button(clip: Clip, offered: tuple[float | None, float | None] = (None, None)) -> None:
    """`offered` fills the form in, with a lone event's stretch for instance."""
    keys = [f"exclude_{end}_{clip.id}_{len(clip.excluded)}" for end in ("from", "to")]

    def typed() -> tuple[float, float]:
        start, end = (read_time(st.session_state[key].strip() or "0") for key in keys)
        if not (start or end):
            raise AsdError("Give the start or the end of the stretch to exclude.")
        if start >= clip.duration_s:
            raise AsdError(f"The recording ends at {seconds(clip.duration_s)}.")
        return start, min(end or clip.duration_s, clip.duration_s)

    @shell.guarded
    def score_again(stretches: list[tuple[float, float]], add: bool) -> None:
        workspace = resources.workspace()
        workspace.clips.exclude(clip.id, [*stretches, typed()] if add else stretches)
        place.move(at=None)

    with st.popover("Exclude a stretch", icon=":material/content_cut:", key=f"exclude_{clip.id}"):
        with st.form("exclude", border=False, width=340):
            st.caption("Leave speech, a slam or spin-up out of the score. The file is not changed.")
            with st.container(horizontal=True):
                for key, title, value in zip(keys, ("From", "To"), offered, strict=True):
                    filled = "" if value is None else clock(value, 2)
                    st.text_input(title, filled, placeholder="95 or 1:35", key=key, width=150)
            arguments = (list(clip.excluded), True)
            st.form_submit_button(
                "Score again", type="primary", on_click=score_again, args=arguments
            )
        for number, (start, end) in enumerate(clip.excluded):
            st.button(
                escape(f"Put back {seconds(start)} to {seconds(end)}"),
                icon=":material/undo:",
                key=f"put_back_{number}",
                on_click=score_again,
                args=([*clip.excluded[:number], *clip.excluded[number + 1 :]], False),
            )
