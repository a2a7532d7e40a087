"""The figures of an explanation, for the Explain page and the report alike."""

from dataclasses import astuple
from typing import Any

import numpy as np
import plotly.graph_objects as go

from asd_core.arrays import Array, runs, spread_evenly
from asd_core.explain.comparison import HealthyRange
from asd_core.explain.explanation import Explanation, Standing
from asd_core.explain.sentences import band, hertz
from asd_core.features.timbre_words import WORDS
from asd_core.figures import theme
from asd_core.figures.frequency_axis import FrequencyAxis
from asd_core.figures.player import PlayerRegion
from asd_core.figures.spectrogram import pool_starts
from asd_core.figures.time_axis import time_axis
from asd_core.figures.trend import timeline_figure

VIEW_NAMES = {"steady": "Steady sound", "impacts": "Peaks", "fine": "Tones"}
_VIEW_AXES = {
    "steady": "Level between peaks (dBFS per Hz)",
    "impacts": "Loudest moments (dBFS per FFT bin)",
    "fine": "RMS level of a tone (dBFS)",
}
_VIEW_OF_KIND = {"tone": "fine", "clicks": "impacts", "knocks": "impacts", "burst": "impacts"}
_MARKED_DB = 1.0
_AROUND_A_TONE_HZ = 150
_MOST_POINTS = 700
_MOST_HEALTHY_DOTS = 400
_FARTHEST_SPANS = 2
_HEIGHT = 300


def player_inputs(why: Explanation) -> dict[str, Any]:
    """Keywords for the player: the window and its regions, beside the nearest healthy one."""
    assert why.sound and why.nearest
    versions, starts = {"This clip": why.sound}, [why.start_s]
    if why.nearest.sound:
        versions["Nearest healthy"] = why.nearest.sound
        starts.append(why.nearest.start_s)
    if why.known_fault and why.known_fault.sound:
        versions["Fault met before"] = why.known_fault.sound
        starts.append(why.known_fault.start_s)
    regions = [
        PlayerRegion(r.start_s, r.end_s, r.low_hz, r.high_hz, r.label, r.healthy_start_s)
        for r in why.regions
    ]
    return {"versions": versions, "regions": regions, "start_s": starts}


def telling_view(why: Explanation) -> str:
    """The view of the spectrum in which the strongest change shows best."""
    return _VIEW_OF_KIND.get(why.changes[0].kind, "steady") if why.changes else "steady"


def range_figure(why: Explanation, view: str) -> go.Figure:
    """The spectrum against the healthy range, with what lies outside that range filled in."""
    spectrum = why.spectra[view]
    axis = FrequencyAxis(0, float(spectrum.hz[-1]))
    if view == telling_view(why) == "fine":
        # Across the whole spectrum, one tone is thinner than a pixel.
        tone = why.changes[0]
        margin = max(_AROUND_A_TONE_HZ, tone.high_hz - tone.low_hz)
        axis = FrequencyAxis(max(0, tone.low_hz - margin), min(axis.high_hz, tone.high_hz + margin))
        shown = (spectrum.hz >= axis.low_hz) & (spectrum.hz <= axis.high_hz)
        spectrum = HealthyRange(*(values[shown] for values in astuple(spectrum)))
    x = np.round(axis.position(spectrum.hz), 4)
    healthy = _area([(x, spectrum.lowest, spectrum.highest)], "Healthy range", theme.HEALTHY, 0.25)
    own = go.Scatter(
        x=x,
        y=spectrum.level,
        name="This clip",
        mode="lines",
        line={"color": theme.THIS_CLIP, "width": 1 if view == "fine" else 2},
        hovertemplate="%{x} Hz · %{y:.1f} dB<extra></extra>",
    )
    marks = [theme.shading(*axis.position(np.array([c.low_hz, c.high_hz]))) for c in why.changes]
    return theme.base_figure(
        [healthy, own, *_outside(spectrum, x)],
        y=_VIEW_AXES[view],
        height=_HEIGHT,
        xaxis=axis.layout(x),
        shapes=marks,
    )


def course_figure(why: Explanation) -> go.Figure:
    """The detector's score of each moment; where it has none, the strongest change over time."""
    shapes = [
        theme.shading(region.start_s, region.end_s)
        for region in why.regions
        if region.start_s is not None and region.end_s is not None
        if region.end_s - region.start_s < 0.9 * (why.end_s - why.start_s)
    ]
    traces, title = _frame_scores(why) if why.frames else _strongest_change(why)
    return theme.base_figure(
        traces,
        height=_HEIGHT,
        showlegend=True,
        xaxis=time_axis("Time", why.start_s, why.end_s, range=(why.start_s, why.end_s)),
        yaxis=theme.axis(title, rangemode="tozero"),
        shapes=shapes,
    )


def _frame_scores(why: Explanation) -> tuple[list[go.Scatter], str]:
    assert why.frames
    times, excess, selected = (
        why.start_s + why.frames.times_s,
        why.frames.excess,
        why.frames.selected,
    )
    traces = [_course(times, excess, "Each moment's part in the score")]
    if selected is not None and selected.any():
        picked = {"x": times[selected], "y": excess[selected], "marker": {"color": theme.BLUE}}
        traces.append(go.Scatter(name="Picked by the detector", mode="markers", **picked))
    return traces, "Score (0 is as usual)"


