"""The parts of the Explain page."""

import html
from typing import Any

import plotly.graph_objects as go
import streamlit as st

from asd_core.explain.explanation import Explanation
from asd_core.figures import explanation as figures
from asd_core.figures import theme
from asd_core.figures.outcomes import OUTCOME_STYLES
from asd_core.model.outcome import outcome
from asd_core.model.records import Cause
from asd_core.workspace import explaining
from asd_core.workspace.clips import Clip
from asd_core.workspace.machines import Machine
from asd_core.workspace.models import ModelRecord
from pages.widgets import place, resources, stretch
from pages.widgets.player import player
from pages.widgets.text import escape, verdict_badge, verdict_words

_CARD = """<div class="verdict" role="status" style="border-left: 6px solid {colour};
  border-radius: 8px; background: {tint}; padding: 12px 18px">
  <div style="font-weight: 700; font-size: {size}rem; color: {colour}">{verdict}</div>
  <p class="summary" style="margin: 2px 0 4px; font-size: 1.35rem; font-weight: 600;
    line-height: 1.35">{summary}</p>
  <p style="margin: 0">{confidence}</p></div>"""


def explanation(machine: Machine, clip: Clip, record: ModelRecord, at_s: float) -> Explanation:
    key = (
        clip.content_hash,
        clip.name,
        clip.excluded,
        clip.rpm,
        record.content_hash,
        record.threshold,
    )
    why = _explained(key, clip, record, at_s)
    return explaining.in_context(resources.workspace(), machine, clip, record, why)


@st.cache_resource(max_entries=24, show_spinner=False)
def _explained(key: object, _clip: Clip, _record: ModelRecord, at_s: float) -> Explanation:
    model = resources.model(_record)
    return explaining.explain_clip(resources.workspace(), _clip, _record, model, at_s)


def verdict_card(why: Explanation, record: ModelRecord) -> None:
    shown = outcome(why.verdict, why.cause, record.still_learning)
    stopped, colour = shown == Cause.STOPPED, OUTCOME_STYLES[shown].colour
    with st.container(gap="xsmall"):
        st.html(
            _CARD.format(
                colour=colour,
                tint=theme.translucent(colour, 0.2 if stopped else 0.08),
                size=1.9 if stopped else 1.05,
                verdict=verdict_words(shown),
                summary=html.escape(why.summary),
                confidence=html.escape(why.confidence),
            )
        )
        for note in why.notes:
            st.caption(f":material/info: {escape(note)}")
        if why.excluded:
            spans = ", ".join(map(stretch.words, why.excluded))
            st.caption(
                f":material/content_cut: Left out of the score, and covered below with the "
                f"clip's other sound: {escape(spans)}."
            )


def timeline(why: Explanation, clip: Clip) -> None:
    key = f"timeline_{clip.id}_{why.start_s}"

    def go_there() -> None:
        for point in st.session_state[key].selection.points:
            place.move(at=round(point["customdata"][0], 1))

    shown = escape(stretch.words((why.start_s, why.end_s)))
    st.markdown(f"**The whole recording.** {shown} is explained here; click a point for another.")
    if why.cause and place.here().at is not None:
        st.caption("The sentence above is about the whole recording.")
    _chart(figures.explained_timeline(why), key, on_select=go_there, selection_mode="points")


def listen(why: Explanation) -> None:
    assert why.nearest
    with st.container(gap="xxsmall"):
        player(key="explain", **figures.player_inputs(why))
        absent = "" if why.nearest.sound else " It is not in this workspace, so cannot be played."
        st.caption(f"The nearest healthy recording is {escape(why.nearest.name)}.{absent}")


def measurements(why: Explanation) -> None:
    assert why.standing
    spectrum, course = st.columns(2, gap="medium")
    with spectrum:
        _spectrum(why)
    with course, st.container(gap="xxsmall"):
        with _heading_row():
            st.subheader("Over time", anchor=False)
        _chart(figures.course_figure(why), "course")
    standing, words = st.columns(2, gap="medium")
    with standing, st.container(gap="xxsmall"):
        st.subheader("Among the healthy scores", anchor=False)
        _chart(figures.standing_figure(why.standing, why.verdict), "standing")
        if why.features:
            st.subheader("What the detector measured", anchor=False)
            _chart(figures.features_figure(why), "features")
    with words, st.container(gap="xsmall"):
        st.subheader("How it sounds", anchor=False)
        st.markdown("\n".join(f"- {escape(text)}" for text in (why.timbre_sentence, *why.further)))
        _opinions(why)


@st.fragment
def _spectrum(why: Explanation) -> None:
    telling, part = figures.telling_view(why), st.container(gap="xxsmall")
    with part, _heading_row():
        st.subheader("Against the healthy range", anchor=False, width="stretch")
        view = st.segmented_control(
            "Spectrum",
            list(figures.VIEW_NAMES),
            format_func=figures.VIEW_NAMES.__getitem__,
            default=telling,
            required=True,
            label_visibility="collapsed",
            key=f"view_{telling}",
        )
    with part:
        _chart(figures.range_figure(why, view), "range")


def _opinions(why: Explanation) -> None:
    st.subheader("Other detectors", anchor=False)
    if not why.opinions:
        place.link("train", "Train another detector for a second opinion", icon=":material/add:")
        return
    lines = [
        f"{verdict_badge(verdict)} {escape(name)} "
        f"{'agrees' if verdict == why.verdict else 'judges otherwise'}."
        for name, verdict in why.opinions
    ]
    st.markdown("  \n".join(lines))


def lone_event(why: Explanation) -> tuple[float | None, float | None]:
    event = why.regions[0] if why.cause == Cause.EVENT and why.regions else None
    return (event.start_s, event.end_s) if event else (None, None)


def _heading_row() -> Any:
    """Of one height with a control in it or without, so that charts side by side line up."""
    return st.container(horizontal=True, vertical_alignment="center", height=56, border=False)


def _chart(figure: go.Figure, key: str, **options: Any) -> None:
    st.plotly_chart(figure, key=key, config=theme.CONFIG, **options)
