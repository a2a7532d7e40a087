"""The app's entry point: `streamlit run app.py`."""

from pages.widgets import shell

shell.run()
