"""The sections of the SVD page."""

import plotly.graph_objects as go
import streamlit as st

from asd_core.explain.decomposition import Decomposition
from asd_core.figures import svd as figures
from asd_core.figures import theme
from asd_core.workspace import shapes, training
from asd_core.workspace.focus import Focus
from asd_core.workspace.machines import Machine
from asd_core.workspace.models import ModelRecord, TrainOptions
from asd_core.workspace.workspace import Workspace
from pages.widgets import place, resources, shell
from pages.widgets.player import player
from pages.widgets.text import duration, escape, verdict_badge

ORIGIN_WORDS = {"clean": "machine-only", "healthy": "healthy", "": "machine's"}
_SHAPES_AT_FIRST = 3


def machine_shapes(parts: Decomposition, learned_from: str) -> None:
    count = parts.shape_count
    st.markdown(
        f"Each moment of sound can be written as a mix of a few spectral shapes. These {count} "
        f"keep **{parts.basis.variance_kept[count - 1]:.0%}** of the variation in {learned_from}. "
        "Shape 1 follows the overall level; later ones are finer and finer corrections."
    )
    left, right = st.columns(2)
    with left:
        _chart(figures.singular_values_figure(parts.basis), "singular_values")
    with right:
        _chart(figures.all_shapes_figure(parts), "all_shapes")


def clip_in_shapes(parts: Decomposition) -> None:
    st.markdown(
        "**This clip, shape by shape:** orange where stronger than usual, blue where weaker.",
        help="This is the feature-gram. A swing is one standard deviation of the shape's strength "
        "in the recordings that the shapes come from.",
    )
    _chart(figures.feature_gram_figure(parts), "feature_gram")


@st.fragment
def rebuilding(parts: Decomposition) -> None:
    rank = most = parts.shape_count
    if most > 1:
        rank = st.slider("Rebuild it from this many shapes (rank)", 1, most, most)
    pair, residual = figures.rebuild_figures(parts, rank)
    _chart(pair, "rebuilt")
    _chart(residual, "residual")
    st.caption(
        "Even speckle is random noise. A line or a patch that is left over with all the shapes is "
        "sound that they cannot describe, and that the SVD models therefore hardly hear."
    )


@st.fragment
def chosen_shapes(parts: Decomposition) -> None:
    chosen = st.multiselect(
        "Shapes (at first, those furthest from usual in this clip)",
        range(1, parts.shape_count + 1),
        sorted(parts.most_unusual(_SHAPES_AT_FIRST)),
    )
    if not chosen:
        st.caption("Choose one or more shapes.")
        return
    _chart(figures.shape_lines_figure(parts, chosen), "shape_lines")
    with shell.boundary():
        versions = {
            "This clip": parts.audio,
            "What these shapes add": parts.added_sound(chosen),
            "Rebuilt from them": parts.rebuilt_sound(chosen),
        }
        player(versions, key="svd_player", layout="single", start_s=parts.start_s)
    st.caption(
        "What they add is the part of this clip's own sound by which they lift it above the "
        "average. The rebuilt sound is the average spectrum, with only these shapes moving."
    )


def models_errors(
    workspace: Workspace, machine: Machine, focus: Focus, chosen: ModelRecord | None
) -> None:
    st.markdown(
        "Two detectors learn how the shapes move in healthy sound. Their error on this clip, "
        "against their usual error on the sound that they learned from, makes their score."
    )
    current = [*workspace.models.current(focus.clip.baseline_id or 0)[::-1], chosen]
    records = {each.detector: each for each in current if each}
    for name, column in zip(shapes.SVD_DETECTORS, st.columns(2), strict=True):
        with column, shell.boundary():
            if name in records:
                _errors(workspace, focus, records[name])
            elif focus.clip.baseline_id != machine.baseline_id:
                st.caption(f"This clip is from an earlier baseline, which has no {name} model.")
            else:
                _offer_training(workspace, machine, name)


def _errors(workspace: Workspace, focus: Focus, record: ModelRecord) -> None:
    model, found = resources.model(record), resources.assessment(focus.clip, record)
    errors = shapes.model_errors(model, shapes.decompose(workspace, focus, model))
    verdict = "(it was trained on this clip)"
    if not found.trained_on:
        verdict = verdict_badge(found.verdict, found.cause, record.still_learning)
    st.markdown(
        f"**{record.title}** {verdict}  \n"
        f"Furthest off in shape {errors.worst_shape}, and at {errors.worst_s:.1f} s."
    )
    _chart(figures.errors_figure(errors), f"errors_{record.detector}")


def _offer_training(workspace: Workspace, machine: Machine, name: str) -> None:
    options, stock = TrainOptions(name), training.stock(workspace, machine)
    with st.container(border=True):
        if reason := training.obstacle(options, stock):
            st.markdown(f"**{name}** cannot be trained yet. {escape(reason)}")
            place.link("clips", "Go to Clips", icon=":material/arrow_forward:")
            return
        wait = duration(training.estimate_seconds(options, stock))
        st.markdown(f"**{name}** is not trained yet. {training.plan_for(options).detector.summary}")
        active = [job for job in workspace.jobs.all() if job.active]
        if any(job.machine_id == machine.id and f" {name} " in job.title for job in active):
            st.caption("It is training now. Its errors will appear here.")
            return

        def start() -> None:
            training.queue_training(workspace, machine, options, use=False)

        st.button(f"Train {name}", icon=":material/model_training:", on_click=shell.guarded(start))
        st.caption(f"It takes {wait}, in the background.")


def _chart(figure: go.Figure, key: str) -> None:
    st.plotly_chart(figure, config=theme.CONFIG, key=key)
