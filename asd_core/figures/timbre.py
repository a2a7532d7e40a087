"""Figures of one clip's timbre: over time, against the healthy range, and what TFS follows."""

import textwrap
from collections.abc import Sequence
from typing import Any

import numpy as np
import plotly.graph_objects as go

from asd_core.arrays import Array, runs
from asd_core.features.frame_selection import FrameSelection, seven_values
from asd_core.features.timbre import (
    DEFAULT_RECIPE,
    FEATURES,
    PREDOMINANT,
    SHIMMER,
    SOUNDS_LIKE,
    as_hz,
)
from asd_core.figures import theme
from asd_core.figures.spectrogram import Spectrogram, spectrogram_figure

NAMES = (*(name.capitalize() for name in FEATURES[:PREDOMINANT]), "Predominant frequency")
UNITS = (*["0–100"] * SHIMMER, "dB", "Hz")
_SPECTROGRAM_SHARE = 0.24
_LEFT_MARGIN = 130


def shown(feature: int, values: Array) -> Array:
    """In the unit that people read."""
    return np.round(as_hz(values)) if feature == PREDOMINANT else np.round(values.astype(float), 2)


def feature_axis(feature: int, title: str = "", **options: Any) -> dict[str, Any]:
    log = {"type": "log", "minorloglabels": "complete"} if feature == PREDOMINANT else {}
    return theme.axis(title, **log, **options)


def selected_stretches(selected: Array, start_s: float) -> list[tuple[float, float]]:
    """Start and end, in the recording, of each run of selected frames."""
    times, half = start_s + DEFAULT_RECIPE.times_s(len(selected)), DEFAULT_RECIPE.frame_s / 2
    return [(float(times[a] - half), float(times[b - 1] + half)) for a, b in runs(selected)]


def curves_figure(
    picture: Spectrogram, frames: Array, selection: FrameSelection, healthy: Sequence[Array]
) -> go.Figure:
    """The seven curves under the spectrogram, over the range of nine in ten healthy frames."""
    base = spectrogram_figure([picture])
    traces, layout = list(base.data), base.layout.to_plotly_json()
    layout["yaxis"] |= {"domain": (1 - _SPECTROGRAM_SHARE, 1), "title": None}
    layout["coloraxis"]["colorbar"] |= {
        "len": _SPECTROGRAM_SHARE + 0.04,
        "y": 1.02,
        "yanchor": "top",
    }
    layout["xaxis"] |= {"anchor": f"y{len(FEATURES) + 1}", "showgrid": True}
    times = np.round(picture.start_s + DEFAULT_RECIPE.times_s(frames.shape[1]), 3)
    selected = selection.selected(frames)
    usual = np.percentile(np.hstack(healthy), [5, 95], axis=1).T if healthy else None
    height = (1 - _SPECTROGRAM_SHARE) / len(FEATURES)
    labels = [_side_label("<b>Frequency</b><br>Hz", "y", xshift=-46)]
    for feature, (name, unit) in enumerate(zip(NAMES, UNITS, strict=True)):
        axis, values = f"y{feature + 2}", shown(feature, frames[feature])
        top = 1 - _SPECTROGRAM_SHARE - feature * height
        domain = (max(top - height, 0), top - 0.2 * height)
        layout[f"yaxis{feature + 2}"] = feature_axis(
            feature, domain=domain, nticks=4, fixedrange=True
        )
        if feature == PREDOMINANT:
            # So low a log axis has no room for a label at every minor tick.
            layout[f"yaxis{feature + 2}"]["tickvals"] = [30, 100, 300, 1000, 3000, 10_000]
        label = "<br>".join(name.split())
        labels.append(_side_label(f"<b>{label}</b><br>{unit}", axis, xshift=-46))
        look = {"yaxis": axis, "hovertemplate": f"%{{x:.2f}} s · %{{y}}<extra>{name}</extra>"}
        if usual is not None:
            low, high = shown(feature, usual[feature])
            traces.append(
                go.Scatter(
                    x=[picture.start_s, picture.end_s, picture.end_s, picture.start_s],
                    y=[low, low, high, high],
                    yaxis=axis,
                    mode="none",
                    fill="toself",
                    fillcolor=theme.translucent(theme.HEALTHY, 0.18),
                    hoverinfo="skip",
                    **_legend("Usual in healthy clips", first=feature == 0),
                )
            )
        line = {"mode": "lines", "line": {"color": theme.THIS_CLIP, "width": 1.8}}
        traces.append(
            go.Scatter(
                x=times, y=values, **line, **look, **_legend("This clip", first=feature == 0)
            )
        )
        if selection.applies[feature]:
            traces.append(
                go.Scatter(
                    x=times[selected],
                    y=values[selected],
                    mode="markers",
                    marker={"color": theme.BLUE, "size": 7},
                    **look,
                    **_legend("Selected frames (TFS)", first=feature == SHIMMER),
                )
            )
    boxes = [
        {"type": "rect", "x0": start, "x1": end, "yref": "paper", **look}
        for start, end in selected_stretches(selected, picture.start_s)
        for look in (
            {
                "y0": 1 - _SPECTROGRAM_SHARE,
                "y1": 1,
                "line": {"color": theme.ON_SPECTROGRAM, "width": 1.5},
            },
            {
                "y0": 0,
                "y1": 1 - _SPECTROGRAM_SHARE,
                "line": {"width": 0},
                "fillcolor": theme.translucent(theme.BLUE, 0.12),
            },
        )
    ]
    margin = layout["margin"] | {"l": _LEFT_MARGIN}
    return theme.base_figure(
        traces, **layout | {"height": 780, "annotations": labels, "shapes": boxes, "margin": margin}
    )


