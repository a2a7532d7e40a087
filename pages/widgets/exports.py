"""Verdicts to take away: a spreadsheet, and a report with sound."""

from typing import TYPE_CHECKING

import streamlit as st

from asd_core.figures.spreadsheet import csv_bytes
from asd_core.workspace.machines import Machine
from asd_core.workspace.models import ModelRecord
from asd_core.workspace.review import export_table
from asd_core.workspace.workspace import Workspace

if TYPE_CHECKING:
    import pandas as pd

_MOST_REPORTED = 100


def export_buttons(
    workspace: Workspace,
    machine: Machine,
    record: ModelRecord,
    every: "pd.DataFrame",
    new: "pd.DataFrame",
) -> None:
    """Each file is only made when its button is pressed."""

    def report() -> str:
        from asd_core.workspace import explaining

        clips = workspace.clips.several(new["clip"].head(_MOST_REPORTED).tolist())
        return explaining.report(workspace, machine, record, workspace.models.load(record), clips)

    st.download_button(
        "CSV",
        lambda: csv_bytes(export_table(every)),
        "verdicts.csv",
        "text/csv",
        icon=":material/download:",
        help="Every verdict, with its model, label and note.",
        on_click="ignore",
    )
    which = f"{_MOST_REPORTED} worst" if len(new) > _MOST_REPORTED else "new"
    st.download_button(
        "Report",
        report,
        "report.html",
        "text/html",
        icon=":material/download:",
        help=f"The {which} clips, explained, with sound. One file that opens offline.",
        disabled=new.empty,
        on_click="ignore",
    )
