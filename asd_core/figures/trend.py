"""Scores over time: a machine's clips, and the windows of one long recording."""

from collections.abc import Sequence
from datetime import datetime
from typing import TYPE_CHECKING, Any

import numpy as np
import plotly.graph_objects as go

from asd_core.clock import clock
from asd_core.figures.outcomes import OUTCOME_STYLES, STATE_STYLES
from asd_core.figures.score_axis import ScoreAxis
from asd_core.figures.theme import (
    BLUE,
    GREY,
    PURPLE,
    VERDICT_STYLES,
    VERMILION,
    base_figure,
    plain,
    shading,
    translucent,
)
from asd_core.figures.time_axis import time_axis
from asd_core.model.outcome import STOPPED

if TYPE_CHECKING:
    import pandas as pd

_MEDIAN_OF = 7
_MOST_QUIET_POINTS = 1500
_MARGIN = {"l": 56, "r": 8, "t": 32, "b": 48}
_WINDOW_WORDS = {
    "normal": "As usual",
    "check": "Check: raised, or not the machine",
    "anomalous": "Alarm",
}
_MEASURE_LOOKS = ((BLUE, "circle"), (PURPLE, "square"), (GREY, "diamond"))
_STATE_OPACITY = {"alert": 0.18, "urgent": 0.36}
_SCORE = "Score (higher is more unusual)"
_THRESHOLD_LINE = {"color": VERMILION, "dash": "dash", "width": 1.5}


def trend_figure(
    points: "pd.DataFrame",
    states: Sequence[tuple[datetime, datetime, str]] = (),
    repairs: Sequence[datetime] = (),
) -> go.Figure:
    """`points` are rows of a workspace's score table in time order. Each carries its clip's id.

    `states` has the start and end of each time for which the machine was not `ok`.
    """
    dated = bool(points.dated.all())
    scale = ScoreAxis(points.score.min(), points.threshold.max(), points.score.max())
    points = points.assign(x=_order(points), y=scale.position(points.score))
    kind = points.outcome.mask(points.trained_on, "")
    looks = {"": ("Trained on", GREY, "circle-open")}
    looks |= {name: (s.word, s.colour, s.marker) for name, s in OUTCOME_STYLES.items()}
    traces = [_markers(points[kind == k], *look) for k, look in looks.items() if (kind == k).any()]
    for place, (_, span) in enumerate(points.groupby("baseline")):
        shared = {"mode": "lines", "hoverinfo": "skip", "showlegend": place == 0}
        ends = span.iloc[[0, -1]]
        traces.append(
            go.Scatter(
                x=ends.x, y=ends.threshold, name="Alarm threshold", line=_THRESHOLD_LINE, **shared
            )
        )
        new = span[~span.trained_on & (span.outcome != STOPPED)]
        if dated and len(new) >= _MEDIAN_OF:
            middle = new.y.rolling(_MEDIAN_OF, center=True, min_periods=4).median()
            name = f"Median of {_MEDIAN_OF}"
            traces.append(go.Scatter(x=new.x, y=middle, name=name, line={"color": BLUE}, **shared))
    shapes = _state_shapes(states)
    shapes += map(_repair_mark, repairs)
    return base_figure(
        traces,
        x=_order_title(points),
        yaxis=scale.layout(_SCORE),
        height=400,
        margin=_MARGIN,
        shapes=shapes if dated else [],
    )


def course_figure(
    points: "pd.DataFrame",
    measures: Sequence[str],
    states: Sequence[tuple[datetime, datetime, str]] = (),
    height: int = 300,
) -> go.Figure:
    """`measures` are columns of `points`, in dB over healthy. Each point carries its clip's id."""
    traces = [
        go.Scatter(
            x=_order(points),
            y=points[name],
            name=name,
            mode="lines+markers" if len(points) < 100 else "markers",
            marker={"color": colour, "symbol": symbol, "size": 8 if len(points) < 100 else 4},
            customdata=points[["clip"]].to_numpy().tolist(),
            hovertemplate=f"{name}: %{{y:+.0f}} dB<extra></extra>",
        )
        for name, (colour, symbol) in zip(measures, _MEASURE_LOOKS, strict=False)
    ]
    return base_figure(
        traces,
        x=_order_title(points),
        y="Over healthy (dB)",
        height=height,
        margin=_MARGIN,
        shapes=_state_shapes(states) if points.dated.all() else [],
        showlegend=True,
    )


