"""Marks a machine's frequencies on a figure."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import cycle

import plotly.graph_objects as go

from asd_core.explain.fault_frequencies import FaultFrequency
from asd_core.figures import theme
from asd_core.figures.frequency_axis import FrequencyAxis

_COLOURS = (theme.GREY, theme.BLUE, theme.VERMILION, theme.AMBER, theme.SKY)
_DASHES = ("dot", "dash", "dashdot")
_MOST_NAMED = 4
_LABEL_ROOM = {"x": 0.016, "y": 0.045}
"""The share of each axis that one label covers."""


@dataclass(frozen=True)
class _Line:
    place: float
    multiple: int
    part: str
    colour: str
    dash: str


def mark_frequencies(
    figure: go.Figure, marks: Sequence[FaultFrequency], axis: FrequencyAxis, *, on: str = "x"
) -> go.Figure:
    """A line at each harmonic, across axis `on`. Lines too close to label apart share a label,
    which names them all: a peak there could be any of them."""
    low, high = axis.span
    lines = [
        _Line(place, multiple, mark.short, colour, dash)
        for mark, colour, dash in zip(marks, cycle(_COLOURS), cycle(_DASHES), strict=False)
        for multiple in range(1, mark.harmonics + 1)
        if low < (place := float(axis.position(multiple * mark.hz))) <= high
    ]
    across = "y" if on == "x" else "x"
    shapes = [
        {
            "type": "line",
            f"{across}ref": "paper",
            "line": {"color": _colour([line], on), "width": 1, "dash": line.dash},
            **{f"{on}0": line.place, f"{on}1": line.place, f"{across}0": 0, f"{across}1": 1},
        }
        for line in lines
    ]
    labels = [
        {
            "text": _label(group),
            "font": {"color": _colour(group, on), "size": 11},
            "bgcolor": theme.CLEAR if on == "x" else "rgba(0, 0, 0, 0.55)",
            "textangle": -90 if on == "x" else 0,
            "xanchor": "right",
            "yanchor": "top" if on == "x" else "middle",
            "showarrow": False,
            f"{across}ref": "paper",
            on: group[0].place,
            across: 1,
        }
        for group in _crowds(lines, _LABEL_ROOM[on] * (high - low))
    ]
    return figure.update_layout(
        shapes=[*figure.layout.shapes, *shapes], annotations=[*figure.layout.annotations, *labels]
    )


def _crowds(lines: Sequence[_Line], room: float) -> list[list[_Line]]:
    """In rising order, each less than `room` wide."""
    groups: list[list[_Line]] = []
    for line in sorted(lines, key=lambda line: line.place):
        if not groups or line.place - groups[-1][0].place > room:
            groups.append([])
        groups[-1].append(line)
    return groups


def _label(group: Sequence[_Line]) -> str:
    """In a large crowd, only each part's lowest line is named."""
    named, rest = list(group), ""
    if len(group) > _MOST_NAMED:
        lowest = {line.part: line for line in reversed(group)}
        named = [line for line in group if lowest[line.part] is line]
        rest = " and multiples" * (len(named) < len(group))
    return (
        " · ".join(f"{line.multiple} × " * (line.multiple > 1) + line.part for line in named) + rest
    )


def _colour(group: Sequence[_Line], on: str) -> str:
    return min(group, key=lambda line: line.multiple).colour if on == "x" else theme.ON_SPECTROGRAM
