"""What a model's filter is, why it was chosen, and how its training went."""

from typing import TYPE_CHECKING, Any

import streamlit as st

from pages.widgets.text import escape

if TYPE_CHECKING:
    from asd_core.api import Model


def filter_report(model: "Model") -> None:
    fitted, reason = model.branches[-1].filter, model.recipe.filter_reason
    if fitted is None:
        st.caption(escape(reason or "No filter: the model judges the sound as it was recorded."))
        return
    twin = len(model.branches) > 1
    sentences = (
        reason or f"{fitted.name.capitalize()} filter.",
        fitted.notes.get("remark", fitted.summary),
        "The unfiltered sound is judged too, in case the filter removes a fault."
        if twin
        else "Only the filtered sound is judged, so a fault that the filter removes is missed.",
    )
    st.caption(escape(" ".join(sentences)))
    if "sweep" in fitted.notes:
        with st.expander("Which training noise worked best"):
            _sweep_table(fitted.notes["sweep"])


def _sweep_table(sweep: list[dict[str, Any]]) -> None:
    rows = [
        {
            "Kept": "✓" if row["chosen"] else "",
            "Sound mixed in": row["source"].capitalize(),
            "Signal-to-noise ratio": "{} to {} dB".format(*row["snr_db"]).replace("-", "−"),
            "Steps trained": row["steps"],
            "Gain (dB)": row["adjusted_si_sdr_db"],
        }
        for row in sweep
    ]
    gain = st.column_config.NumberColumn(format="%.2f")
    st.dataframe(rows, hide_index=True, height="content", column_config={"Gain (dB)": gain})
    st.caption(
        "The gain is the adjusted SI-SDR: how much cleaner the output is than the input, on "
        "mixtures of the tenth of the sound that was not trained on. A candidate with fewer steps "
        "was dropped early. In other noise than this, expect a smaller gain."
    )
