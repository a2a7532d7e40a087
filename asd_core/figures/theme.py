"""One look for every figure. Backgrounds are clear, so the same figure suits light and dark."""

import html
from dataclasses import dataclass
from typing import Any

import plotly.graph_objects as go
from plotly.colors import sequential

# Okabe and Ito's colour-blind-safe hues, moved to a lightness that stands out on white and black.
BLUE = "#2B83C6"
VERMILION = "#D55E00"
GREEN = "#009E73"
AMBER = "#BF8700"
PURPLE = "#C46A9C"
SKY = "#3C9DC4"
GREY = "#80868F"
SERIES = (BLUE, VERMILION, GREEN, PURPLE, AMBER, SKY, GREY)

THIS_CLIP = PURPLE
HEALTHY = GREEN
LOUDER = VERMILION
QUIETER = BLUE
GRID = "rgba(128, 134, 143, 0.22)"
CLEAR = "rgba(0, 0, 0, 0)"

LEVEL_SCALE = "Magma"
"""For levels in dB."""
LEVEL_COLOURS = ("#010105", *sequential.Magma[1:])
"""The same for Plotly in a page: Streamlit takes Magma's own black for a colour to replace."""
SCORE_SCALE = ((0.0, BLUE), (0.5, "#B8B2A7"), (1.0, VERMILION))
DIFFERENCE_SCALE = ((0.0, "#08519C"), (0.25, "#6BAED6"), (0.5, "#F2F2F2"), (0.75, "#F4A261"),
                    (1.0, "#A63603"))  # fmt: skip
"""For signed differences: centre it on zero."""
ON_SPECTROGRAM = "#5CF2FF"
"""For marks drawn over `LEVEL_SCALE`, which has no such hue."""

CONFIG: dict[str, Any] = {"displayModeBar": False, "responsive": True, "showTips": False}
"""Plotly's own toolbar links to its website, and its buttons mean little to a newcomer."""


@dataclass(frozen=True)
class VerdictStyle:
    """A verdict is never colour alone."""

    colour: str
    symbol: str
    """For text."""
    marker: str
    """Plotly's name for the same shape."""
    word: str

    @property
    def label(self) -> str:
        return f"{self.symbol} {self.word}"


VERDICT_STYLES = {
    "normal": VerdictStyle(GREEN, "●", "circle", "Normal"),
    "check": VerdictStyle(AMBER, "◆", "diamond", "Check"),
    "anomalous": VerdictStyle(VERMILION, "▲", "triangle-up", "Anomalous"),
    "unusable": VerdictStyle(GREY, "✕", "x", "Unusable"),
}


def plain(text: object) -> str:
    """Users' text as Plotly will show it unchanged: no tags, `%{...}` fields or `$` formulas."""
    return html.escape(str(text), quote=False).replace("%", "&#37;").replace("$", "&#36;")


def translucent(colour: str, opacity: float) -> str:
    red, green, blue = bytes.fromhex(colour.removeprefix("#"))
    return f"rgba({red}, {green}, {blue}, {opacity})"


def axis(title: str = "", **options: Any) -> dict[str, Any]:
    """Give the unit in the title: "Time (s)"."""
    look = {"gridcolor": GRID, "linecolor": GRID, "zeroline": False, "automargin": True}
    return {"title": {"text": title, "standoff": 14}, **look, **options}


def shading(start: object, end: object) -> dict[str, Any]:
    """A shape behind a stretch of the x axis."""
    look = {"fillcolor": translucent(GREY, 0.18), "line": {"width": 0}, "layer": "below"}
    return {"type": "rect", "x0": start, "x1": end, "y0": 0, "y1": 1, "yref": "paper", **look}


def colour_bar(title: str) -> dict[str, Any]:
    return {"title": {"text": title}, "thickness": 10, "outlinewidth": 0}


def base_figure(
    traces: Any = (), *, x: str = "", y: str = "", height: int = 320, **layout: Any
) -> go.Figure:
    """A figure with axis titles `x` and `y`. Other keywords replace entries of its layout."""
    look = {
        # The default template is large, and under Streamlit holds placeholders for colours.
        "template": {"layout": {"hovermode": "closest"}},
        "height": height,
        "margin": {"l": 8, "r": 8, "t": 32, "b": 8},
        "paper_bgcolor": CLEAR,
        "plot_bgcolor": CLEAR,
        "colorway": SERIES,
        "legend": {"orientation": "h", "x": 0, "y": 1, "yanchor": "bottom"},
        "xaxis": axis(x),
        "yaxis": axis(y),
    }
    return go.Figure(list(traces), look | layout)
