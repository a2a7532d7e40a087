"""Who is told when a machine's state changes. An address is never shown again."""

import streamlit as st

from asd_core import extras
from asd_core.alerts.targets import Target, Targets
from asd_core.workspace.workspace import Workspace
from pages.widgets import confirm, shell
from pages.widgets.text import escape

_SERIOUS = "To or from Alert and Urgent, and when recordings stop coming or come again."
_EXAMPLES = """
| To | Address |
|---|---|
| E-mail | `mailtos://user:password@mail.example.com?from=asd@example.com&to=you@example.com` |
| Slack, Teams, Discord | The webhook address that the chat gives you |
| Your own program | `https://example.com/hook` |
| MQTT | `mqtt://user:password@broker/plant/asd` |

Any other address that the Apprise library knows works too. In a password, write @ as %40.
"""


def section(workspace: Workspace) -> None:
    st.subheader("Alerts", anchor=False)
    st.markdown(
        "Get a message when a machine's state changes, or its recordings stop coming. "
        "It holds no sound. Alerts go out while this app, `asd serve` or `asd watch` runs."
    )
    targets = Targets(workspace)
    if not (listed := targets.all()):
        st.info(
            "Alerts are off. Add a recipient to turn them on.", icon=":material/notifications_off:"
        )
    for target in listed:
        _card(targets, target)
    if reason := extras.missing("alerts"):
        st.warning(reason)
    else:
        _form(targets)


def _card(targets: Targets, target: Target) -> None:
    def remove() -> str:
        targets.remove(target.id)
        return f"Removed {target.name}."

    def question() -> str:
        return f"**Stop telling {escape(target.name)}?** Alerts that still wait are dropped."

    with st.container(border=True):
        with st.container(horizontal=True, vertical_alignment="center"):
            scope = "serious changes only" if target.serious_only else "every change"
            st.markdown(
                f"**{escape(target.name)}**  \n:gray[{escape(target.kind)}, {scope}]",
                width="stretch",
            )
            is_tested = st.button("Send a test", icon=":material/send:", key=f"test_{target.id}")
            confirm.delete_button("Remove", f"remove_target_{target.id}", question, remove)
        if is_tested:
            with st.spinner("Sending"), shell.boundary():
                targets.test(target.id)
                st.success("The test was sent. Check that it has arrived.")
        elif target.problem:
            st.warning(escape(target.standing), icon=":material/warning:")
        else:
            st.caption(escape(target.standing))


def _form(targets: Targets) -> None:
    def add() -> str:
        state = st.session_state
        added = targets.add(state.target_name, state.target_address, serious_only=state.serious)
        state.target_name = state.target_address = ""
        return f"Added {added.name}. Send a test to be sure of it."

    with st.form("add_target"):
        st.text_input("Recipient", key="target_name", placeholder="Maintenance", autocomplete="off")
        st.text_input(
            "Address",
            key="target_address",
            type="password",
            help="It may hold a password, so it is not shown again.",
        )
        st.checkbox("Serious changes only", key="serious", help=_SERIOUS)
        st.form_submit_button("Add recipient", icon=":material/add:", on_click=shell.guarded(add))
    with st.expander("How to write an address"):
        st.markdown(_EXAMPLES)
