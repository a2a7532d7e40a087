"""A case's examination, kept between clicks."""

from typing import TYPE_CHECKING

import streamlit as st

from asd_core.workspace.machines import Machine
from asd_core.workspace.monitoring.cases import Case
from pages.widgets import resources

if TYPE_CHECKING:
    from asd_core.workspace.monitoring.findings import Examination


def examination(machine: Machine, case: Case) -> "Examination":
    """A growing case is examined again when it has doubled, or has a clearer clip."""
    workspace = resources.workspace()
    record = workspace.models.get(case.model_id)
    known_by = record, case.clearest_clip, case.clips.bit_length(), machine.settings
    return _examined(f"{workspace.folder} {known_by}", machine, case)


@st.cache_resource(max_entries=16, show_spinner="Looking for the cause")
def _examined(identity: str, _machine: Machine, _case: Case) -> "Examination":
    from asd_core.workspace.monitoring.findings import examine

    workspace = resources.workspace()
    model = resources.model(workspace.models.get(_case.model_id))
    return examine(workspace, _machine, _case, model)
