"""Waveforms, spectra and envelope spectra, and fault frequencies marked on them."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np
import plotly.graph_objects as go

from asd_core.arrays import Array
from asd_core.audio.sound import Audio
from asd_core.explain.fault_frequencies import FaultFrequency
from asd_core.explain.signals import Spectrum
from asd_core.figures import theme
from asd_core.figures.frequency_axis import FrequencyAxis
from asd_core.figures.marks import mark_frequencies
from asd_core.figures.spectrogram import Spectrogram, pool_starts

_MOST_POINTS = 1500
_CLIP_COLOURS = (theme.THIS_CLIP, theme.HEALTHY)


def waveform_figure(sounds: Mapping[str, Audio], start_s: float) -> go.Figure:
    """Each column's lowest and highest sample, so that no peak is lost."""
    traces = []
    for (name, audio), colour in zip(sounds.items(), _CLIP_COLOURS, strict=False):
        starts = pool_starts(len(audio.samples), _MOST_POINTS)
        extremes = [each.reduceat(audio.samples, starts) for each in (np.minimum, np.maximum)]
        times = np.repeat(start_s + starts / audio.rate, 2)
        traces.append(
            _line(times, np.stack(extremes, axis=1).ravel(), name, colour, "%{x:.3f} s · %{y:.4f}")
        )
    return theme.base_figure(traces, x="Time (s)", y="Amplitude (full scale is 1)", height=300)


def spectrum_figure(
    spectra: Mapping[str, Spectrum],
    axis: FrequencyAxis,
    bin_hz: float,
    marks: Sequence[FaultFrequency] = (),
) -> go.Figure:
    traces, hovered, hover = [], [], f"%{{x}} {axis.unit} · %{{y:.1f}} dBFS"
    for (name, spectrum), colour in zip(spectra.items(), _CLIP_COLOURS, strict=False):
        shown = _peaks(spectrum.between(axis.low_hz, axis.high_hz))
        hovered.append(np.round(axis.position(shown.hz), 4))
        traces.append(_line(hovered[-1], shown.values, name, colour, hover))
    level = f"RMS level (dBFS; Hann, {bin_hz:.2g} Hz bins)"
    layout = axis.layout(np.concatenate(hovered))
    figure = theme.base_figure(traces, y=level, height=360, xaxis=layout)
    return mark_frequencies(figure, marks, axis)


def envelope_figure(
    spectra: Mapping[str, Spectrum], axis: FrequencyAxis, marks: Sequence[FaultFrequency] = ()
) -> go.Figure:
    traces = []
    hovered: list[Array] = [np.zeros(0)]
    hover = f"%{{x}} {axis.unit} · %{{y:.1f}}%"
    for (name, spectrum), colour in zip(spectra.items(), _CLIP_COLOURS, strict=False):
        shown = _peaks(spectrum.between(0, axis.high_hz))
        hovered.append(np.round(shown.hz, 4))
        traces.append(_line(hovered[-1], 100 * shown.values, name, colour, hover))
    rates = theme.axis("Repeats a second (Hz)", range=axis.span, hoverformat=".1f")
    if axis.shaft_hz:
        rates = axis.layout(np.concatenate(hovered))
    figure = theme.base_figure(traces, y="Depth of the pulsing (%)", height=360, xaxis=rates)
    return mark_frequencies(figure, marks, axis)


def difference(first: Spectrogram, second: Spectrogram, *, from_average: bool) -> Spectrogram:
    """Moment by moment for as long as both last, or from the second one's average spectrum."""
    if from_average:
        return replace(first, db=first.db - second.db.mean(axis=1, keepdims=True))
    shared_s = min(each.end_s - each.start_s for each in (first, second))
    kept = max(1, round(first.db.shape[1] * shared_s / (first.end_s - first.start_s)))
    times = (np.arange(kept) + 0.5) * shared_s / kept
    columns = (times / (second.end_s - second.start_s) * second.db.shape[1]).astype(int)
    change = first.db[:, :kept] - second.db[:, columns]
    return replace(first, db=change, end_s=first.start_s + shared_s)


def selectable(figure: go.Figure, pictures: Sequence[Spectrogram]) -> go.Figure:
    """Lets the user drag a box, which Plotly allows only where there are points to select."""
    for picture, heatmap in zip(pictures, figure.data, strict=True):
        figure.add_scatter(
            x=(picture.start_s, picture.end_s),
            y=picture.axis.span,
            xaxis=heatmap.xaxis,
            mode="markers",
            marker={"opacity": 0},
            hoverinfo="skip",
            showlegend=False,
        )
    return figure.update_layout(dragmode="select", selectdirection="d")


def _line(x: Array, y: Array, name: str, colour: str, hover: str) -> go.Scatter:
    return go.Scatter(
        x=x,
        y=y.astype(np.float32),
        name=theme.plain(name),
        mode="lines",
        opacity=0.85,
        line={"color": colour, "width": 1.2},
        hovertemplate=f"{hover}<extra></extra>",
    )


def _peaks(spectrum: Spectrum) -> Spectrum:
    """The highest point of each column, at its own frequency."""
    if len(spectrum.hz) <= _MOST_POINTS:
        return spectrum
    # Low bins stay apart, since mel and logarithmic axes spread them out.
    edges = np.unique((np.linspace(0, 1, _MOST_POINTS) ** 1.5 * len(spectrum.hz)).astype(int))
    kept = [start + int(np.argmax(spectrum.values[start:end])) for start, end in pairwise(edges)]
    return Spectrum(spectrum.hz[kept], spectrum.values[kept])
