"""The SVD page's figures."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import plotly.graph_objects as go

from asd_core.arrays import Array
from asd_core.explain.decomposition import Decomposition, ModelErrors
from asd_core.features.svd import DB_PER_NEPER, Basis
from asd_core.figures import theme
from asd_core.figures.frequency_axis import FrequencyAxis
from asd_core.figures.spectrogram import Spectrogram, shared_range, spectrogram_figure

_VALUES_SHOWN = 64
_DASHES = ("solid", "dot", "dash")
_RESIDUAL_RANGE_DB = 20
_LARGEST_DEPARTURE = 6
_LARGEST_ERROR_RATIO = 30
_ERROR_SCALE = ((0, theme.translucent(theme.GREY, 0.06)), (0.5, "#F4A261"), (1, "#A63603"))


def singular_values_figure(basis: Basis) -> go.Figure:
    used = len(basis.mean)
    values = basis.singular_values[: max(_VALUES_SHOWN, 2 * used)]
    numbers = np.arange(1, len(values) + 1)
    bars = go.Bar(
        x=numbers,
        y=values,
        name="Singular value",
        marker_color=np.where(numbers <= used, theme.BLUE, theme.translucent(theme.GREY, 0.5)),
        hovertemplate="Shape %{x}: %{y:,.0f}<extra></extra>",
    )
    kept = go.Scatter(
        x=numbers,
        y=100 * basis.variance_kept[: len(values)],
        name="Variation kept",
        yaxis="y2",
        line_color=theme.VERMILION,
        hovertemplate="Shapes 1 to %{x} keep %{y:.0f}%<extra></extra>",
    )
    right = {"overlaying": "y", "side": "right", "showgrid": False, "tickmode": "auto"}
    return theme.base_figure(
        [bars, kept],
        x=f"Shape (the first {used} are used)",
        yaxis=theme.axis("Singular value", type="log", dtick=1),
        yaxis2=theme.axis("Variation kept (%)", range=(0, 100), **right),
    )


def all_shapes_figure(parts: Decomposition) -> go.Figure:
    shapes = parts.basis.shapes
    picture = go.Heatmap(
        z=(shapes / np.abs(shapes).max(axis=0)).round(2),
        x0=1,
        y=_centres(parts.edges_hz),
        hovertemplate="Shape %{x} · %{y:,.0f} Hz · %{z:.2f}<extra></extra>",
        **_signed(1, "Weight"),
    )
    return theme.base_figure(
        [picture],
        xaxis=theme.axis("Shape", showgrid=False),
        yaxis=theme.axis("Frequency (Hz)", showgrid=False, tickformat=","),
    )


def shape_lines_figure(parts: Decomposition, shapes: Sequence[int]) -> go.Figure:
    """What one standard deviation of each shape does to the spectrum."""
    decibels = DB_PER_NEPER * parts.basis.shapes * parts.basis.spread
    lines = [
        go.Scatter(
            x=_centres(parts.edges_hz),
            y=decibels[:, shape - 1],
            name=f"Shape {shape}",
            line={"width": 1.5, "dash": _DASHES[place // len(theme.SERIES) % len(_DASHES)]},
            hovertemplate="%{x:,.0f} Hz · %{y:+.1f} dB",
        )
        for place, shape in enumerate(shapes)
    ]
    return theme.base_figure(
        lines,
        xaxis=theme.axis("Frequency (Hz)", tickformat=","),
        y="A usual swing (dB)",
        height=260,
        showlegend=True,
    )


def feature_gram_figure(parts: Decomposition) -> go.Figure:
    picture = go.Heatmap(
        z=parts.departures.astype(np.float32),
        x=parts.times_s,
        y0=1,
        hovertemplate="%{x:.2f} s · shape %{y} · %{z:+.1f} usual swings<extra></extra>",
        **_signed(_LARGEST_DEPARTURE, "Swings"),
    )
    return theme.base_figure(
        [picture], x="Time (s)", yaxis=_shape_axis(parts.shape_count), height=280
    )


def rebuild_figures(parts: Decomposition, rank: int) -> tuple[go.Figure, go.Figure]:
    """The window beside its rebuilding from the first `rank` shapes, and their difference."""
    axis = FrequencyAxis(float(parts.edges_hz[0]), float(parts.edges_hz[-1]), "linear")
    rebuilt = parts.basis.rebuild(parts.spectrogram, rank)
    heard, redrawn, residual = (
        Spectrogram(DB_PER_NEPER * each, parts.times_s[0], parts.times_s[-1], axis)
        for each in (parts.spectrogram, rebuilt, parts.spectrogram - rebuilt)
    )
    titles = ["This clip, less its steady noise", f"Rebuilt at rank {rank}"]
    limits = (-_RESIDUAL_RANGE_DB, _RESIDUAL_RANGE_DB)
    return (
        spectrogram_figure(
            [heard, redrawn], titles, db_range=shared_range([heard], 70), height=300
        ),
        spectrogram_figure(
            [residual], ["What is left over"], db_range=limits, difference=True, height=280
        ),
    )


def errors_figure(errors: ModelErrors) -> go.Figure:
    """The error of each frame, over that of each frame and shape."""
    ticks = [1, 3, 10, _LARGEST_ERROR_RATIO]
    picture = go.Heatmap(
        z=np.log10(errors.ratios + 1e-6).astype(np.float32),
        customdata=errors.ratios.astype(np.float32),
        x=errors.times_s,
        y0=1,
        zmin=0,
        zmax=np.log10(_LARGEST_ERROR_RATIO),
        colorscale=_ERROR_SCALE,
        colorbar=theme.colour_bar("× usual")
        | {"tickvals": np.log10(ticks).tolist(), "ticktext": ticks, "len": 0.75, "y": 0.36},
        hovertemplate="%{x:.2f} s · shape %{y} · %{customdata:.1f} × usual<extra></extra>",
    )
    line = go.Scatter(
        x=errors.times_s,
        y=errors.by_frame,
        yaxis="y2",
        line={"color": theme.THIS_CLIP, "width": 1.5},
        hovertemplate="%{x:.2f} s · %{y:.1f} × usual<extra></extra>",
    )
    return theme.base_figure(
        [picture, line],
        xaxis=theme.axis("Time (s)", showgrid=False),
        yaxis=_shape_axis(len(errors.ratios), domain=(0, 0.68)),
        yaxis2=theme.axis("× usual", domain=(0.74, 1), rangemode="tozero"),
        height=380,
        showlegend=False,
    )


def _centres(edges: Array) -> Array:
    return ((edges[:-1] + edges[1:]) / 2).astype(np.float32)


def _shape_axis(count: int, **options: Any) -> dict[str, Any]:
    ticks = sorted({1, *np.linspace(0, count, 5)[1:].round().astype(int).tolist()})
    return theme.axis("Shape", range=(count + 0.5, 0.5), tickvals=ticks, showgrid=False, **options)


def _signed(limit: float, title: str) -> dict[str, Any]:
    scale = {"colorscale": theme.DIFFERENCE_SCALE, "colorbar": theme.colour_bar(title)}
    return {"zmin": -limit, "zmax": limit, **scale}
