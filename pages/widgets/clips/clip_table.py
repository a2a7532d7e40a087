"""A table of clips to choose from, and what can be done to those chosen."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import streamlit as st

from asd_core.workspace.machines import Baseline, Machine
from asd_core.workspace.workspace import Workspace
from pages.widgets import confirm, shell
from pages.widgets.text import LABEL_WORDS, count, escape, verdict_words

if TYPE_CHECKING:
    import pandas as pd

_ROW_PX = 35
_MOST_ROWS_SHOWN = 11
_SPARSE = ("label", "verdict", "baseline", "note", "problem", "flaw")
_LETTER_PX, _PADDING_PX, _WIDEST_PX = 6.5, 24, 420
_COLUMNS: dict[str, Any] = {
    "name": st.column_config.TextColumn("Clip"),
    "label": st.column_config.TextColumn("Label"),
    "verdict": st.column_config.TextColumn("Verdict"),
    "score": st.column_config.NumberColumn("Score", format="%.2f"),
    "model_number": st.column_config.NumberColumn("Model"),
    "time": st.column_config.DatetimeColumn("Recorded", format="YYYY-MM-DD HH:mm"),
    "baseline": st.column_config.TextColumn("Baseline"),
    "speed": st.column_config.NumberColumn(
        "Speed", format="%.0f%%", help="Of the usual speed of the healthy recordings."
    ),
    "rpm": st.column_config.NumberColumn("Shaft speed", format="%.0f rpm"),
    "domain": st.column_config.TextColumn("Condition"),
    "duration_s": st.column_config.NumberColumn("Length", format="%.1f s"),
    "rate": st.column_config.NumberColumn("Rate", format="%g kHz"),
    "channels": st.column_config.NumberColumn("Channels"),
    "level_dbfs": st.column_config.NumberColumn("Level", format="%.0f dBFS"),
    "note": st.column_config.TextColumn("Note"),
    "problem": st.column_config.TextColumn("Problem"),
    "flaw": st.column_config.TextColumn("Problem"),
}
RECORDING = ("name", "label", "verdict", "time", "baseline", "domain", "speed", "rpm",
             "duration_s", "rate", "channels", "level_dbfs", "flaw")  # fmt: skip
VERDICT = ("name", "verdict", "score", "speed", "rpm", "model_number", "label", "time", "note",
           "problem")  # fmt: skip


def choose_clips(
    table: "pd.DataFrame",
    columns: Sequence[str],
    key: str,
    *,
    many: bool = True,
    baselines: Sequence[Baseline] = (),
) -> list[int]:
    """Shows rows of `Scores.table`, less any empty column, and gives the ids of those ticked."""
    titles = {each.id: each.title for each in baselines if baselines[1:]}
    shown = _in_words(table).assign(baseline=table.baseline.map(titles))[list(columns)]
    shown = shown.loc[:, (shown.notna() & (shown.astype(object) != "")).any()]
    # Ticks are kept by row number, so they must not outlive the order of the rows.
    order = hash(table["clip"].to_numpy().tobytes())
    event = st.dataframe(
        shown,
        column_config={name: _fitted(shown[name]) for name in shown.columns},
        hide_index=True,
        height=_ROW_PX * (min(len(shown), _MOST_ROWS_SHOWN) + 1) + 3,
        row_height=_ROW_PX,
        placeholder="",
        on_select="rerun",
        selection_mode="multi-row" if many else "single-row",
        key=f"{key}_{order}",
    )
    return table["clip"].iloc[event.selection.rows].tolist()


def actions(workspace: Workspace, machine: Machine, clip_ids: list[int]) -> None:
    def label() -> str:
        chosen = st.session_state.label_menu
        workspace.clips.label(clip_ids, chosen)
        return f"{count(len(clip_ids), 'clip')}: {LABEL_WORDS[chosen]}."

    def set_condition() -> None:
        workspace.clips.annotate(clip_ids, domain=st.session_state.condition.strip())

    def set_rpm() -> None:
        workspace.clips.annotate(clip_ids, rpm=st.session_state.shaft_rpm)

    st.menu_button(
        "Label as",
        list(LABEL_WORDS),
        format_func=LABEL_WORDS.__getitem__,
        icon=":material/label:",
        key="label_menu",
        on_click=shell.guarded(label),
    )
    with st.popover("Condition", icon=":material/speed:"):
        st.text_input("Operating condition", placeholder="Half load", key="condition")
        st.button("Set condition", on_click=shell.guarded(set_condition))
        st.number_input(
            "Shaft speed (rpm)", 1.0, value=None, step=10.0, format="%g", key="shaft_rpm"
        )
        st.button("Set speed", on_click=shell.guarded(set_rpm))
        st.caption("An empty field clears what was set.")
    if (baselines := workspace.machines.baselines(machine.id))[1:]:
        _baseline_menu(workspace, baselines, clip_ids)
    with st.popover("Move", icon=":material/drive_file_move:"):
        move_form(workspace, clip_ids, "Move", but=machine.id)
    confirm.delete_clips(workspace, clip_ids, "delete_clips")


def _baseline_menu(workspace: Workspace, baselines: list[Baseline], clip_ids: list[int]) -> None:
    titles = {each.id: each.title for each in reversed(baselines)}

    def put() -> str:
        chosen = st.session_state.baseline_menu
        workspace.machines.put_in_baseline(clip_ids, chosen)
        return f"Baseline of {count(len(clip_ids), 'clip')}: {titles[chosen]}."

    st.menu_button(
        "Baseline",
        list(titles),
        format_func=titles.__getitem__,
        icon=":material/build:",
        help="Which side of a repair they are from. Each baseline has its own model.",
        key="baseline_menu",
        on_click=shell.guarded(put),
    )


def move_form(workspace: Workspace, clip_ids: list[int], verb: str, but: int | None = None) -> None:
    def move() -> str:
        machine = workspace.machines.named_or_added(st.session_state.move_to or "")
        moved = workspace.clips.move(clip_ids, machine.id)
        known = f" It had {len(clip_ids) - moved:,} already." if moved < len(clip_ids) else ""
        said = f"Moved {count(moved, 'clip')} to {machine.name}.{known}"
        if moved and (earlier := workspace.clips.in_history(clip_ids)):
            said += (
                f"\nRecorded before its repair, so kept with the history: {earlier:,}. "
                "Baseline, on Clips, changes that."
            )
        return said

    target = st.selectbox(
        "To machine",
        [machine.name for machine in workspace.machines.all() if machine.id != but],
        index=None,
        accept_new_options=True,
        placeholder="Choose a machine, or type a new name",
        label_visibility="collapsed",
        key="move_to",
        width=320,
    )
    st.button(
        verb, type="primary", disabled=not (target and clip_ids), on_click=shell.guarded(move)
    )


def guesses(workspace: Workspace, machine_ids: Sequence[int]) -> None:
    """Asks about the labels that names suggest. Nothing is trained on until they are confirmed."""
    groups = workspace.clips.guesses(machine_ids)
    if not groups:
        return
    clip_ids = [clip_id for group in groups for clip_id in group.clip_ids]

    def settle(accept: bool) -> None:
        workspace.clips.settle_guesses(clip_ids, accept=accept)

    lines = [
        f"- **{LABEL_WORDS[group.label]}**{', for testing only' if group.for_testing else ''}: "
        f"{count(len(group.clip_ids), 'clip')}, such as {escape(group.example)}"
        for group in groups
    ]
    with st.container(border=True):
        st.markdown("\n".join([":material/help: **The names suggest these labels.**", *lines]))
        with st.container(horizontal=True):
            st.button(
                "Confirm labels", type="primary", on_click=shell.guarded(settle), args=(True,)
            )
            st.button("Leave unlabelled", on_click=shell.guarded(settle), args=(False,))


def _fitted(cells: "pd.Series[Any]") -> Any:
    """The table sizes a column for its usual cell, which cuts a lone note to a few letters."""
    column = _COLUMNS[str(cells.name)]
    if cells.name not in _SPARSE:
        return column
    letters = max(cells.str.len().max(), len(column["label"]))
    return column | {"width": min(round(_LETTER_PX * letters + _PADDING_PX), _WIDEST_PX)}


def _in_words(table: "pd.DataFrame") -> "pd.DataFrame":
    words = LABEL_WORDS | {"": ""}
    label = table.label.map(words).mask(table.guess != "", table.guess.map(words) + "?")
    label = label.mask(table.dismissed, "Dismissed")
    verdict = table.outcome.map({each: each and verdict_words(each) for each in set(table.outcome)})
    readable = table.usable
    return table.assign(
        label=label.mask((table.split == "test") & (table.label != ""), label + " (test)"),
        verdict=verdict.mask(table.trained_on, "Trained on"),
        time=table.time.where(table.dated),
        speed=100 * table.speed,
        duration_s=table.duration_s.where(readable),
        rate=(table.rate / 1000).where(readable),
        channels=table.channels.where(readable),
    )
