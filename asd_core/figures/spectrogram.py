"""Spectrograms pooled to the screen by maximum, so that a click or a thin tone always shows."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import plotly.graph_objects as go

from asd_core.arrays import Array
from asd_core.audio.sound import Audio
from asd_core.explain.signals import POINTS_A_BIN, tone_power
from asd_core.features.spectra import POWER_FLOOR, frame_length, to_db
from asd_core.figures import theme
from asd_core.figures.frequency_axis import FrequencyAxis, Scale

_PANEL_GAP = 0.02


@dataclass(frozen=True)
class Spectrogram:
    db: Array
    """(rows, columns) in dBFS, the lowest frequency first. Rows are equally wide on `axis`.

    A sine reads its RMS level.
    """
    start_s: float
    end_s: float
    axis: FrequencyAxis


def spectrogram(
    audio: Audio,
    *,
    start_s: float = 0,
    scale: Scale = "mel",
    window_s: float = 0.032,
    low_hz: float = 0,
    high_hz: float | None = None,
    rows: int = 200,
    columns: int = 600,
) -> Spectrogram:
    """Of mono `audio`, which begins `start_s` into its recording."""
    size = frame_length(window_s, audio.rate)
    count = len(audio.samples)
    hop = int(np.clip(count // columns, max(1, size // 32), size // 2))
    axis = FrequencyAxis(low_hz, high_hz or audio.rate / 2, scale)
    top = POINTS_A_BIN * size // 2
    edges = axis.edges_hz(rows) * POINTS_A_BIN * size / audio.rate
    # A row that holds no point of the spectrum shows the one nearest to its middle.
    firsts = np.minimum(np.ceil(edges[:-1]), np.round((edges[:-1] + edges[1:]) / 2))
    firsts = np.minimum(firsts.astype(int), top)
    last = max(int(edges[-1]), firsts[-1])
    padded = np.pad(audio.samples, (size // 2, size // 2 - 1), mode="reflect")
    frames = np.concatenate(
        [
            np.maximum.reduceat(power[:, : last + 1], firsts, axis=1)
            for power in tone_power(padded, size=size, hop=hop)
        ]
    ).T
    pooled = np.maximum.reduceat(frames, pool_starts(frames.shape[1], columns), axis=1)
    pooled[edges[:-1] > top] = 0
    return Spectrogram(to_db(pooled), start_s, start_s + audio.duration_s, axis)


def pool_starts(count: int, most: int) -> Array:
    """Where each of up to `most` even stretches of `count` values begins."""
    return np.linspace(0, count, min(count, most), endpoint=False).astype(int)


def shared_range(pictures: Sequence[Spectrogram], range_db: float = 60) -> tuple[float, float]:
    """One colour scale for all, from their loudest sound down by `range_db`. Silence is darkest."""
    top = max(float(np.ceil(np.percentile(picture.db, 99.95))) for picture in pictures)
    top = max(top, 10 * math.log10(POWER_FLOOR) + range_db)
    return top - range_db, top


def heatmap(picture: Spectrogram, unit: str, **options: Any) -> go.Heatmap:
    rows, columns = picture.db.shape
    width = (picture.end_s - picture.start_s) / columns
    place = f"%{{x:.2f}} s · %{{y}} {picture.axis.unit}"
    return go.Heatmap(
        z=picture.db.astype(np.float32),
        x0=picture.start_s + width / 2,
        dx=width,
        y=_row_positions(picture.axis, rows),
        zsmooth="fast",
        hovertemplate=f"{place} · %{{z:.1f}} {unit}<extra></extra>",
        hoverongaps=False,
        **options,
    )


def spectrogram_figure(
    pictures: Sequence[Spectrogram],
    titles: Sequence[str] = (),
    *,
    db_range: tuple[float, float] | None = None,
    difference: bool = False,
    height: int = 340,
) -> go.Figure:
    """Side by side, on one colour scale and the first one's frequency axis. Titles are escaped."""
    low, high = db_range or shared_range(pictures)
    first, unit = pictures[0], "dB" if difference else "dBFS RMS"
    positions = _row_positions(first.axis, len(first.db))
    layout: dict[str, Any] = {
        "yaxis": first.axis.layout(positions, showgrid=False),
        "coloraxis": {
            "colorscale": theme.DIFFERENCE_SCALE if difference else theme.LEVEL_COLOURS,
            "cmin": low,
            "cmax": high,
            "colorbar": theme.colour_bar(unit.replace(" ", "<br>")),
        },
        "annotations": [],
    }
    traces = []
    width = (1 + _PANEL_GAP) / len(pictures)
    for panel, picture in enumerate(pictures):
        name = _time_axis(panel)
        traces.append(heatmap(picture, unit, coloraxis="coloraxis", xaxis=name))
        layout[name.replace("x", "xaxis")] = theme.axis(
            "Time (s)",
            range=(picture.start_s, picture.end_s),
            domain=(panel * width, min(1, (panel + 1) * width - _PANEL_GAP)),
            showgrid=False,
            anchor="y",
        )
    for panel, title in enumerate(titles):
        place = {"xref": f"{_time_axis(panel)} domain", "yref": "paper", "x": 0, "y": 1}
        anchor = {"xanchor": "left", "yanchor": "bottom", "showarrow": False}
        layout["annotations"].append({"text": theme.plain(title), **place, **anchor})
    return theme.base_figure(traces, height=height, **layout)


def _time_axis(panel: int) -> str:
    return f"x{panel + 1}" if panel else "x"


def _row_positions(axis: FrequencyAxis, rows: int) -> Array:
    edges = np.linspace(*axis.span, rows + 1)
    return np.round((edges[:-1] + edges[1:]) / 2, 4)