def speed_figure(points: "pd.DataFrame") -> go.Figure | None:
    """The speed of `trend_figure`'s clips: in rpm where it is known of all that have a speed."""
    heard = points.speed.notna() | points.rpm.notna()
    if not heard.any():
        return None
    in_rpm = bool(points.rpm[heard].notna().all()) or points.speed.isna().all()
    rows = points.assign(x=_order(points), y=points.rpm if in_rpm else 100 * points.speed)
    unit = "rpm" if in_rpm else "% of usual"
    trace = go.Scatter(
        x=rows.x,
        y=rows.y,
        mode="markers",
        showlegend=False,
        text=[plain(each) for each in rows["name"]],
        marker={"color": BLUE, "size": 6},
        hovertemplate=f"%{{text}}<br>%{{y:,.0f}} {unit}<extra></extra>",
    )
    # Without a least span, a steady machine's jitter would fill the height and look like a change.
    span = [0.95 * rows.y.min(), 1.05 * rows.y.max()]
    axis = {"title": {"text": f"Speed ({unit})"}, "range": span}
    return base_figure([trace], x=_order_title(points), yaxis=axis, height=220, margin=_MARGIN)


def timeline_figure(
    windows: Sequence[tuple[float, float, float, bool]],
    threshold: float,
    check_threshold: float,
    shaded: tuple[float, float] | None = None,
) -> go.Figure:
    """A point for each of an assessment's `timeline`. Each carries its middle, in seconds."""
    starts, ends, scores, excused = np.array(windows).T
    verdicts = np.select(
        [(scores > threshold) & (excused == 0), scores > check_threshold],
        ["anomalous", "check"],
        "normal",
    )
    scale = ScoreAxis(scores.min(), threshold, scores.max())
    traces = []
    for verdict, name in _WINDOW_WORDS.items():
        style, shown = VERDICT_STYLES[verdict], verdicts == verdict
        middles = (starts + ends)[shown] / 2
        size = 6 if verdict == "normal" and len(scores) >= 100 else 11
        traces.append(
            go.Scatter(
                x=middles.tolist(),
                y=scale.position(scores[shown]),
                customdata=np.column_stack([middles, scores[shown]]).tolist(),
                text=[clock(start) for start in starts[shown]],
                mode="markers",
                name=name,
                marker={"color": style.colour, "symbol": style.marker, "size": size},
                unselected={"marker": {"opacity": 1}},
                hovertemplate="From %{text}, score %{customdata[1]:.2f}<extra></extra>",
            )
        )
    line = {"mode": "lines", "line": _THRESHOLD_LINE, "hoverinfo": "skip"}
    traces.append(go.Scatter(x=[0, ends[-1]], y=[threshold] * 2, name="Alarm threshold", **line))
    return base_figure(
        traces,
        xaxis=time_axis("Time in the recording", 0, ends[-1]),
        yaxis=scale.layout("Score"),
        height=220,
        margin=_MARGIN,
        shapes=[shading(*shaded)] if shaded else [],
    )


def _order(points: "pd.DataFrame") -> Any:
    return points.time if points.dated.all() else np.arange(1, len(points) + 1)


def _order_title(points: "pd.DataFrame") -> str:
    return "Recorded" if points.dated.all() else "Clips, in the order added"


def _markers(rows: "pd.DataFrame", name: str, colour: str, symbol: str) -> go.Scatter:
    """Where there are thousands, each stretch is shown by its highest."""
    if len(rows) > _MOST_QUIET_POINTS:
        stretches = [place * _MOST_QUIET_POINTS // len(rows) for place in range(len(rows))]
        rows = rows.loc[rows.score.groupby(stretches).idxmax()]
    return go.Scatter(
        x=rows.x,
        y=rows.y,
        mode="markers",
        name=name,
        customdata=rows[["clip", "score"]].to_numpy().tolist(),
        text=[plain(each) for each in rows["name"]],
        marker={"color": colour, "symbol": symbol, "size": 9 if len(rows) < 300 else 5},
        hovertemplate=f"%{{text}}<br>{name}, score %{{customdata[1]:.2f}}<extra></extra>",
    )


def _state_shapes(states: Sequence[tuple[datetime, datetime, str]]) -> list[dict[str, Any]]:
    """Named in the legend: a brief state has no room for a label."""
    shapes, named = [], set()
    for start, end, state in states:
        style = STATE_STYLES[state]
        fill = translucent(style.colour, _STATE_OPACITY.get(state, 0.1))
        look = {"fillcolor": fill, "name": style.word, "showlegend": state not in named}
        shapes.append(shading(start, end) | look | {"legendgroup": state})
        named.add(state)
    return shapes


def _repair_mark(time: datetime) -> dict[str, Any]:
    label = {"text": "New baseline", "textposition": "end", "yanchor": "top", "textangle": 0}
    look = {"type": "line", "line": {"color": GREY, "dash": "dot"}, "label": label}
    return shading(time, time) | look