def _strongest_change(why: Explanation) -> tuple[list[go.Scatter], str]:
    change = why.changes[0] if why.changes else None
    name, values = "Whole sound", why.level
    if change and change.course is not None:
        where = hertz(change.tone_hz) if change.tone_hz else band(change.low_hz, change.high_hz)
        name, values = f"This clip at {where}", change.course
    assert values is not None
    own = _course(np.linspace(why.start_s, why.end_s, len(values)), values, name)
    if change is None or change.faint or change.kind in ("rhythm", "pattern"):
        return [own], "dB from its median"
    low, high = (np.full(2, limit) for limit in change.gap.healthy)
    name = "Healthy peaks" if _VIEW_OF_KIND.get(change.kind) == "impacts" else "Healthy range"
    healthy = _area([(np.array([why.start_s, why.end_s]), low, high)], name, theme.HEALTHY, 0.25)
    return [healthy, own], "dB from the usual"


def standing_figure(standing: Standing, verdict: str) -> go.Figure:
    """Each healthy score as a dot, with the thresholds and this clip's."""
    style = theme.VERDICT_STYLES[verdict]
    healthy = np.sort(standing.healthy_scores)
    healthy = healthy[spread_evenly(len(healthy), _MOST_HEALTHY_DOTS)]
    dots = go.Scatter(
        x=healthy,
        y=np.arange(len(healthy)) * 0.618 % 1 - 0.5,
        name="Healthy recordings",
        mode="markers",
        marker={"color": theme.translucent(theme.HEALTHY, 0.8), "size": 7},
        hovertemplate="Healthy: %{x:.2f}<extra></extra>",
    )
    # A gross fault's score would squeeze all the others into one dot.
    farthest = standing.threshold + _FARTHEST_SPANS * (standing.threshold - healthy[0])
    off_scale = standing.score > farthest
    own = go.Scatter(
        x=[min(standing.score, farthest)],
        y=[0],
        name="This clip",
        mode="markers+text",
        text=[f"{standing.score:.1f}, off the scale  " if off_scale else ""],
        textposition="middle left",
        marker={"color": style.colour, "symbol": style.marker, "size": 18},
        hovertemplate=f"This clip: {standing.score:.2f}<extra></extra>",
    )
    limits = (
        (standing.check_threshold, "Check", theme.AMBER, "right"),
        (standing.threshold, "Alarm", theme.VERMILION, "left"),
    )
    return theme.base_figure(
        [dots, own],
        x="Score (higher is more unusual)",
        height=170,
        yaxis={"visible": False, "range": (-0.8, 1.2), "fixedrange": True},
        shapes=[_limit(colour, x0=at, x1=at, y0=-0.8, y1=1.2) for at, _, colour, _ in limits],
        annotations=[
            {"text": name, "x": at, "y": 1, "xanchor": side, "showarrow": False}
            for at, name, _, side in limits
        ],
    )


def explained_timeline(why: Explanation) -> go.Figure:
    """The whole recording, with the explained window shaded."""
    assert why.standing
    limits = why.standing.threshold, why.standing.check_threshold
    return timeline_figure(why.standing.windows, *limits, shaded=(why.start_s, why.end_s))


def features_figure(why: Explanation) -> go.Figure:
    names = sorted(why.features, key=lambda name: abs(why.features[name]))
    values = [why.features[name] for name in names]
    bars = go.Bar(
        x=values,
        y=[theme.plain(WORDS[n].noun if n in WORDS else n).capitalize() for n in names],
        orientation="h",
        marker={"color": [theme.LOUDER if value > 0 else theme.QUIETER for value in values]},
        hovertemplate="%{x:+.1f}<extra></extra>",
    )
    return theme.base_figure([bars], x="Standard deviations from healthy", height=_HEIGHT)


def _limit(colour: str, **ends: float) -> dict[str, Any]:
    return {"type": "line", "line": {"color": colour, "dash": "dash", "width": 1.5}, **ends}


def _outside(spectrum: HealthyRange, x: Array) -> list[go.Scatter]:
    traces = []
    for name, colour, limit, sign in (
        ("Louder", theme.LOUDER, spectrum.highest, 1),
        ("Quieter", theme.QUIETER, spectrum.lowest, -1),
    ):
        beyond = sign * (spectrum.level - limit)
        parts = []
        for a, b in runs(beyond > 0):
            if beyond[a:b].max() > _MARKED_DB:
                # It starts and ends between bands, where the two drawn lines cross.
                first = a - beyond[a] / (beyond[a] - beyond[a - 1]) if a else a
                last = b - 1 + (beyond[b - 1] / (beyond[b - 1] - beyond[b]) if b < len(x) else 0)
                places, bands = [first, *range(a, b), last], np.arange(len(x))
                at, low, high = (np.interp(places, bands, y) for y in (x, limit, spectrum.level))
                parts.append((at, low, high))
        if parts:
            traces.append(_area(parts, name, colour, 0.75))
    return traces


def _area(
    parts: list[tuple[Array, Array, Array]], name: str, colour: str, opacity: float
) -> go.Scatter:
    """Filled between the second and third array of each part."""
    x = np.concatenate([np.concatenate([x, x[::-1], [np.nan]]) for x, _, _ in parts])
    y = np.concatenate([np.concatenate([low, high[::-1], [np.nan]]) for _, low, high in parts])
    return go.Scatter(
        x=x.astype(np.float32),
        y=y.astype(np.float32),
        name=name,
        mode="none",
        fill="toself",
        fillcolor=theme.translucent(colour, opacity),
        hoverinfo="skip",
    )


def _course(times: Array, values: Array, name: str) -> go.Scatter:
    starts = pool_starts(len(values), _MOST_POINTS)
    return go.Scatter(
        x=times[starts].astype(np.float32),
        y=np.maximum.reduceat(values, starts).astype(np.float32),
        name=name,
        mode="lines",
        line={"color": theme.THIS_CLIP, "width": 1.2},
        hovertemplate="%{x:.2f} s · %{y:.1f}<extra></extra>",
    )
