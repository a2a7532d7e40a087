"""One clip close up: its sound, and the timeline of a long one."""

from collections.abc import Sequence

import streamlit as st

from asd_core.audio.channels import machine_channels
from asd_core.audio.decode import read_audio
from asd_core.audio.sound import Audio
from asd_core.clock import clock
from asd_core.figures.player import PlayerRegion
from asd_core.figures.theme import CONFIG
from asd_core.figures.trend import timeline_figure
from asd_core.model.records import Assessment
from asd_core.workspace.clips import Clip
from asd_core.workspace.models import ModelRecord
from asd_core.workspace.trend import find_events
from pages.widgets import place, resources
from pages.widgets.player import player
from pages.widgets.text import count, verdict_badge

_PLAYED_S = 30
_MOST_EVENTS = 8
_LEAST_WINDOWS_FOR_TIMELINE = 3


def listen(
    clip: Clip,
    found: Assessment | None = None,
    regions: Sequence[PlayerRegion] = (),
    record: ModelRecord | None = None,
) -> None:
    """A long recording is played around its worst window. With the `record` of its model, the
    fault met before that it sounds like can be heard beside it."""
    start_s = 0.0
    if clip.duration_s > _PLAYED_S and found and found.windows:
        start_s = min(max(found.worst_window.start_s - 10, 0), clip.duration_s - _PLAYED_S)
    audio = read_audio(resources.source(clip), start_s=start_s, duration_s=_PLAYED_S)
    mono = Audio(audio.samples[(*machine_channels(audio.samples), 0)[0]], audio.rate)
    versions, starts = {"This clip": mono}, [start_s]
    known = found.known_fault if found else None
    if known and record and (sound := resources.model(record).fault_audio(known)):
        versions["Fault met before"] = sound
        starts.append(known.start_s)
    player(versions, key="clip_player", layout="compact", start_s=starts, regions=regions)


def timeline(clip: Clip, found: Assessment, record: ModelRecord) -> None:
    """Only for a long recording. Its points and events open in Explain."""
    if len(found.windows) < _LEAST_WINDOWS_FOR_TIMELINE:
        return
    chart = st.plotly_chart(
        timeline_figure(found.timeline, record.threshold, record.check_threshold),
        config=CONFIG,
        on_select="rerun",
        selection_mode="points",
        key=f"timeline_{clip.id}",
    )
    for point in chart.selection.points:
        place.open_page("explain", clip, at_s=point["customdata"][0])
    events = find_events(found)
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        said = f"{count(len(events), 'event')}, worst first:" if events else "No events."
        st.caption(f"Click a point to explain it. {said}", width="content")
        for event in events[:_MOST_EVENTS]:
            if st.button(
                f"{verdict_badge('check' if event.cause else 'anomalous', event.cause)} "
                f"{clock(event.start_s)}–{clock(event.end_s)}"
            ):
                place.open_page("explain", clip, at_s=event.peak_s)
