import streamlit as st

from pages.widgets import shell
from pages.widgets.connect import alerts, tokens

workspace = shell.page("Connect", of_machine=False)
left, right = st.columns(2, gap="large")
with left, shell.boundary():
    alerts.section(workspace)
with right, shell.boundary():
    tokens.section(workspace)
