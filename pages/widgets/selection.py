"""Pickers for the clip and the model. Each ends the page, with the next step, if there is none."""

from collections import Counter
from collections.abc import Callable
from typing import Any

import streamlit as st

from asd_core.workspace.clips import Clip
from asd_core.workspace.machines import Machine
from asd_core.workspace.models import ModelRecord
from pages.widgets import place, resources, shell
from pages.widgets.text import LABEL_WORDS, escape, verdict_words

_MOST_LISTED = 400


def clip(machine: Machine, *, picker: bool = True, usable: bool = True) -> Clip:
    """The chosen clip, at first the worst. With `usable`, an unusable one ends the page."""
    workspace = resources.workspace()
    columns = ("clip", "name", "outcome", "label", "trained_on")
    rows: list[Any] = workspace.scores.select(machine.id, columns)
    if not rows:
        shell.empty(f"{escape(machine.name)} has no recordings yet.", "clips", "Add recordings")
    ids = [row[0] for row in rows]
    position = ids.index(place.here().clip) if place.here().clip in ids else 0
    place.move(clip=ids[position])
    if picker:
        _clip_picker(rows, position)
    chosen = workspace.clips.get(ids[position])
    if usable and not chosen.usable:
        shell.empty(f"This clip is unusable. {escape(chosen.problem)}", "clips", "See all clips")
    return chosen


def model(machine: Machine, clip: Clip | None = None) -> ModelRecord:
    """As `model_if_any`, but with no model the page ends."""
    found = model_if_any(machine, clip)
    if found is None:
        said = f"{escape(machine.name)} has no model yet. Training takes a few seconds."
        shell.empty(said, "train", "Train a model")
    return found


def model_if_any(
    machine: Machine,
    clip: Clip | None = None,
    *,
    accepts: Callable[[ModelRecord], bool] | None = None,
) -> ModelRecord | None:
    """The model picked in the sidebar: at first the one in use for the clip.

    One that was trained only to compare must be picked, or be the newest that `accepts` takes.
    """
    workspace = resources.workspace()
    baseline_id = clip.baseline_id if clip else machine.baseline_id
    in_use = {b.id: b.model_id for b in workspace.machines.baselines(machine.id)}[baseline_id or 0]
    by_id = {
        record.id: record
        for record in workspace.models.of(machine.id)
        if record.baseline_id == baseline_id and (accepts is None or accepts(record))
    }
    choices = (place.here().model, in_use, *(by_id if accepts else ()))
    chosen = next((each for each in choices if each in by_id), None)
    if chosen is None:
        return None

    def pick() -> None:
        picked = st.session_state.model_picker
        place.move(model=None if picked == in_use else picked)

    st.session_state.model_picker = chosen
    st.sidebar.selectbox(
        "Model",
        by_id,
        format_func=lambda each: by_id[each].title + (" (in use)" if each == in_use else ""),
        key="model_picker",
        on_change=pick,
    )
    if workspace.models.is_out_of_date(by_id[chosen]):
        st.sidebar.badge("Out of date", icon=":material/history:", color="orange")
    return by_id[chosen]


def _clip_picker(rows: list[Any], position: int) -> None:
    """A long list is cut to the clips around the chosen one; Clips finds any other."""
    start = max(0, position - _MOST_LISTED // 2)
    words = {}
    seen: Counter[str] = Counter()
    for clip_id, name, outcome, label, trained_on in rows[start : start + _MOST_LISTED]:
        known = LABEL_WORDS[label] if label else ""
        state = "Trained on" if trained_on else verdict_words(outcome) if outcome else known
        seen[name] += 1
        text = name if seen[name] == 1 else f"{name} ({seen[name]})"
        words[clip_id] = f"{state}  ·  {text}" if state else text

    def step(label: str, icon: str, by: int) -> None:
        there = 0 <= position + by < len(rows)
        target = rows[position + by][0] if there else None
        st.button(
            label,
            icon=f":material/{icon}:",
            disabled=not there,
            on_click=lambda: place.move(clip=target),
            key=f"clip_{label.lower()}",
        )

    st.session_state.clip_picker = rows[position][0]
    with st.container(horizontal=True, vertical_alignment="center"):
        st.selectbox(
            "Clip",
            words,
            format_func=words.__getitem__,
            key="clip_picker",
            on_change=lambda: place.move(clip=st.session_state.clip_picker),
            label_visibility="collapsed",
        )
        step("Previous", "chevron_left", -1)
        step("Next", "chevron_right", 1)
        st.caption(f"{position + 1:,} of {len(rows):,}, worst first", width="content")
