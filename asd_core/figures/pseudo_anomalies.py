"""Figures of the pseudo-anomaly generator: its points, and its AUC by i and j."""

from typing import TYPE_CHECKING, Any

import numpy as np
import plotly.graph_objects as go

from asd_core.arrays import Array
from asd_core.detectors.timbre.pool import Pool
from asd_core.features.pseudo_anomalies import PseudoAnomalyGenerator
from asd_core.figures import theme
from asd_core.figures.timbre import NAMES, UNITS, feature_axis, shown

if TYPE_CHECKING:
    import pandas as pd

_DRAWN = 200


def points_figure(
    generator: PseudoAnomalyGenerator,
    pool: Pool,
    *,
    j: float,
    healthy: Array,
    faulty: Array,
    clip: Array,
    features: tuple[int, int],
) -> go.Figure:
    """(n, 7) values of each kind, seen along two of the features."""
    x, y = features

    def points(name: str, values: Array, text: Any = None, **marker: Any) -> go.Scatter:
        return go.Scatter(
            x=shown(x, values[:, x]),
            y=shown(y, values[:, y]),
            name=name,
            text=text or name,
            mode="markers",
            marker=marker,
            hovertemplate="%{text}<extra></extra>",
        )

    def machines(name: str, chosen: list[str], **marker: Any) -> list[go.Scatter]:
        text = [theme.plain(each) for each in chosen for _ in pool.values[each]]
        rows = [pool.values[each] for each in chosen]
        return [points(name, np.vstack(rows), text, size=8, **marker)] if chosen else []

    kind = "synthetic machines" if pool.generated else "machines"
    unused = [name for name in pool.values if name not in generator.nearest]
    pseudo = generator.space.values(generator.draw(_DRAWN, j=j))
    traces = [
        points("Pseudo-anomalies", pseudo, color=theme.AMBER, symbol="x", size=6, opacity=0.6),
        *machines(f"Nearest {kind}", generator.nearest, color=theme.BLUE, symbol="square"),
        *machines(f"Further {kind}", unused, color=theme.GREY, symbol="square-open"),
        points("Healthy", healthy, color=theme.HEALTHY, size=9),
        points("Labelled faulty", faulty, color=theme.VERMILION, symbol="triangle-up", size=10),
        points("This clip", clip[None], color=theme.THIS_CLIP, symbol="diamond", size=16),
    ]
    titled = [feature_axis(each, f"{NAMES[each]} ({UNITS[each]})") for each in features]
    return theme.base_figure(traces, height=460, xaxis=titled[0], yaxis=titled[1])


def grid_figure(aucs: "pd.DataFrame") -> go.Figure:
    """A row an i and a column a j."""
    heatmap = go.Heatmap(
        z=aucs.to_numpy().round(1),
        x=[f"{j:g}" for j in aucs.columns],
        y=[str(i) for i in aucs.index],
        text=[["" if np.isnan(auc) else f"{auc:.0f}" for auc in row] for row in aucs.to_numpy()],
        texttemplate="%{text}",
        textfont={"color": "black"},
        colorscale=((0, "#F2F2F2"), (1, theme.SKY)),
        zmin=50,
        zmax=100,
        xgap=2,
        ygap=2,
        colorbar=theme.colour_bar("AUC (%)"),
        hovertemplate="i = %{y}, j = %{x}: AUC %{z}%<extra></extra>",
        hoverongaps=False,
    )
    return theme.base_figure(
        [heatmap],
        height=160 + 36 * len(aucs),
        xaxis=theme.axis("j: distance kept from healthy", type="category", showgrid=False),
        yaxis=theme.axis("i: similar machines", type="category", showgrid=False),
    )
