"""The likely cause on the Explain page, with the evidence to check it by."""

import streamlit as st

from asd_core.explain.causes.records import Cause
from asd_core.explain.explanation import Explanation
from asd_core.figures import theme
from asd_core.figures.causes import evidence_figure
from pages.widgets.text import escape


def likely_causes(why: Explanation) -> None:
    for place, cause in enumerate(why.causes):
        _cause(cause, "Also possible" if place else "Likely cause")
    if why.cause_advice:
        st.caption(f":material/lightbulb: {escape(why.cause_advice)}")


def _cause(cause: Cause, heading: str) -> None:
    evidence = cause.evidence
    with st.container(border=True, gap="xsmall"):
        st.subheader(f"{heading}: {cause.words}", anchor=False)
        words, chart = st.columns((2, 3), gap="medium")
        words.markdown(f"**{cause.next_step}**")
        words.markdown("\n".join(f"- {escape(s)}" for s in (evidence.finding, *evidence.details)))
        chart.plotly_chart(
            evidence_figure(evidence), key=f"cause_{cause.name}", config=theme.CONFIG
        )
