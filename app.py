"""The app's entry point: `streamlit run app.py`.

Streamlit imports this file once to find `app`, and then runs it as a script for every click.
"""

import streamlit as st

from pages.access import server

if __name__ == "__main__":
    from pages.widgets import shell

    shell.run()
else:
    app = st.App(__file__, middleware=server.middleware(), lifespan=server.lifespan)
