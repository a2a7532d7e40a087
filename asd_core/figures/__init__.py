"""Plotly figures and the HTML report, for the pages and the CLI alike."""
