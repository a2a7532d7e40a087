"""The Timbre page's controls, and its tab on pseudo-anomalies."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import streamlit as st

from asd_core.arrays import Array
from asd_core.audio.sound import Audio
from asd_core.audio.windows import Intake
from asd_core.detectors.timbre.base import TimbreSettings
from asd_core.detectors.timbre.pool import Pool, PseudoAnomalySettings, other_machines
from asd_core.errors import AsdError
from asd_core.evaluation.pseudo_anomaly_grid import auc_grid
from asd_core.explain import timbre_table
from asd_core.explain.sentences import listed
from asd_core.features.frame_selection import (
    DEFAULT_K,
    DEFAULT_P,
    PAPER_P,
    FrameSelection,
    seven_values,
)
from asd_core.features.pseudo_anomalies import PseudoAnomalyGenerator
from asd_core.features.timbre import FEATURES, whole_timbre
from asd_core.figures import theme
from asd_core.figures.pseudo_anomalies import grid_figure, points_figure
from asd_core.figures.spreadsheet import csv_bytes
from asd_core.figures.timbre import NAMES, UNITS
from asd_core.part import Setup
from asd_core.workspace import timbre, training
from asd_core.workspace.clips import Clip
from asd_core.workspace.focus import Focus, baseline_clips
from asd_core.workspace.machines import Machine
from asd_core.workspace.workspace import Workspace
from pages.widgets import place, stretch
from pages.widgets.text import count, escape


def tfs_settings() -> TimbreSettings:
    with st.popover("Frame selection settings", icon=":material/tune:"):
        k = st.slider("k: how many frames are selected", 1, 20, DEFAULT_K)
        p = st.slider("p: how closely a feature must follow shimmer", 0.05, 1.0, DEFAULT_P, 0.05)
        st.caption(
            f"The paper has k = {DEFAULT_K} and p = {PAPER_P}. These change this page only; "
            "a model's own are set on Train."
        )
    return TimbreSettings(k=k, p=p)


def tfs_sentence(selection: FrameSelection) -> str:
    if not selection.applies.any():
        return (
            "No feature rises and falls with this machine's shimmer, so frame selection (TFS) "
            "stays off and the whole clip counts."
        )
    names = [name.lower() for name, on in zip(NAMES, selection.applies, strict=True) if on]
    return (
        f"This machine works in bursts, so frame selection (TFS) takes {listed(names)} from its "
        f"{count(selection.k, 'least steady moment')}."
    )


def values(
    workspace: Workspace,
    machine: Machine,
    focus: Focus,
    audio: Audio,
    frames: Array,
    selection: FrameSelection,
    healthy: Sequence[Array],
) -> None:
    """This stretch's numbers, and a download of every recording's."""
    whole = whole_timbre(audio.samples, audio.rate)
    titles = ("As one sound", "Mean of all frames", "With TFS")
    columns = dict(zip(titles, (whole, *seven_values(frames, selection)), strict=True))
    if healthy:
        usual = selection.table(healthy)
        columns["Lowest healthy, with TFS"] = usual.min(axis=0)
        columns["Highest healthy, with TFS"] = usual.max(axis=0)
    numbers = timbre_table.readable(np.stack(list(columns.values()))).T
    table = pd.DataFrame(numbers, columns=list(columns))
    table.insert(0, "Feature", [f"{n} ({unit})" for n, unit in zip(NAMES, UNITS, strict=True)])
    st.table(table.style.format(precision=1, thousands=","), hide_index=True)
    part = f"These are of {stretch.words(focus.window)}. " if len(focus.windows) > 1 else ""
    st.caption(
        f"{escape(part)}*As one sound* is what `asd timbre` prints, and loud moments count most in "
        "it. The charts and the detectors use short frames, which `asd timbre --tfs` adds."
    )
    clips = baseline_clips(workspace, focus.clip.baseline_id)
    clips += [focus.clip] * (focus.clip not in clips)

    def csv() -> bytes:
        sources = [workspace.clips.source(clip) for clip in clips]
        measured = timbre_table.timbre(sources, tfs=selection).round(3)
        measured.insert(1, "label", [clip.label for clip in clips])
        return csv_bytes(measured)

    st.download_button(
        f"CSV of {count(len(clips), 'recording')}",
        csv,
        f"{machine.name} timbre.csv",
        "text/csv",
        icon=":material/download:",
        help="All three values of each feature, for each whole file in this clip's baseline.",
        on_click="ignore",
    )


def pseudo_anomalies(
    workspace: Workspace,
    machine: Machine,
    clip: Clip,
    intake: Intake,
    settings: TimbreSettings,
    healthy: Sequence[timbre.Measured],
    frames: Array,
) -> None:
    st.caption(
        "With no faults to learn from, timbre-pa and tabpfn-pa invent some: timbres that similar "
        "machines have and this one does not. They are drawn in all seven features, so along any "
        "two a few may overlap the healthy ones."
    )
    most = timbre.MOST_WINDOWS_OF_ANOTHER_MACHINE
    with st.spinner("Measuring the other machines"):
        others = {
            name: [each.frames for each in measured]
            for name, clips in training.other_machines(workspace, machine).items()
            if (measured := timbre.measure(workspace, clips, intake, most))
        }
        pool = other_machines(others, settings, Setup(intake.rate, intake.window_s))
        labelled = [c for c in baseline_clips(workspace, clip.baseline_id) if c.label == "faulty"]
        faulty = [each.frames for each in timbre.measure(workspace, labelled, intake)]
    usual = [each.frames for each in healthy]
    selection, defaults = settings.selection(usual), PseudoAnomalySettings()
    controls, chart = st.columns([1, 3], gap="medium")
    with controls:
        i = 1
        if len(pool.values) > 1:
            i = st.slider("i: similar machines used", 1, len(pool.values), defaults.i)
        j = st.slider("j: distance kept from healthy", 0.5, 5.0, defaults.j, 0.25)
        x, y = (
            st.selectbox(label, range(len(NAMES)), FEATURES.index(name), NAMES.__getitem__)
            for label, name in (("Across", "brightness"), ("Up", "roughness"))
        )
        values = selection.table(usual)
        generator = PseudoAnomalyGenerator(values, pool.values, i=i, seed=0)
        st.caption(escape(pool.remark(generator.nearest)))
    try:
        figure = points_figure(
            generator,
            pool,
            j=j,
            healthy=values,
            faulty=selection.table(faulty),
            clip=selection.values(frames),
            features=(x, y),
        )
        chart.plotly_chart(figure, config=theme.CONFIG, key="timbre_points")
    except AsdError as error:
        chart.info(escape(error))
    _heat_map(healthy, faulty, pool, settings)


def _heat_map(
    healthy: Sequence[timbre.Measured], faulty: list[Array], pool: Pool, settings: TimbreSettings
) -> None:
    st.subheader("Which i and j find the faults best?", anchor=False)
    usual = [each.frames for each in healthy]
    groups = [each.clip.group or each.clip.content_hash for each in healthy]
    # Streamlit hashes only a sample of a large array, so it gets their bytes.
    content = [[a.tobytes() for a in each] for each in (usual, faulty, pool.values.values())]
    try:
        aucs = _aucs(content, groups, settings, usual, faulty, pool)
    except AsdError as error:
        st.caption(escape(error))
        place.link("review", "Label clips on Review", icon=":material/fact_check:")
        return
    st.caption(
        f"timbre-pa on {len(usual)} held-out healthy and {len(faulty)} faulty windows. AUC is how "
        "often a faulty one scores above a healthy one: 50 is chance and 100 is perfect. With so "
        "few, a difference of some points means little. A blank cell rejected every candidate."
    )
    st.plotly_chart(grid_figure(aucs), config=theme.CONFIG, key="timbre_grid", width=640)


@st.cache_data(show_spinner="Trying each i and j", max_entries=16)
def _aucs(
    content: list[list[bytes]],
    groups: list[str],
    settings: TimbreSettings,
    _healthy: list[Array],
    _faulty: list[Array],
    _pool: Pool,
) -> pd.DataFrame:
    return auc_grid(_healthy, groups, _faulty, _pool, settings)
