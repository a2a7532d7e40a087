"""The Map: a point for each clip, in one panel or several."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from asd_core.arrays import Array
from asd_core.figures import theme
from asd_core.figures.outcomes import OUTCOME_STYLES

COLOURINGS = ("score", "verdict", "label", "domain")
_PANEL_GAP = 0.03
_MOST_WITHOUT_WEBGL = 3000
_MARKERS = ("circle", "square", "diamond", "triangle-up", "x", "star", "cross")
_LABELS = {
    "healthy": ("Healthy", theme.GREEN, "circle"),
    "faulty": ("Faulty", theme.VERMILION, "triangle-up"),
    "": ("No label", theme.GREY, "square"),
}
_UNSCORED = ("Not scored", theme.GREY, "circle-open")

Group = tuple[str, Array, dict[str, Any]]
"""A legend entry, which clips it has, and their marker."""


def map_figure(
    clips: pd.DataFrame,
    points: Array,
    titles: Sequence[str],
    *,
    colour_by: str,
    ringed: Sequence[int] = (),
    lasso: bool = False,
    ranges: Mapping[str, Sequence[float]] | None = None,
) -> go.Figure:
    """`clips` are rows of the workspace's score table, and `points` (panels, clips, 2).

    Each point's custom data is its clip's id. `ranges` is the zoom, by the axes' names.
    """
    ids, hovers = clips["clip"].to_numpy(), _hover_texts(clips)
    kind = go.Scatter if len(clips) <= _MOST_WITHOUT_WEBGL else go.Scattergl
    size, width = (11 if len(clips) < 200 else 7), (1 + _PANEL_GAP) / len(points)
    traces, headings = [], []
    layout: dict[str, Any] = {}
    for panel, (places, title) in enumerate(zip(points, titles, strict=True)):
        number = str(panel + 1) if panel else ""
        axes = {"xaxis": f"x{number}", "yaxis": f"y{number}", "mode": "markers"}
        for name, rows, marker in _groups(clips, colour_by):
            traces.append(
                kind(
                    x=places[rows, 0],
                    y=places[rows, 1],
                    customdata=ids[rows].tolist(),
                    text=hovers[rows],
                    hovertemplate="%{text}<extra></extra>",
                    marker={"size": size, "opacity": 0.85, **marker},
                    unselected={"marker": {"opacity": 0.85}},
                    name=name,
                    legendgroup=name,
                    showlegend=False,
                    **axes,
                )
            )
            if not panel:
                traces.append(_legend_entry(name, marker))
        rings = places[np.isin(ids, ringed)]
        ring = {"symbol": "circle-open", "size": size + 10, "color": theme.THIS_CLIP}
        look = {"marker": ring | {"line": {"width": 2.5}}, "hoverinfo": "skip", "showlegend": False}
        traces.append(kind(x=rings[:, 0], y=rings[:, 1], **look, **axes))
        bare = {"showticklabels": False, "showgrid": False, "showline": True, "mirror": True}
        domain = (panel * width, min(1, (panel + 1) * width - _PANEL_GAP))
        layout[f"xaxis{number}"] = theme.axis("", domain=domain, anchor=f"y{number}", **bare)
        layout[f"yaxis{number}"] = theme.axis("", anchor=f"x{number}", **bare)
        corner = {"xref": f"x{number} domain", "yref": "paper", "x": 0, "y": 1, "xanchor": "left"}
        headings.append({"text": title, "yanchor": "bottom", "yshift": 10, **corner})
    for name, ends in (ranges or {}).items():
        layout[name]["range"] = ends
    return theme.base_figure(
        traces,
        height=420,
        annotations=[heading | {"showarrow": False} for heading in headings if heading["text"]],
        coloraxis=_score_colours(clips),
        legend={"orientation": "h", "x": 0, "y": -0.01, "yanchor": "top"},
        showlegend=True,
        dragmode="lasso" if lasso else "zoom",
        hovermode="closest",
        **layout,
    )


def _legend_entry(name: str, marker: dict[str, Any]) -> go.Scatter:
    """Plotly would draw a marker of many colours in black."""
    colour = theme.GREY if "coloraxis" in marker else marker["color"]
    look = {"color": colour, "symbol": marker["symbol"], "size": 10}
    return go.Scatter(x=[None], y=[None], mode="markers", marker=look, name=name, legendgroup=name)


def _groups(clips: pd.DataFrame, colour_by: str) -> Iterator[Group]:
    """A score is shown as a colour, on the marker of its verdict."""
    column = clips["outcome" if colour_by in ("score", "verdict") else colour_by]
    styles = {
        verdict: (style.word, style.colour, style.marker)
        for verdict, style in OUTCOME_STYLES.items()
    } | {"": _UNSCORED}
    if colour_by == "label":
        styles = _LABELS
    elif colour_by == "domain":
        column, styles = _domain_styles(column)
    else:
        # A clip that was learned from always looks normal, which says nothing.
        column = column.mask(clips["trained_on"], "trained on")
        styles = {"trained on": ("Trained on", theme.SKY, "hexagon"), **styles}
    for value, (name, colour, symbol) in styles.items():
        rows = (column == value).to_numpy()
        marker: dict[str, Any] = {"color": colour, "symbol": symbol}
        if colour_by == "score" and clips["score"][rows].notna().all():
            marker |= {"color": clips["score"][rows].to_numpy(), "coloraxis": "coloraxis"}
        if rows.any():
            yield name, rows, marker


def _domain_styles(domains: pd.Series) -> tuple[pd.Series, dict[str, tuple[str, str, str]]]:
    commonest = domains[domains != ""].value_counts().index[: len(theme.SERIES) - 1]
    styles = {
        str(domain): (theme.plain(domain), colour, marker)
        for domain, colour, marker in zip(commonest, theme.SERIES, _MARKERS, strict=False)
    }
    rest = "Other or not given" if (~domains.isin([*commonest, ""])).any() else "Not given"
    return domains.where(domains.isin(commonest), ""), styles | {"": (rest, theme.GREY, "cross")}


def _score_colours(clips: pd.DataFrame) -> dict[str, Any]:
    """Grey at the threshold, and full colour at a typical score on either side of it."""
    scores = clips["score"].dropna()
    if scores.empty:
        return {}
    threshold = float(clips["threshold"].iloc[0])
    under, over = threshold - scores[scores <= threshold], scores[scores > threshold] - threshold
    below = max(float(np.median(under)) if len(under) else 1, 1e-3)
    # The healthy scores set the scale, so that a gross fault cannot wash out the others.
    above = float(np.clip(over.quantile(0.25) if len(over) else below, below / 4, below))
    low, high = threshold - below, threshold + above
    stops = (0, below / (below + above), 1)
    ticks = {
        "tickvals": [low, threshold, high],
        "ticktext": [f"≤ {low:.2f}", "Threshold", f"≥ {high:.2f}"],
    }
    return {
        "colorscale": [(at, stop[1]) for at, stop in zip(stops, theme.SCORE_SCALE, strict=True)],
        "cmin": low,
        "cmax": high,
        "colorbar": theme.colour_bar("Score") | ticks,
    }


def _hover_texts(clips: pd.DataFrame) -> Array:
    def text(name: str, verdict: str, score: float, label: str) -> str:
        facts = [OUTCOME_STYLES[verdict].label] if verdict else []
        facts += [] if np.isnan(score) else [f"score {score:.2f}"]
        facts += [f"labelled {label}"] if label else []
        return f"{theme.plain(name)}<br>{' · '.join(facts)}"

    return np.array(
        [*map(text, *(clips[c] for c in ("name", "outcome", "score", "label")))], object
    )
