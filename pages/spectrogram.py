"""What is in this clip, in seconds, hertz and decibels?"""

import streamlit as st

from asd_core.explain.fault_frequencies import fault_frequencies
from asd_core.figures.inspection import Inspection
from asd_core.workspace.explaining import mechanics_of
from pages.widgets import inspector, selection, shell, stretch
from pages.widgets.mechanics import mechanics_button

shell.page("Spectrogram")
machine = shell.machine()
clip = selection.clip(machine)
focus = stretch.shown(clip)

with st.container(horizontal=True, vertical_alignment="bottom"):
    scale, window_s, range_db, channel = inspector.settings(focus)
    second = inspector.second_clip(machine, clip)
    mechanics_button(machine)

zoom = inspector.zoom(focus)
mechanics = mechanics_of(machine)
with st.container(gap="xsmall"):
    sounds = inspector.sounds(focus, second, zoom, channel)
    view = Inspection(sounds, zoom, scale, fault_frequencies(mechanics) if mechanics else ())
    inspector.spectrograms(view, focus, window_s, range_db)
    inspector.zoom_controls(focus, zoom)
inspector.measurements(view)
