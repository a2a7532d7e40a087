"""Scores over time: a machine's clips, and the windows of one long recording."""

from collections.abc import Sequence
from datetime import datetime
from typing import TYPE_CHECKING, Any

import plotly.graph_objects as go

from asd_core.figures.theme import (
    BLUE,
    GREY,
    PURPLE,
    VERDICT_STYLES,
    VERMILION,
    base_figure,
    plain,
    translucent,
)
from asd_core.model.records import Assessment, WindowScore

if TYPE_CHECKING:
    import pandas as pd

_MEDIAN_OF = 7
_MOST_QUIET_POINTS = 1500
_MARGIN = {"l": 56, "r": 8, "t": 32, "b": 48}
_WINDOW_WORDS = {
    "normal": "Below the threshold",
    "check": "Check: may not be a fault",
    "anomalous": "Alarm",
}
_SCORE = "Score (higher is more unusual)"
_THRESHOLD_LINE = {"color": VERMILION, "dash": "dash", "width": 1.5}


def trend_figure(
    points: "pd.DataFrame",
    drifts: Sequence[tuple[datetime, datetime]] = (),
    repairs: Sequence[datetime] = (),
) -> go.Figure:
    """`points` are rows of a workspace's score table in time order. Each carries its clip's id."""
    dated = bool(points.dated.all())
    points = points.assign(x=points.time if dated else range(1, len(points) + 1))
    kind = points.verdict.mask(points.cause == "stopped", "stopped").mask(points.trained_on, "")
    looks = {"": ("Trained on", GREY, "circle-open")}
    looks |= {name: (s.word, s.colour, s.marker) for name, s in VERDICT_STYLES.items()}
    looks["stopped"] = ("Not running", PURPLE, "square")
    traces = [_markers(points[kind == k], *look) for k, look in looks.items() if (kind == k).any()]
    for place, (_, span) in enumerate(points.groupby("baseline")):
        shared = {"mode": "lines", "hoverinfo": "skip", "showlegend": place == 0}
        ends = span.iloc[[0, -1]]
        traces.append(
            go.Scatter(
                x=ends.x, y=ends.threshold, name="Alarm threshold", line=_THRESHOLD_LINE, **shared
            )
        )
        new = span[~span.trained_on & (span.cause != "stopped")]
        if dated and len(new) >= _MEDIAN_OF:
            middle = new.score.rolling(_MEDIAN_OF, center=True, min_periods=4).median()
            name = f"Median of {_MEDIAN_OF}"
            traces.append(go.Scatter(x=new.x, y=middle, name=name, line={"color": BLUE}, **shared))
    shade = {"type": "rect", "fillcolor": translucent(VERMILION, 0.12), "line": {"width": 0}}
    mark = {"type": "line", "line": {"color": GREY, "dash": "dot"}}
    shapes = [_span(start, end, "Sustained drift", shade) for start, end in drifts]
    shapes += [_span(time, time, "New baseline", mark) for time in repairs]
    x = "Recorded" if dated else "Clips, in the order added"
    return base_figure(
        traces, x=x, y=_SCORE, height=400, margin=_MARGIN, shapes=shapes if dated else []
    )


def timeline_figure(found: Assessment) -> go.Figure:
    """A point a window. Each carries its middle, in seconds."""
    per, unit = (60, "min") if found.windows[-1].end_s > 300 else (1, "s")
    traces = []
    for verdict, name in _WINDOW_WORDS.items():
        windows = [w for w in found.windows if _window_verdict(w, found.threshold) == verdict]
        size = 6 if verdict == "normal" else 11
        middles = [(w.start_s + w.end_s) / 2 for w in windows]
        style = VERDICT_STYLES[verdict]
        traces.append(
            go.Scatter(
                x=[middle / per for middle in middles],
                y=[window.score for window in windows],
                customdata=[[middle] for middle in middles],
                mode="markers",
                name=name,
                marker={"color": style.colour, "symbol": style.marker, "size": size},
                hovertemplate=f"%{{x:.1f}} {unit}: %{{y:.2f}}<extra></extra>",
            )
        )
    ends = [0, found.windows[-1].end_s / per]
    line = {"mode": "lines", "line": _THRESHOLD_LINE, "hoverinfo": "skip"}
    traces.append(go.Scatter(x=ends, y=[found.threshold] * 2, name="Alarm threshold", **line))
    return base_figure(
        traces, x=f"Time in the recording ({unit})", y="Score", height=220, margin=_MARGIN
    )


def _window_verdict(window: WindowScore, threshold: float) -> str:
    if window.score <= threshold:
        return "normal"
    return "check" if window.cause else "anomalous"


def _markers(rows: "pd.DataFrame", name: str, colour: str, symbol: str) -> go.Scatter:
    """Where there are thousands, each stretch is shown by its highest."""
    if len(rows) > _MOST_QUIET_POINTS:
        stretches = [place * _MOST_QUIET_POINTS // len(rows) for place in range(len(rows))]
        rows = rows.loc[rows.score.groupby(stretches).idxmax()]
    return go.Scatter(
        x=rows.x,
        y=rows.score,
        mode="markers",
        name=name,
        customdata=rows[["clip"]].to_numpy().tolist(),
        text=[plain(each) for each in rows["name"]],
        marker={"color": colour, "symbol": symbol, "size": 9 if len(rows) < 300 else 5},
        hovertemplate=f"%{{text}}<br>{name}, score %{{y:.2f}}<extra></extra>",
    )


def _span(start: datetime, end: datetime, text: str, look: dict[str, Any]) -> dict[str, Any]:
    place = "top left" if look["type"] == "rect" else "end"
    label = {"text": text, "textposition": place, "yanchor": "top", "textangle": 0}
    where = {"x0": start, "x1": end, "y0": 0, "y1": 1, "yref": "paper", "layer": "below"}
    return look | where | {"label": label}
