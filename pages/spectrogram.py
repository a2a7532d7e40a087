"""What is in this clip, in seconds, hertz and decibels?"""

import streamlit as st

from asd_core.explain.fault_frequencies import fault_frequencies
from asd_core.figures.inspection import Inspection
from asd_core.workspace.explaining import mechanics_of
from pages.widgets import inspector, selection, shell
from pages.widgets.mechanics import mechanics_button

shell.page("Spectrogram")
machine = shell.machine()
clip = selection.clip(machine)

with st.container(horizontal=True, vertical_alignment="bottom"):
    scale, window_s, range_db, channel = inspector.settings(clip)
    second = inspector.second_clip(machine, clip)
    mechanics_button(machine)

zoom = inspector.zoom(clip)
mechanics = mechanics_of(machine)
with st.container(gap="xsmall"):
    sounds = inspector.sounds(clip, second, zoom, channel)
    view = Inspection(sounds, zoom, scale, fault_frequencies(mechanics) if mechanics else ())
    inspector.spectrograms(view, clip, window_s, range_db)
    inspector.zoom_controls(clip, zoom)
inspector.measurements(view)
