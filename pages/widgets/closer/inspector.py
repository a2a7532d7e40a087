"""The Spectrogram page's controls and charts."""

from dataclasses import astuple
from typing import Literal

import numpy as np
import streamlit as st

from asd_core.audio.sound import Audio
from asd_core.audio.windows import Stretch
from asd_core.explain.sentences import band
from asd_core.figures import theme
from asd_core.figures.frequency_axis import SCALES, Scale
from asd_core.figures.inspection import LONGEST_STRETCH_S, Inspection, Zoom, read_stretch
from asd_core.workspace.clips import Clip
from asd_core.workspace.focus import Focus
from asd_core.workspace.machines import Machine
from pages.widgets import resources, stretch
from pages.widgets.player import player

_AXES: tuple[Scale | Literal["orders"], ...] = (*SCALES, "orders")
_WINDOWS_MS = (2, 4, 8, 16, 32, 64, 128, 256, 512, 1024)
_SHOWN = {"side": "Side by side", "moment": "Difference", "average": "Difference from its average"}
_SHORTEST_PLAYED_S = 0.1


def settings(focus: Focus) -> tuple[Scale | Literal["orders"], float, float, int]:
    """The frequency scale, the window in seconds, the range in dB and the channel."""
    scale = st.segmented_control(
        "Frequency axis",
        _AXES,
        format_func=str.capitalize,
        default="mel",
        required=True,
        help="An order is a multiple of the shaft's speed. A gear's or a fan's tones keep their "
        "order at any speed.",
    )
    window_ms = st.selectbox(
        "Window",
        _WINDOWS_MS,
        _WINDOWS_MS.index(256 if scale == "orders" else 32),
        format_func="{} ms".format,
        help="A short window shows clicks sharply; a long one separates tones.",
        width=120,
    )
    range_db = st.selectbox(
        "Range",
        range(20, 121, 10),
        4,
        format_func="{} dB".format,
        help="How far below the loudest sound the colours reach.",
        width=110,
    )
    channel = focus.channel + 1
    if focus.clip.channels > 1:
        channel = st.selectbox(
            "Channel",
            range(1, focus.clip.channels + 1),
            focus.channel,
            help="At first, the one that is judged.",
            width=100,
        )
    return scale, window_ms / 1000, range_db, channel - 1


def second_clip(machine: Machine, clip: Clip) -> Clip | None:
    workspace = resources.workspace()
    rows = workspace.scores.select(machine.id, ("clip", "name", "label", "usable"))
    others = sorted(
        (row for row in rows if row[3] and row[0] != clip.id), key=lambda row: row[2] != "healthy"
    )
    names = {row[0]: f"{'Healthy  ·  ' if row[2] == 'healthy' else ''}{row[1]}" for row in others}
    chosen = st.selectbox(
        "Compare with",
        names,
        None,
        format_func=names.__getitem__,
        placeholder="A second clip",
        key=f"second_{machine.id}",
    )
    return workspace.clips.get(chosen) if isinstance(chosen, int) else None


def zoom(focus: Focus) -> Zoom:
    """Another clip or stretch starts afresh."""
    return _zooms().get((focus.clip.id, focus.window)) or _whole(focus.clip, focus.middle_s)


def sounds(focus: Focus, second: Clip | None, zoom: Zoom, channel: int) -> dict[str, Audio]:
    clip = focus.clip
    found = {"This clip": _read(clip.content_hash, clip, zoom.start_s, zoom.end_s, channel)}
    if not np.ptp(found["This clip"].samples):
        st.info(
            f"Channel {channel + 1} is silent here." if clip.channels > 1 else "This is silence."
        )
    if second and second.duration_s < zoom.start_s + _SHORTEST_PLAYED_S:
        st.info(f"The second clip ends at {second.duration_s:.1f} s, before this stretch begins.")
    elif second:
        if channel == focus.channel and second.channels > 1:
            channel = stretch.shown(second).channel
        found["Second clip"] = _read(second.content_hash, second, zoom.start_s, zoom.end_s, channel)
    return found


def spectrograms(view: Inspection, focus: Focus, window_s: float, range_db: float) -> None:
    show = "side"
    if len(view.sounds) > 1:
        show = st.segmented_control(
            "Show",
            list(_SHOWN),
            format_func=_SHOWN.__getitem__,
            default=show,
            required=True,
            label_visibility="collapsed",
        )
    # A new key for each zoom clears the box that was dragged.
    key = f"spectrogram_{focus.clip.id}_{view.zoom}"

    def zoom_to_box() -> None:
        for box in st.session_state[key].selection.box:
            low, high = (float(view.axis.hz(y)) for y in box["y"])
            _set_zoom(focus, Zoom(box["x"][0], box["x"][1], low, high))

    st.plotly_chart(
        view.spectrograms(window_s, range_db, show),
        key=key,
        config=theme.CONFIG,
        on_select=zoom_to_box,
        selection_mode="box",
    )


