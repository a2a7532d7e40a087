"""A machine's trend, across its baselines."""

from typing import TYPE_CHECKING

import streamlit as st

from asd_core.figures.theme import CONFIG
from asd_core.figures.trend import course_figure, speed_figure, trend_figure
from asd_core.workspace.machines import Machine
from asd_core.workspace.monitoring.cases import cases
from asd_core.workspace.monitoring.course import course
from asd_core.workspace.monitoring.tracking import state_spans
from asd_core.workspace.trend import trend_points
from asd_core.workspace.workspace import Workspace
from pages.widgets import place
from pages.widgets.text import count, escape

if TYPE_CHECKING:
    import pandas as pd
    import plotly.graph_objects as go


def trend_view(workspace: Workspace, machine: Machine, table: "pd.DataFrame") -> None:
    points = trend_points(table)
    if points.empty:
        st.caption("No clip has been scored yet.")
        return
    baselines = workspace.machines.baselines(machine.id)
    states = [span for each in baselines for span in state_spans(workspace, each.id)]
    repairs = [baseline.started for baseline in baselines if baseline.started]
    clip_chart(workspace, trend_figure(points, states, repairs), "trend")
    undated = int(table.score.notna().sum()) - len(points)
    if not points.dated.all():
        said = (
            "No clip has a recording time, so they count in the order added. Put dates in the "
            "file names, or apply a table on Clips."
        )
    else:
        said = "Shading shows the machine's state, which a lone ▲ does not make an alert."
        said += f" Not shown: {count(undated, 'clip')} with no recording time." if undated else ""
    st.caption(f"{said} Click a point to explain it.")
    for case in cases(workspace, machine)[:1]:
        followed, measures = course(workspace, case)
        if measures and not case.is_stray:
            st.markdown(f"**What has changed in case {case.number}** · {escape(case.title)}")
            clip_chart(workspace, course_figure(followed, measures, states), "course_trend")
    if speeds := speed_figure(points):
        st.plotly_chart(speeds, config=CONFIG, key="speed_trend")


def clip_chart(workspace: Workspace, figure: "go.Figure", key: str) -> None:
    """A click on a point opens its clip in Explain."""
    chart = st.plotly_chart(
        figure, config=CONFIG, on_select="rerun", selection_mode="points", key=key
    )
    for point in chart.selection.points:
        place.open_page("explain", workspace.clips.get(int(point["customdata"][0])))
