"""Getting TabPFN's weights. Nothing is downloaded until the user agrees."""

import streamlit as st

from asd_core.detectors import weights
from pages.widgets import shell
from pages.widgets.text import escape


def weights_panel() -> bool:
    """Offers both ways of getting the weights, unless they are here. True if they are."""
    if not weights.missing_weights():
        st.caption(f"{weights.NOTICE}.")
        return True
    with st.container(border=True), shell.boundary():
        st.markdown(
            "**This detector needs TabPFN v2, a pretrained network by Prior Labs.** "
            "Get it once, in either way. The detector timbre-pa works without it."
        )
        st.caption(
            f"Downloading contacts huggingface.co, under [Prior Labs' licence]({weights.PAGE}). "
            "None of your recordings is sent."
        )
        with st.container(horizontal=True, vertical_alignment="center"):
            agreed = st.checkbox("I agree", key="weights_agreed")
            download = st.button("Download", icon=":material/download:", disabled=not agreed)
        folder = st.text_input(
            "Or a folder that holds the weights",
            help=f"The file is {escape(weights.FILE_NAME)}, from {weights.PAGE}.",
            key="weights_folder",
        )
        copy = st.button("Use this folder", icon=":material/folder_open:")
        if download or copy:
            with st.spinner("Downloading the weights" if download else "Checking the weights"):
                if download:
                    weights.download_weights()
                else:
                    weights.use_weights_from(folder.strip().strip('"'))
            st.rerun()
    return False
