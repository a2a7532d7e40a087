"""The machine's state, at the top of Review."""

import streamlit as st

from asd_core.figures.outcomes import STATE_STYLES
from asd_core.monitor.condition import Condition
from pages.widgets.text import escape


def state_notice(condition: Condition) -> None:
    state = condition.state
    if state in (None, "ok") and not condition.overdue:
        return
    word = STATE_STYLES[state].label if state and state != "ok" else "Overdue"
    show = st.error if state in ("urgent", "alert", "stopped") else st.warning
    show(f"**{word}: {escape(condition.next_step)}** {escape(condition.reason)}")
