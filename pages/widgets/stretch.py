"""The stretch of a clip that is shown. It is the same on every page, and lives in the URL."""

from contextlib import suppress

import streamlit as st

from asd_core.audio.windows import Stretch
from asd_core.errors import AsdError
from asd_core.explain.sentences import seconds
from asd_core.model.records import Assessment
from asd_core.workspace.clips import Clip
from asd_core.workspace.focus import Focus, focus_on, middle_s
from pages.widgets import place, resources


def shown(clip: Clip) -> Focus:
    """Where the user has moved to, or else the window that the clip's model likes least."""
    return focus_on(resources.workspace(), clip, assessment(clip), place.here().at)


def assessment(clip: Clip) -> Assessment | None:
    """By the model picked, or else by the one in use for the clip's baseline."""
    models = resources.workspace().models
    picked = (
        record
        for record in models.of(clip.machine_id or 0)
        if record.id == place.here().model and record.baseline_id == clip.baseline_id
    )
    if record := next(picked, None) or models.in_use(clip.baseline_id):
        # A model that cannot be loaded must not close the pages that need none.
        with suppress(AsdError):
            return resources.assessment(clip, record)
    return None


def chosen(clip: Clip) -> Focus:
    """The same, with a slider to move along a long clip."""
    focus = shown(clip)
    if len(focus.windows) > 1:
        key = f"stretch_{clip.id}"
        st.session_state[key] = focus.windows.index(focus.window)
        st.select_slider(
            "Part of the clip",
            range(len(focus.windows)),
            format_func=lambda index: words(focus.windows[index]),
            key=key,
            on_change=lambda: place.move(at=middle_s(focus.windows[st.session_state[key]])),
            help="At first, the part that scored worst. Parts with no sound are left out.",
        )
    return focus


def words(window: Stretch) -> str:
    return f"{seconds(window[0])} to {seconds(window[1])}"
