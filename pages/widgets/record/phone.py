"""The QR code that pairs a phone with `asd serve --phone`."""

from urllib.parse import urlsplit

import streamlit as st

from asd_core import extras
from asd_core.service.phone import certificate, pairing
from asd_core.workspace.workspace import Workspace
from pages.widgets.text import escape


def pair_a_phone(workspace: Workspace) -> None:
    section = st.expander(
        "Pair a phone", icon=":material/qr_code_2:", key="pair_a_phone", on_change="rerun"
    )
    if not section.open:
        return
    with section:
        if lacking := extras.missing("phone"):
            st.info(lacking)
        elif urls := pairing.served_at(workspace):
            _code(workspace, urls)
        else:
            st.info(pairing.NOT_SERVED)
            st.button("Look again", icon=":material/refresh:")


def _code(workspace: Workspace, urls: list[str]) -> None:
    import segno

    url = urls[0]
    if urls[1:]:
        label = "This computer's address on the phone's network"
        url = st.selectbox(label, urls, format_func=lambda each: str(urlsplit(each).hostname))
    if not pairing.is_open(workspace, st.session_state.get("pairing_code", "")):
        st.session_state.pairing_code = pairing.new_code(workspace)
    link = f"{url}#{st.session_state.pairing_code}"
    st.image(segno.make_qr(link).png_data_uri(scale=6))
    st.markdown(
        "Scan this with a phone on the same network. It pairs one phone, within "
        f"{pairing.GOOD_FOR_MINUTES} minutes."
    )
    if digest := certificate.fingerprint(workspace):
        st.caption(
            "If the phone warns that it does not know this computer's certificate, go on to the "
            f"page, or first install {escape(url)}authority.crt, whose SHA-256 is {digest}."
        )
    st.button(
        "New code", icon=":material/refresh:", on_click=st.session_state.pop, args=("pairing_code",)
    )
