"""Getting an encoder's weights. Nothing is downloaded until the user agrees."""

import streamlit as st

from asd_core.detectors import hub
from asd_core.detectors.encoder import store
from asd_core.detectors.encoder.detector import Encoder, EncoderSettings
from pages.widgets import shell
from pages.widgets.text import escape


def encoder_panel(settings: EncoderSettings) -> bool:
    """Offers the download where one would help. True if it does."""
    model = settings.model
    if not Encoder.unavailable(settings) or not store.is_hub_name(model):
        return False
    with st.container(border=True), shell.boundary():
        size = " (350 MB)" * (model == store.DEFAULT_MODEL)
        st.markdown(
            f"**This detector needs a pretrained network, {escape(model)}**{size}. Download it "
            "once, or give a folder that holds it as Model, under Filter and settings."
        )
        st.caption(
            f"Downloading contacts huggingface.co, under the licence on [the network's page]"
            f"({hub.page_of(model)}). None of your recordings is sent."
        )
        with st.container(horizontal=True, vertical_alignment="center"):
            agreed = st.checkbox("I agree", key=f"encoder_agreed_{model}")
            download = st.button("Download", icon=":material/download:", disabled=not agreed)
        if download:
            with st.spinner("Downloading the network"):
                store.download(model, settings.revision)
            st.rerun()
    return True
