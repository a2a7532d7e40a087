"""What the server keeps between clicks: the workspace, and the models last used."""

from typing import TYPE_CHECKING

import streamlit as st

from asd_core.audio.sources import Source
from asd_core.model.records import Assessment
from asd_core.workspace import scoring
from asd_core.workspace.clips import Clip
from asd_core.workspace.models import ModelRecord
from asd_core.workspace.workspace import Workspace, default_folder

if TYPE_CHECKING:
    from asd_core.api import Model


def workspace() -> Workspace:
    return _opened(str(default_folder()))


def model(record: ModelRecord) -> "Model":
    """Shared by every tab: never modify it."""
    return _loaded(str(default_folder()), record.content_hash, record.false_alarm_rate, record)


def source(clip: Clip) -> Source:
    return workspace().clips.source(clip)


def assessment(clip: Clip, record: ModelRecord) -> Assessment:
    """The stored one, made first if there is none."""
    stored = workspace().scores.fresh(clip.id, record.id)
    return stored or scoring.assessment(workspace(), clip, record, model(record))


@st.cache_resource(show_spinner=False, max_entries=2)
def _opened(folder: str) -> Workspace:
    return Workspace(folder)


@st.cache_resource(show_spinner="Loading the model", max_entries=8)
def _loaded(folder: str, content_hash: str, rate: float, _record: ModelRecord) -> "Model":
    return workspace().models.load(_record)
