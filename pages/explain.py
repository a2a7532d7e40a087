"""Why was this clip flagged?"""

from pathlib import PureWindowsPath

import streamlit as st

from pages.widgets import place, selection, shell, stretch
from pages.widgets.clips.exclusion import exclusion_button
from pages.widgets.explain import explanation
from pages.widgets.explain.causes import likely_causes
from pages.widgets.explain.mechanics import mechanics_button
from pages.widgets.review.exports import report_button

shell.page("Explain")
machine = shell.machine()
clip = selection.clip(machine)
record = selection.model(machine, clip)
at_s = stretch.shown(clip).middle_s
why = explanation.explanation(machine, clip, record, at_s)

explanation.verdict_card(why, record)
with st.container():
    if why.standing and len(why.standing.windows) > 1:
        explanation.timeline(why, clip)
if why.standing:
    explanation.listen(why)
with st.container(horizontal=True, vertical_alignment="center"):
    exclusion_button(clip, explanation.lone_event(why))
    mechanics_button(machine)
    report_button(
        machine,
        record,
        [clip.id],
        name=PureWindowsPath(clip.name).stem,
        holds="This clip",
        at_s=at_s,
    )
    place.link("listen", "Hear it filtered", icon=":material/headphones:", at=place.here().at)
    place.link("spectrogram", "Zoom in", icon=":material/zoom_in:", at=place.here().at)
likely_causes(why)
if why.standing:
    explanation.measurements(why)
