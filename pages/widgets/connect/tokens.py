"""The tokens that let test stations and phones into `asd serve`."""

import streamlit as st

from asd_core.service.tokens import Token, Tokens
from asd_core.workspace.workspace import Workspace
from pages.widgets import shell
from pages.widgets.text import escape

_EXAMPLE = """curl -H "Authorization: Bearer $TOKEN" \\
  --data-binary @clip.wav \\
  http://127.0.0.1:8000/v1/machines/NAME/clips"""


def section(workspace: Workspace) -> None:
    st.subheader("Tokens", anchor=False)
    st.markdown(
        "While `asd serve` runs, a test station can send it a recording and get the verdict. "
        "Give each sender a token of its own, so that you can shut one out."
    )
    tokens = Tokens(workspace.catalogue)
    for token in tokens.all():
        if not token.revoked:
            _card(tokens, token)

    def add() -> None:
        st.session_state.new_token = tokens.add(st.session_state.token_name)
        st.session_state.token_name = ""

    if secret := st.session_state.pop("new_token", None):
        st.success("Copy the new token now. It cannot be shown again.", icon=":material/key:")
        st.code(secret, language=None, wrap_lines=True)
    with st.form("add_token"):
        st.text_input("Sender", key="token_name", placeholder="Test station 1", autocomplete="off")
        st.form_submit_button("Make token", icon=":material/add:", on_click=shell.guarded(add))
    with st.expander("How to send a recording"):
        st.code(_EXAMPLE, language="bash")


def _card(tokens: Tokens, token: Token) -> None:
    def revoke() -> str:
        tokens.revoke(token.id)
        return f"{token.name} is shut out."

    with st.container(border=True, horizontal=True, vertical_alignment="center"):
        made = f"Made {token.created.day} {token.created:%b %Y}"
        st.markdown(f"**{escape(token.name)}**  \n:gray[{made}]", width="stretch")
        with st.popover("Revoke", icon=":material/block:", key=f"revoke_{token.id}"):
            st.markdown(f"**Shut out {escape(token.name)}?** It will need a new token.")
            key = f"revoke_{token.id}_yes"
            st.button("Revoke for good", type="primary", key=key, on_click=shell.guarded(revoke))
