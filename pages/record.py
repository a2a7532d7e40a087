"""How does it sound right now?"""

import streamlit as st

from pages.widgets import shell
from pages.widgets.record.outcome import first_recordings, last_take, take_card
from pages.widgets.record.phone import pair_a_phone
from pages.widgets.record.recorder import recorder
from pages.widgets.train import model_card

workspace = shell.page("Record")
machine = shell.machine()

if machine.synthetic:
    st.info("Nothing real sounds like this synthetic machine. Add your own, on Machines.")
left, right = st.columns(2, gap="medium")
with left:
    with st.container(border=True):
        recorder(workspace, machine)
    first_recordings(workspace, machine)
with right, st.container(border=True), shell.boundary():
    if clip := last_take(workspace, machine):
        take_card(workspace, clip)
    else:
        st.subheader("Ready to record", anchor=False)
        st.markdown(
            "Use the same microphone, at the same spot, every time. Press **Record** and keep "
            "quiet until it stops by itself. The result appears here."
        )
with right:
    pair_a_phone(workspace)
model_card.retrain_notice(workspace, machine)
