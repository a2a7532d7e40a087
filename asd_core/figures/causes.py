"""The spectrum in which a likely cause was found, with its lines marked."""

from collections.abc import Sequence

import numpy as np
import plotly.graph_objects as go

from asd_core.explain.causes.records import Evidence, Line
from asd_core.figures import theme

_HEADROOM = 1.22


def evidence_figure(evidence: Evidence) -> go.Figure:
    assert evidence.spectrum
    shown, is_hiss = evidence.spectrum, evidence.pattern == "hiss"
    heights = shown.values if is_hiss else np.maximum(shown.values, 0)
    traces = [
        go.Scatter(
            x=shown.hz.astype(np.float32),
            y=heights,
            name="This clip",
            line={"color": theme.THIS_CLIP, "width": 1},
            mode="lines",
            hovertemplate="%{x:.1f} Hz · %{y:.0f} dB<extra></extra>",
        )
    ]
    if evidence.harmonics:
        traces.append(_marks(evidence.harmonics, "Lines found", theme.VERMILION, "triangle-down"))
    if evidence.sidebands:
        traces.append(
            _marks(evidence.sidebands, "Sidebands", theme.BLUE, "diamond", mode="markers")
        )
    figure = theme.base_figure(
        traces,
        x="Repeats a second (Hz)" if evidence.is_of_pulsing else "Frequency (Hz)",
        y="Over the loudest healthy (dB)" if is_hiss else "Over the noise floor (dB)",
        height=300,
    )
    figure.update_xaxes(range=(shown.hz[0], shown.hz[-1]))
    if is_hiss and evidence.band_hz:
        return figure.update_layout(shapes=[theme.shading(*evidence.band_hz)])
    return figure.update_yaxes(range=(0, _HEADROOM * float(heights.max())))


def _marks(
    lines: Sequence[Line], name: str, colour: str, symbol: str, mode: str = "markers+text"
) -> go.Scatter:
    return go.Scatter(
        x=[line.hz for line in lines],
        y=[line.db for line in lines],
        text=[line.label for line in lines],
        name=name,
        mode=mode,
        textposition="top center",
        marker={"color": colour, "symbol": symbol, "size": 10},
        hovertemplate="%{text} · %{x:.1f} Hz · %{y:.0f} dB<extra></extra>",
    )
