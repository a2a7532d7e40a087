"""Verdicts to take away: a spreadsheet, and a report with sound."""

from typing import TYPE_CHECKING

import streamlit as st

from asd_core.figures.spreadsheet import csv_bytes
from asd_core.workspace.machines import Machine
from asd_core.workspace.models import ModelRecord
from asd_core.workspace.review import export_table
from pages.widgets import resources

if TYPE_CHECKING:
    import pandas as pd

_LEAST_REPORTED = 100


def export_buttons(
    machine: Machine, record: ModelRecord, every: "pd.DataFrame", new: "pd.DataFrame"
) -> None:
    """Each file is only made when its button is pressed."""
    st.download_button(
        "CSV",
        lambda: csv_bytes(export_table(every)),
        "verdicts.csv",
        "text/csv",
        icon=":material/download:",
        help="Every verdict, with its model, label and note.",
        on_click="ignore",
    )
    flagged = new.verdict.isin(["anomalous", "check"]) | (new.reviewed & (new.label == "faulty"))
    others = new["clip"][~flagged].head(max(0, _LEAST_REPORTED - int(flagged.sum())))
    worst = [*new["clip"][flagged].tolist(), *others.tolist()]
    which = f"{len(worst):,} worst" if len(worst) < len(new) else "new"
    report_button(machine, record, worst, name=machine.name, holds=f"The {which} clips")


def report_button(
    machine: Machine,
    record: ModelRecord,
    clip_ids: list[int],
    *,
    name: str,
    holds: str,
    at_s: float | None = None,
) -> None:
    workspace = resources.workspace()

    def report() -> str:
        from asd_core.workspace import reporting

        return reporting.report(workspace, machine, record, clip_ids, at_s)

    st.download_button(
        "Report",
        report,
        f"{name} report.html",
        "text/html",
        icon=":material/download:",
        help=f"{holds}, explained, with sound. One file that opens offline and prints.",
        disabled=not clip_ids,
        on_click="ignore",
    )
