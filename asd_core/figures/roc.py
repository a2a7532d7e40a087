"""ROC curves of several detectors."""

from collections.abc import Mapping

import plotly.graph_objects as go

from asd_core.evaluation.labelled import Performance
from asd_core.evaluation.metrics import PARTIAL_FALSE_ALARMS
from asd_core.figures import theme

_DASHES = ("solid", "dash", "dot", "dashdot")
_POINT = "%{y:.0f}% caught, %{x:.0f}% false alarms"


def roc_figure(performances: Mapping[str, Performance]) -> go.Figure:
    """A dot marks where each detector's verdicts fall."""
    traces = []
    for place, (name, found) in enumerate(performances.items()):
        colour, shown = theme.SERIES[place % len(theme.SERIES)], theme.plain(name)
        shared = {"name": shown, "legendgroup": shown, "hovertemplate": _POINT}
        line = {"color": colour, "dash": _DASHES[place % len(_DASHES)], "width": 2}
        alarms, caught = found.curve
        traces += [
            go.Scatter(x=100 * alarms, y=100 * caught, mode="lines", line=line, **shared),
            go.Scatter(
                x=[100 * found.verdicts.false_alarms],
                y=[100 * found.verdicts.caught],
                mode="markers",
                marker={"color": colour, "size": 10},
                showlegend=False,
                **shared,
            ),
        ]
    chance = {"type": "line", "x1": 100, "line": {"color": theme.GRID, "dash": "dot"}}
    partial = {"type": "rect", "x1": 100 * PARTIAL_FALSE_ALARMS, "line": {"width": 0}}
    partial |= {"fillcolor": theme.translucent(theme.GREY, 0.12)}
    corners = {"x0": 0, "y0": 0, "y1": 100, "layer": "below"}
    return theme.base_figure(
        traces,
        xaxis=theme.axis("False alarms (% of healthy clips)", range=(-2, 102)),
        yaxis=theme.axis("Faults caught (%)", range=(-3, 103)),
        shapes=[chance | corners, partial | corners],
        legend={"x": 1.02, "y": 1},
        showlegend=True,
        height=380,
    )
