"""The machine's state, at the top of Review."""

import streamlit as st

from asd_core.monitor.condition import Condition
from pages.widgets.text import escape, state_badges


def state_notice(condition: Condition) -> None:
    if condition.state in (None, "ok") and not condition.overdue:
        return
    with st.container(border=True, gap="xxsmall", key="state_notice"):
        badges = " ".join(state_badges(condition, is_settled=False))
        st.markdown(f"{badges} **{escape(condition.next_step)}**")
        st.markdown(escape(condition.reason))
