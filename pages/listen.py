from pathlib import PurePath

import streamlit as st

from asd_core.explain.listening import Filtering
from pages.widgets import resources, selection, shell, stretch
from pages.widgets.player import player
from pages.widgets.text import escape
from pages.widgets.train.filter_report import filter_report

WHOLE_UP_TO_S = 20.0
STRETCH_S = 10.0

shell.page("Listen")
machine = shell.machine()
clip = selection.clip(machine)
record = selection.model(machine, clip)
model = resources.model(record)
filtering = Filtering(model, resources.source(clip))

start_s, duration_s = 0.0, WHOLE_UP_TO_S
if clip.duration_s > WHOLE_UP_TO_S:
    start_s, duration_s = stretch.chosen(clip).start_s(STRETCH_S), STRETCH_S

heard = filtering.compare(start_s, duration_s)
versions = {"Raw": heard.raw, "Filtered": heard.filtered, "Removed": heard.removed}
starts = [start_s] * len(versions)
if heard.healthy:
    versions["Nearest healthy"] = heard.healthy
    starts.append(heard.healthy_start_s)

change = f"{abs(heard.change_db):.1f} dB {'quieter' if heard.change_db < 0 else 'louder'}"
st.markdown(
    f"**Filtered, this clip is {change}.** "
    "*Removed* should hold only noise: if you hear a fault there, the filter is hiding it."
)
player(versions, key="listen", start_s=starts)

stem = PurePath(clip.file_name).stem
with st.container(horizontal=True, vertical_alignment="center"):
    st.caption("Download as WAV", width="content")
    for name, audio in versions.items():
        st.download_button(
            name,
            audio.encoded,
            file_name=f"{stem} ({name.lower()}).wav",
            mime="audio/wav",
            on_click="ignore",
            icon=":material/download:",
        )
    if clip.duration_s > WHOLE_UP_TO_S:
        st.download_button(
            "The whole clip, filtered",
            lambda: filtering.whole().encoded(),
            file_name=f"{stem} (filtered, whole).wav",
            mime="audio/wav",
            on_click="ignore",
            icon=":material/download:",
        )

absent = "" if heard.healthy else " Its sound is not in this workspace."
st.caption(f"The nearest healthy recording is {escape(heard.healthy_name)}, unfiltered.{absent}")
if filtering.remark:
    st.caption(filtering.remark)
else:
    filter_report(model)
