"""The detectors side by side, on the Train page."""

import streamlit as st

from asd_core.evaluation.labelled import OperatingPoint, Performance
from asd_core.figures import theme
from asd_core.figures.roc import roc_figure
from asd_core.workspace.comparison import TRAINED_ON, Comparison, Entry, compare
from asd_core.workspace.machines import Machine
from asd_core.workspace.scoring import queue_model
from asd_core.workspace.workspace import Workspace
from pages.widgets import place, shell
from pages.widgets.text import LABEL_WORDS, count, escape, verdict_words

_ENOUGH_OF_EACH = 20
_MEANINGS = {
    "AUC": "How often a faulty clip scores above a healthy one, in %. 50 is a coin toss.",
    "95% range": "Where the AUC could lie by chance in the choice of clips.",
    "pAUC": "The same, counting only thresholds with at most 10% false alarms.",
    "F-measure": "Balances faults caught against false alarms, in %. 100 is no mistake.",
    "Faults caught": "Faulty clips with the verdict Anomalous.",
    "False alarms": "Healthy clips with the verdict Anomalous.",
}


def comparison(workspace: Workspace, machine: Machine) -> None:
    found = compare(workspace, machine)
    if found is None or found.clips.empty:
        st.caption("To compare detectors, train some and add clips that they were not trained on.")
        return
    _accuracy(workspace, found)
    _verdicts(workspace, found)


def _accuracy(workspace: Workspace, found: Comparison) -> None:
    judged = [(entry, entry.performance) for entry in found.entries if entry.performance]
    judged.sort(key=lambda pair: -pair[1].auc.value)
    if judged:
        results = {entry.name: result for entry, result in judged}
        columns = {name: st.column_config.Column(help=text) for name, text in _MEANINGS.items()}
        st.dataframe([_row(*each) for each in results.items()], column_config=columns)
        st.plotly_chart(roc_figure(results), config=theme.CONFIG, key="roc")
        st.caption(_how_measured(found, judged[0][1]))
    elif not any(entry.waiting or entry.learned_faults for entry in found.entries):
        st.caption("Label some clips as faulty on Review to see which detector catches the most.")
    for entry in found.entries:
        name = f"**{escape(entry.name)}**"
        if entry.waiting:
            st.caption(f"{name} has {count(entry.waiting, 'labelled clip')} still to score.")
            st.button(
                "Score them",
                key=f"score_{entry.record.id}",
                on_click=shell.guarded(queue_model),
                args=(workspace, entry.record),
            )
        elif entry.learned_faults:
            learned = count(entry.learned_faults, "clip")
            st.caption(
                f"{name} was trained on {learned} labelled faulty, and is not judged on those."
            )
    if judged:
        with st.expander("Thresholds chosen with the labels"):
            st.markdown(
                "The SVD paper sets its threshold where the share of faults caught, less the share "
                "of false alarms, is largest. That fits these very clips, so new ones will do "
                "worse. Verdicts keep the threshold from held-out healthy recordings."
            )
            st.dataframe([_threshold_row(*pair) for pair in judged], hide_index=True)


def _threshold_row(entry: Entry, result: Performance) -> dict[str, str]:
    best = result.labelled_threshold
    return {
        "Detector": entry.name,
        "Threshold in use": f"{entry.record.threshold:.3f}",
        "With the labels": "None beats chance" if best is None else f"{best:.3f}",
        **_counts(result.at_labelled_threshold, result),
    }


def _row(name: str, result: Performance) -> dict[str, str]:
    low, high = 100 * result.auc.low, 100 * result.auc.high
    return {
        "Detector": name,
        "AUC": f"{100 * result.auc.value:.1f}",
        # Resampling clips that are all in order finds no spread, however few they are.
        "95% range": f"{low:.0f}–{high:.0f}" if low < high else "Unknown",
        "pAUC": f"{100 * result.partial_auc:.1f}",
        "F-measure": f"{100 * result.f_measure:.1f}",
        **_counts(result.verdicts, result),
    }


def _counts(point: OperatingPoint, result: Performance) -> dict[str, str]:
    return {
        "Faults caught": f"{point.caught * result.faulty:.0f} of {result.faulty}",
        "False alarms": f"{point.false_alarms * result.healthy:.0f} of {result.healthy}",
    }


def _how_measured(found: Comparison, best: Performance) -> str:
    said = "The nearer a curve comes to the top left, the better; dots mark the verdicts. "
    said += "The grey strip is the part that pAUC counts. "
    if found.healthy_from_calibration:
        said += (
            "Every healthy clip was trained on, so each counts with the score that it got while "
            "held out. Those scores also set the thresholds: for a true count of false alarms, "
            "label new healthy clips. "
        )
    if min(best.healthy, best.faulty) < _ENOUGH_OF_EACH:
        said += "With so few labelled clips, the order of the detectors may well be chance."
    return said + (
        " Faults confirmed only from the queue flatter the model in use, which chose them."
    )


def _verdicts(workspace: Workspace, found: Comparison) -> None:
    def words(verdict: str) -> str:
        return "Trained on" if verdict == TRAINED_ON else verdict_words(verdict)

    table = found.verdicts.map(words)
    table.insert(0, "Label", found.clips["label"].map(LABEL_WORDS))
    table.insert(0, "Clip", found.clips["name"])
    st.markdown("**Each clip's verdict, by detector.** Choose a row to have it explained.")
    picked = st.dataframe(
        table,
        hide_index=True,
        column_config={"Clip": st.column_config.Column(pinned=True)},
        on_select="rerun",
        selection_mode="single-row",
    )
    for row in picked["selection"]["rows"]:
        place.open_page("explain", workspace.clips.get(int(table.index[row])))
