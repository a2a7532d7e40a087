"""A machine's models, old and new: going back to one, and moving one between computers."""

import re

import streamlit as st

from asd_core.model.outcome import LEARNING
from asd_core.workspace.machines import Machine
from asd_core.workspace.models import ModelRecord
from asd_core.workspace.workspace import Workspace
from pages.widgets import confirm, place, shell
from pages.widgets.text import count, escape, verdict_badge
from pages.widgets.train.model_card import use_button

_PER_PAGE = 12


def model_history(workspace: Workspace, machine: Machine) -> None:
    records = workspace.models.of(machine.id)
    in_use = {baseline.model_id for baseline in workspace.machines.baselines(machine.id)}
    page = st.pagination(-(-len(records) // _PER_PAGE)) if len(records) > _PER_PAGE else 1
    for record in records[(page - 1) * _PER_PAGE : page * _PER_PAGE]:
        badges = [
            ":blue-badge[In use]" * (record.id == machine.model_id),
            ":gray-badge[Earlier baseline]" * (record.baseline_id != machine.baseline_id),
            verdict_badge(LEARNING) * record.still_learning,
            ":gray-badge[Imported]" * (record.options is None),
            ":orange-badge[Out of date]" * workspace.models.is_out_of_date(record),
        ]
        with st.container(border=True, horizontal=True, vertical_alignment="center"):
            st.markdown(
                f"**{escape(record.title)}** {' '.join(badges)}  \n:small[{record.created:%d %b %Y}"
                f" · {count(record.healthy_count, 'healthy recording')} · "
                f"{record.false_alarm_rate * 100:g}% false alarms]",
                width="stretch",
            )
            if record.id not in in_use and record.baseline_id == machine.baseline_id:
                st.button(
                    "Show",
                    key=f"show_{record.id}",
                    type="tertiary",
                    on_click=place.move,
                    kwargs={"model": record.id},
                )
            if record.id != machine.model_id:
                use_button(workspace, machine, record, "history")
            _export(workspace, machine, record)
            _delete(workspace, record, record.id in in_use)


def import_button(workspace: Workspace, machine: Machine) -> None:
    key = f"model_file_{machine.id}"

    def adopt() -> str | None:
        from asd_core.api import model_from_bytes

        if not (file := st.session_state[key]):
            return None
        record = workspace.models.adopt(machine, model_from_bytes(file.getvalue(), file.name))
        rate = f"{record.false_alarm_rate * 100:g}%"
        return f"{record.title} now gives the verdicts, at its file's {rate} false alarms."

    with st.popover("Import a model", icon=":material/upload:"):
        st.file_uploader(
            "A model file, from Export or from `asd train`", key=key, on_change=shell.guarded(adopt)
        )


def _export(workspace: Workspace, machine: Machine, record: ModelRecord) -> None:
    menu = st.popover(
        "Export", icon=":material/download:", key=f"export_{record.id}", on_change="rerun"
    )
    if not menu.open:
        return
    from asd_core.model.file import MOST_CARRIED_WINDOWS, model_bytes

    with menu, shell.boundary():
        with_audio = st.checkbox(
            f"Include up to {MOST_CARRIED_WINDOWS} healthy recordings",
            help="Explanations can then play them on another computer. Recordings may hold speech.",
            key=f"export_audio_{record.id}",
        )
        data = model_bytes(workspace.models.load(record), with_audio=with_audio)
        stem = re.sub(r"\W+", "-", machine.name).strip("-")
        st.download_button(
            f"Download ({len(data) / 1e6:.1f} MB)",
            data,
            f"{stem}-model-{record.number}.asd",
            type="primary",
        )


def _delete(workspace: Workspace, record: ModelRecord, in_use: bool) -> None:
    def delete() -> str:
        workspace.delete_model(record.id)
        return f"Deleted {record.title}."

    def question() -> str:
        effect = ""
        if stand_in := workspace.models.stand_in(record):
            effect = f" It is in use: {escape(stand_in.title)} will take over."
        elif in_use:
            effect = " It is in use: its clips will have no verdicts until another is put in use."
        return f"**Delete {escape(record.title)}, and its verdicts?**{effect}"

    confirm.delete_button("Delete", f"delete_model_{record.id}", question, delete)