def range_figure(frames: Array, selection: FrameSelection, healthy: Sequence[Array]) -> go.Figure:
    """A row a feature: the clip among the healthy windows, without TFS and, if it is on, with."""
    clip = seven_values(frames, selection)
    usual = np.array([seven_values(each, selection) for each in healthy]).swapaxes(0, 1)
    titles = ["Mean of all frames (without TFS)", "In the selected frames (with TFS)"]
    titles = titles[: 1 + int(selection.applies.any())]
    traces, labels = [], []
    layout: dict[str, Any] = {}
    height, width = 1 / len(FEATURES), 1.06 / len(titles)
    for column, title in enumerate(titles):
        place = {"xref": "paper", "yref": "paper", "x": column * width, "y": 1, "xanchor": "left"}
        labels.append({"text": f"<b>{title}</b>", **place, "yanchor": "bottom", "showarrow": False})
        for feature in range(len(FEATURES)):
            number = column * len(FEATURES) + feature + 1
            x, y = (f"{letter}{number if number > 1 else ''}" for letter in "xy")
            across = (column * width, min(1, (column + 1) * width - 0.06))
            suffix = f" {UNITS[feature]}" if feature >= SHIMMER else ""
            layout[f"xaxis{x[1:]}"] = theme.axis(
                domain=across, anchor=y, nticks=6, ticksuffix=suffix, showgrid=False, showline=True
            )
            down = (1 - (feature + 0.62) * height, 1 - (feature + 0.12) * height)
            layout[f"yaxis{y[1:]}"] = {
                "domain": down,
                "anchor": x,
                "visible": False,
                "range": (-1, 1),
                "fixedrange": True,
            }
            values = shown(feature, usual[column, :, feature])
            own = shown(feature, clip[column][feature : feature + 1])
            traces += _range_traces(values, own, {"xaxis": x, "yaxis": y}, first=number == 1)
            if not column:
                about = "<br>".join(textwrap.wrap(SOUNDS_LIKE[FEATURES[feature]], 42))
                labels.append(_side_label(f"<b>{NAMES[feature]}</b><br>{about}", y, xshift=-20))
    return theme.base_figure(
        traces,
        height=620,
        margin={"l": 290, "r": 16, "t": 28, "b": 8},
        legend={"orientation": "h", "x": 0, "y": 0, "yanchor": "top"},
        annotations=labels,
        **layout,
    )


def correlation_figure(selection: FrameSelection) -> go.Figure:
    """Each feature's mean correlation with shimmer, against ±p."""
    others = np.delete(np.arange(len(FEATURES)), SHIMMER)
    traces = [
        go.Bar(
            x=np.round(selection.correlations[rows], 2),
            y=[NAMES[row] for row in rows],
            orientation="h",
            name=name,
            marker={"color": colour, "pattern": {"shape": pattern}},
            texttemplate="%{x:.2f}",
            textposition="outside",
            cliponaxis=False,
            hoverinfo="skip",
        )
        for name, rows, colour, pattern in (
            ("Taken from the selected frames", others[selection.applies[others]], theme.BLUE, ""),
            ("Taken from all frames", others[~selection.applies[others]], theme.GREY, "/"),
        )
        if len(rows)
    ]
    limits = [
        {
            "type": "line",
            **{"x0": x, "x1": x, "yref": "paper", "y0": 0, "y1": 1},
            "line": {"color": theme.AMBER, "dash": "dash", "width": 1.5},
            "name": f"p = ±{selection.p:g}",
            "showlegend": x > 0,
        }
        for x in (-selection.p, selection.p)
    ]
    return theme.base_figure(
        traces,
        height=320,
        xaxis=theme.axis("Correlation with shimmer (−1 to 1)", range=(-1.1, 1.1), fixedrange=True),
        yaxis=theme.axis(
            categoryarray=[NAMES[row] for row in others[::-1]], fixedrange=True, showgrid=False
        ),
        shapes=limits,
        barmode="overlay",
        showlegend=True,
    )


def _range_traces(healthy: Array, own: Array, axes: dict[str, str], *, first: bool) -> list[Any]:
    return [
        go.Scatter(
            x=[healthy.min(), healthy.max()],
            y=[0, 0],
            mode="lines",
            line={"color": theme.translucent(theme.HEALTHY, 0.25), "width": 18},
            hoverinfo="skip",
            **axes,
            **_legend("Healthy range", first=first),
        ),
        go.Scatter(
            x=healthy,
            y=np.zeros(len(healthy)),
            mode="markers",
            marker={"color": theme.HEALTHY, "size": 5},
            hoverinfo="x",
            **axes,
            **_legend("A healthy recording", first=first),
        ),
        go.Scatter(
            x=own,
            y=[0],
            mode="markers",
            marker={"color": theme.THIS_CLIP, "size": 15, "symbol": "diamond"},
            hoverinfo="x",
            **axes,
            **_legend("This clip", first=first),
        ),
    ]


def _legend(name: str, *, first: bool) -> dict[str, Any]:
    return {"name": name, "legendgroup": name, "showlegend": first}


def _side_label(text: str, axis: str, *, xshift: int) -> dict[str, Any]:
    place = {"xref": "paper", "x": 0, "xanchor": "right", "yref": f"{axis} domain", "y": 0.5}
    return {"text": text, **place, "xshift": xshift, "align": "right", "showarrow": False}
