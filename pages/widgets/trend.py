"""A machine's trend, across its baselines."""

from typing import TYPE_CHECKING

import streamlit as st

from asd_core.figures.theme import CONFIG
from asd_core.figures.trend import speed_figure, trend_figure
from asd_core.workspace.machines import Machine
from asd_core.workspace.trend import machine_drifts, trend_points
from asd_core.workspace.workspace import Workspace
from pages.widgets import place
from pages.widgets.text import count

if TYPE_CHECKING:
    import pandas as pd


def trend_view(workspace: Workspace, machine: Machine, table: "pd.DataFrame") -> None:
    points = trend_points(table)
    if points.empty:
        st.caption("No clip has been scored yet.")
        return
    baselines = workspace.machines.baselines(machine.id)
    drifts = [drift for each in baselines for drift in machine_drifts(workspace, each.id)]
    figure = trend_figure(
        points,
        [(drift.start, drift.end) for drift in drifts],
        [baseline.started for baseline in baselines if baseline.started],
    )
    chart = st.plotly_chart(
        figure, config=CONFIG, on_select="rerun", selection_mode="points", key="trend"
    )
    for point in chart.selection.points:
        place.open_page("explain", workspace.clips.get(int(point["customdata"][0])))
    undated = int(table.score.notna().sum()) - len(points)
    if not points.dated.all():
        said = (
            "Drift cannot be judged, since no clip has a recording time. Put dates in the file "
            "names, or apply a table on Clips."
        )
    else:
        said = (
            "A lone ▲ is a single alarm. A shaded span is a drift: clip after clip above the usual."
        )
        said += f" Not shown: {count(undated, 'clip')} with no recording time." if undated else ""
    st.caption(f"{said} Click a point to explain it.")
    if speeds := speed_figure(points):
        st.plotly_chart(speeds, config=CONFIG, key="speed_trend")
