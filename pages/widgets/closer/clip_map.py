"""The Map page's controls, its chart, and what a click or a lasso leads to."""

import time
from typing import Any

import numpy as np
import pandas as pd
import streamlit as st

from asd_core import extras
from asd_core.features.projection import LEAST_FOR_UMAP
from asd_core.figures import theme
from asd_core.figures.clip_map import COLOURINGS, map_figure
from asd_core.figures.inspection import read_stretch
from asd_core.figures.player import asset
from asd_core.workspace.clips import Clip
from asd_core.workspace.map_layout import Layout
from asd_core.workspace.map_spaces import Space, TimbreSpace
from asd_core.workspace.models import ModelRecord
from asd_core.workspace.workspace import Workspace
from pages.widgets import place, resources, shell, stretch
from pages.widgets.clips.undo import undo_button
from pages.widgets.player import player
from pages.widgets.text import LABEL_WORDS, count, escape, verdict_badge

_COLOURING_WORDS = {name: name.capitalize() for name in COLOURINGS} | {"domain": "Condition"}
_BUTTONS = {"healthy": "Label healthy", "faulty": "Label faulty", "": "Remove labels"}


def choose_timbre(record: ModelRecord | None) -> bool:
    """Whether to place clips by timbre rather than by the model's features."""
    if record is None:
        return True
    words = {False: escape(record.detector), True: "Timbre"}
    tip = "A detector's own features, or the seven timbre values. The sidebar has other models."
    return bool(_choose("Place by", words, tip))


def choose_colouring(*, scored: bool) -> str:
    words = {k: word for k, word in _COLOURING_WORDS.items() if scored or k in ("label", "domain")}
    return str(_choose("Colour by", words, "Condition is the operating condition, or domain."))


def choose_lasso() -> bool:
    lasso = bool(_choose("Pointer", {False: "Click to listen", True: "Lasso to label"}))
    if not lasso:
        st.session_state.pop("map_lassoed", None)
    return lasso


def choose_umap(layout: Layout) -> bool:
    if layout.umap is None:
        return False
    tip = "UMAP keeps neighbours together. PCA keeps large distances, so outliers stay far out."
    return bool(_choose("Layout", {True: "UMAP", False: "PCA"}, tip))


def chart(
    space: Space,
    layout: Layout,
    table: pd.DataFrame,
    clip: Clip,
    *,
    colour_by: str,
    by_umap: bool,
    lasso: bool,
) -> None:
    view = f"{space.baseline_id} {space.name} {by_umap}"
    zooms = st.session_state.setdefault("map_zooms", {})

    def lassoed() -> None:
        points = st.session_state.clip_map["selection"]["points"]
        ids = {int(np.ravel(p["customdata"])[0]) for p in points if "customdata" in p}
        st.session_state.map_lassoed = sorted(ids)

    def clicked_or_zoomed() -> None:
        if event := st.session_state.map_events["event"]:
            zooms[view] = event["ranges"]
            if event.get("clip") and not lasso:
                place.move(clip=event["clip"])
                st.session_state.map_cue = time.time_ns() // 10**6

    present = np.isin(layout.clip_ids, [each.id for each in space.clips])
    rows = table.set_index("clip", drop=False).loc[layout.clip_ids[present]]
    points = (layout.umap if by_umap and layout.umap is not None else layout.pca)[:, present]
    figure = map_figure(
        rows,
        points,
        space.panels,
        colour_by=colour_by,
        ringed=st.session_state.get("map_lassoed", []) if lasso else [clip.id],
        lasso=lasso,
        ranges=zooms.get(view),
    )
    st.plotly_chart(
        figure,
        key="clip_map",
        on_select=lassoed if lasso else "ignore",
        selection_mode="lasso",
        config=theme.CONFIG | {"doubleClick": "autosize"},
    )
    st.caption(_caption(space, layout, len(rows), by_umap, lasso))
    events = st.components.v2.component("asd_map_events", js=asset("map_events.js"))
    events(key="map_events", data={"chart": "clip_map"}, on_event_change=clicked_or_zoomed)


def chosen_clip(clip: Clip, record: ModelRecord | None) -> None:
    """It plays when it is clicked, but not when the page opens."""
    if not clip.usable:
        st.caption("Click a point to hear it.")
        return
    found = resources.assessment(clip, record) if record else None
    with st.container(horizontal=True, vertical_alignment="center"):
        badge = (
            verdict_badge(found.verdict, found.cause, record.still_learning)
            if record and found
            else ""
        )
        badge = ":gray-badge[Trained on]" if found and found.trained_on else badge
        st.markdown(f"{badge} **{escape(clip.name)}** · {LABEL_WORDS[clip.label]}")
        if record and st.button("Explain this clip", icon=":material/troubleshoot:"):
            place.open_page("explain", clip)
    with shell.boundary():
        start_s, end_s = (focus := stretch.shown(clip)).window
        audio = read_stretch(resources.source(clip), start_s, end_s, focus.channel)
        player(
            {"This clip": audio},
            key="map_player",
            layout="compact",
            start_s=start_s,
            cue=st.session_state.pop("map_cue", 0),
        )


def labelling(workspace: Workspace, machine_id: int, table: pd.DataFrame) -> None:
    rows = table[table["clip"].isin(st.session_state.get("map_lassoed", []))]
    if rows.empty:
        st.info("Draw around some points to label them.", icon=":material/lasso_select:")
        undo_button(workspace, machine_id)
        return

    def label(word: str) -> str:
        changed = rows["clip"][rows["label"] != word].tolist()
        workspace.clips.label(changed, word)
        st.session_state.map_lassoed = []
        return f"{count(len(changed), 'label')} changed."

    now = ", ".join(
        f"{n} {LABEL_WORDS[str(word)].lower()}" if word else f"{n} with no label"
        for word, n in rows["label"].value_counts().items()
    )
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown(f"**{count(len(rows), 'clip')} chosen:** {now}")
        for word, action in _BUTTONS.items():
            st.button(action, on_click=shell.guarded(label), args=(word,))
    st.dataframe({"Clip": rows["name"], "Label": rows["label"].map(LABEL_WORDS)}, hide_index=True)


def _choose(label: str, words: dict[Any, str], tip: str | None = None) -> Any:
    return st.segmented_control(
        label,
        words,
        format_func=words.__getitem__,
        default=next(iter(words)),
        required=True,
        help=tip,
    )


def _caption(space: Space, layout: Layout, shown: int, by_umap: bool, lasso: bool) -> str:
    said = [f"{count(shown, 'clip')} by {'UMAP' if by_umap else 'PCA'}."]
    if not layout.is_current:
        said.append("The map is being brought up to date.")
    elif lacking := len(space.clips) - shown:
        said.append(f"{count(lacking, 'other')} could not be measured in this way.")
    if layout.is_current and layout.umap is None:
        few = escape(extras.missing("map") or f"UMAP needs {LEAST_FOR_UMAP} clips.")
        said.append("UMAP takes over once it is worked out." if layout.suits_umap else few)
    if isinstance(space, TimbreSpace) and layout.is_current and not space.selection.applies.any():
        said.append("This machine's sound is steady, so TFS is off and the two are the same.")
    said.append(
        "Clips that sound alike lie together; the axes have no unit. A fault can lie among healthy "
        "clips here, so go by its verdict."
    )
    if not lasso:
        said.append("Drag to zoom, and double-click to see all.")
    return " ".join(said)