def zoom_controls(focus: Focus, zoom: Zoom, shaft_hz: float | None) -> None:
    """With `shaft_hz`, the band is typed in orders."""
    band_field = ("order", shaft_hz, 1.0, "%.1f") if shaft_hz else ("Hz", 1, 100.0, "%.0f")
    fields = [
        (f"{end} ({unit})", per, step, digits)
        for unit, per, step, digits in (("s", 1, 0.5, "%.2f"), band_field)
        for end in ("From", "To")
    ]
    clip = focus.clip
    whole = _whole(clip, (zoom.start_s + zoom.end_s) / 2)

    def typed() -> None:
        ends = [
            was if (now := st.session_state[f"zoom {title}"]) == was / per else now * per
            for (title, per, _, _), was in zip(fields, astuple(zoom), strict=True)
        ]
        _set_zoom(focus, zoom.edited(Zoom(*ends), clip.duration_s, clip.rate))

    def shift(label: str, icon: str, by: float, possible: bool) -> None:
        start_s = min(max(0, zoom.start_s + by), clip.duration_s - abs(by))
        moved = Zoom(start_s, start_s + abs(by), zoom.low_hz, zoom.high_hz)
        st.button(label, icon=icon, disabled=not possible, on_click=_set_zoom, args=(focus, moved))

    with st.container(horizontal=True, vertical_alignment="bottom"):
        for (title, per, step, digits), value in zip(fields, astuple(zoom), strict=True):
            key = f"zoom {title}"
            st.session_state[key] = float(value / per)
            st.number_input(title, step=step, format=digits, key=key, on_change=typed, width=110)
        length_s = zoom.end_s - zoom.start_s
        shift("Earlier", ":material/chevron_left:", -length_s, zoom.start_s > 0)
        shift("Later", ":material/chevron_right:", length_s, zoom.end_s < clip.duration_s - 1e-3)
        st.button(
            "Zoom out",
            icon=":material/zoom_out:",
            disabled=np.allclose(astuple(zoom), astuple(whole)),
            on_click=_set_zoom,
            args=(focus, whole),
        )
        hint = "Drag a box on the picture to zoom in."
        if clip.duration_s > LONGEST_STRETCH_S:
            hint += f" Up to {LONGEST_STRETCH_S:.0f} s of the {clip.duration_s:,.0f} s are shown."
        st.caption(hint)


def measurements(view: Inspection) -> None:
    """Only the open tab is worked out."""
    titles = ("Spectrum", "Envelope spectrum", "Waveform", "Play")
    spectrum, envelope, waveform, play = st.tabs(titles, key="measurement", on_change="rerun")
    if spectrum.open:
        spectrum.plotly_chart(view.spectrum(), key="spectrum", config=theme.CONFIG)
    if envelope.open:
        with envelope:
            with st.container(horizontal=True, vertical_alignment="center"):
                st.caption(
                    f"How often the sound at {band(view.zoom.low_hz, view.zoom.high_hz)} pulses. "
                    "Zoom in on a band where impacts ring to bring out a bearing's or gear's rate."
                )
                top_hz = st.segmented_control(
                    "Up to",
                    (20, 100, 500, 1000),
                    format_func="to {:,} Hz".format,
                    default=500,
                    required=True,
                    label_visibility="collapsed",
                )
            st.plotly_chart(view.envelope_spectrum(top_hz), key="envelope", config=theme.CONFIG)
    if waveform.open:
        waveform.plotly_chart(view.waveform(), key="waveform", config=theme.CONFIG)
    if play.open:
        with play:
            player(view.sounds, key="stretch", layout="compact", start_s=view.zoom.start_s)


def _whole(clip: Clip, around_s: float) -> Zoom:
    """All of the recording, or as much of a long one as is shown at once."""
    start_s = max(0, min(around_s - LONGEST_STRETCH_S / 2, clip.duration_s - LONGEST_STRETCH_S))
    return Zoom(start_s, clip.duration_s, 0, clip.rate / 2).within(clip.duration_s, clip.rate)


def _zooms() -> dict[tuple[int, Stretch], Zoom]:
    zooms: dict[tuple[int, Stretch], Zoom] = st.session_state.setdefault("zooms", {})
    return zooms


def _set_zoom(focus: Focus, zoom: Zoom) -> None:
    _zooms()[focus.clip.id, focus.window] = zoom.within(focus.clip.duration_s, focus.clip.rate)


@st.cache_resource(max_entries=4, show_spinner=False)
def _read(content_hash: str, _clip: Clip, start_s: float, end_s: float, channel: int) -> Audio:
    return read_stretch(resources.source(_clip), start_s, end_s, channel)
