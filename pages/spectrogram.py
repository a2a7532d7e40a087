"""What is in this clip, in seconds, hertz and decibels?"""

from dataclasses import replace

import streamlit as st

from asd_core.explain.fault_frequencies import fault_frequencies
from asd_core.figures.inspection import Inspection
from asd_core.workspace.explaining import mechanics_of
from asd_core.workspace.speeds import shaft_speed
from pages.widgets import selection, shell, stretch
from pages.widgets.closer import inspector, orders
from pages.widgets.explain.mechanics import mechanics_button

workspace = shell.page("Spectrogram")
machine = shell.machine()
clip = selection.clip(machine)
focus = stretch.shown(clip)

with st.container(horizontal=True, vertical_alignment="bottom"):
    scale, window_s, range_db, channel = inspector.settings(focus)
    second = inspector.second_clip(machine, clip)
    mechanics_button(machine)

zoom, mechanics = inspector.zoom(focus), mechanics_of(machine)
with st.container(gap="xsmall"):
    sounds = inspector.sounds(focus, second, zoom, channel)
    turning = None
    if scale == "orders":
        turning = orders.turning(machine, [clip, *filter(None, [second])], sounds)
    speed = next(iter(turning.values())) if turning else shaft_speed(workspace, machine, clip)
    marks = (
        fault_frequencies(replace(mechanics, rpm=speed.rpm if speed else None)) if mechanics else ()
    )
    view = Inspection(sounds, zoom, "linear" if scale == "orders" else scale, marks, turning)
    inspector.spectrograms(view, focus, window_s, range_db)
    inspector.zoom_controls(focus, zoom, view.shaft_hz)
inspector.measurements(view)
