"""What a trained model is, how far to trust it, and which healthy clips it doubted."""

import streamlit as st

from asd_core.model.outcome import LEARNING
from asd_core.model.trust import trust_paragraphs
from asd_core.workspace import review, training
from asd_core.workspace.clips import Clip
from asd_core.workspace.machines import Machine
from asd_core.workspace.models import ModelRecord
from asd_core.workspace.scoring import queue_model
from asd_core.workspace.workspace import Workspace
from pages.widgets import place, resources, shell
from pages.widgets.text import count, escape, verdict_badge

_RATES = (0.001, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2)
_MOST_DOUBTED = 12
_ODD = "It was trained on, but does not sound like the rest, and so may hide faults."


def model_card(workspace: Workspace, machine: Machine, record: ModelRecord) -> None:
    model = resources.model(record)
    in_use = ":blue-badge[In use]" if record.id == machine.model_id else ":gray-badge[Not in use]"
    provisional = ":orange-badge[Provisional]" if model.provisional else ""
    doubt = verdict_badge(LEARNING) if record.still_learning else provisional
    st.subheader(f"{escape(record.title)} {in_use} {doubt}", anchor=False)
    st.markdown("\n".join(f"- {escape(each)}" for each in trust_paragraphs(model)))
    for warning in model.recipe.warnings:
        st.warning(escape(warning), icon=":material/warning:")
    made = (
        f"{'Trained' if record.options else 'Imported'} {record.created:%d %b %Y, %H:%M}; "
        f"{count(record.healthy_count, 'healthy recording')}."
    )
    st.caption(escape("\n".join([made, *model.how_it_listens])))
    with st.container(horizontal=True, vertical_alignment="center"):
        if st.button("Review the verdicts", icon=":material/arrow_forward:"):
            place.open_page("review")
        false_alarm_rate(workspace, record)
        if record.id != machine.model_id:
            use_button(workspace, machine, record, "card")


def use_button(workspace: Workspace, machine: Machine, record: ModelRecord, key: str) -> None:
    is_earlier = record.baseline_id != machine.baseline_id

    def use() -> str:
        used = workspace.models.use(record)
        place.move(model=None)
        copy = f", a copy of model {record.number}," if is_earlier else ""
        return f"{used.title}{copy} now gives the verdicts."

    st.button(
        "Use after the repair" if is_earlier else "Use this model",
        help="For a repair that did not change the sound. The history keeps its verdicts."
        if is_earlier
        else None,
        key=f"use_{key}_{record.id}",
        on_click=shell.guarded(use),
    )


def false_alarm_rate(workspace: Workspace, record: ModelRecord) -> None:
    def change() -> None:
        workspace.models.set_false_alarm_rate(record, st.session_state.false_alarm_rate)
        queue_model(workspace, record)

    st.session_state.false_alarm_rate = record.false_alarm_rate
    with st.popover(f"False alarms: {record.false_alarm_rate * 100:g}%", icon=":material/tune:"):
        st.segmented_control(
            "The share of healthy clips that may be called anomalous",
            sorted({*_RATES, record.false_alarm_rate}),
            format_func=lambda rate: f"{rate * 100:g}%",
            required=True,
            key="false_alarm_rate",
            on_change=shell.guarded(change),
        )
        st.caption("Fewer false alarms also means more missed faults. Nothing is retrained.")


def retrain_notice(workspace: Workspace, machine: Machine) -> None:
    """One click, where the model in use no longer matches the machine's clips and labels."""
    record = workspace.models.in_use(machine.baseline_id)
    if record and (proposed := training.proposal(workspace, machine)):
        _proposal(workspace, record, proposed)
        return
    if record is None or not workspace.models.is_out_of_date(record):
        return

    def retrain() -> None:
        training.queue_retraining(workspace, machine, record)
        place.move(model=None)

    lacking = workspace.models.lacking_clips(record)
    advice = (
        f"It was imported without {lacking:,} of its healthy recordings. Add them on Clips as "
        "healthy before you retrain, or the new model will know less than this one."
        if lacking
        else "It is kept, so you can go back to it."
    )
    with st.container(border=True, horizontal=True, vertical_alignment="center"):
        st.markdown(
            f":orange[:material/history:] **Model {record.number} is out of date:** clips or "
            f"labels have changed since it was trained. {advice}",
            width="stretch",
        )
        if not lacking:
            st.button("Retrain", type="primary", on_click=shell.guarded(retrain))


def _proposal(workspace: Workspace, in_use: ModelRecord, proposed: ModelRecord) -> None:
    lost = workspace.scores.lost_faults(proposed)
    said = f"**Model {proposed.number} has not taken over yet.**"
    if lost:
        said += (
            f" It misses {count(len(lost), 'confirmed fault')} that model {in_use.number} catches, "
            f"such as {escape(lost[0].name)}. A faulty clip may have been marked healthy."
        )
    with st.container(border=True, horizontal=True, vertical_alignment="center"):
        st.markdown(f":orange[:material/help:] {said}", width="stretch")
        st.button(
            f"Keep model {in_use.number}",
            type="primary",
            on_click=shell.guarded(workspace.models.decline),
            args=(proposed,),
        )
        st.button(
            f"Use model {proposed.number} anyway",
            on_click=shell.guarded(workspace.models.use),
            args=(proposed,),
        )


def doubted_clips(workspace: Workspace, machine: Machine, record: ModelRecord) -> None:
    """Healthy clips that were left out of training, or that stand out among the rest."""
    doubted = {c.content_hash: c for c in resources.model(record).clips if c.left_out or c.odd}
    clips = [c for c in workspace.clips.with_hashes(machine.id, doubted) if c.label == "healthy"]
    if not clips or record.options is None:
        return

    def retrain_with(clip: Clip, wanted: bool) -> None:
        # It counts as reviewed, or one left out would come straight back as an alarm.
        review.decide(workspace, clip, "healthy" if wanted else "")
        training.queue_retraining(workspace, machine, record)
        place.move(model=None)

    with st.container(border=True):
        st.markdown(f"**{count(len(clips), 'healthy clip')} to listen to**")
        for clip in clips[:_MOST_DOUBTED]:
            found = doubted[clip.content_hash]
            state = "Set aside" if found.set_aside else "Left out" if found.left_out else "Odd"
            reason = found.left_out or _ODD
            with st.container(horizontal=True, vertical_alignment="center"):
                st.markdown(
                    f":orange-badge[{state}] {escape(clip.name)}  \n:small[{escape(reason)}]",
                    width="stretch",
                )
                if st.button("Listen", key=f"hear_{clip.id}", type="tertiary"):
                    place.open_page("listen", clip)
                if found.set_aside or not found.left_out:
                    st.button(
                        "Put back and retrain" if found.set_aside else "Leave out and retrain",
                        key=f"keep_{clip.id}",
                        on_click=shell.guarded(retrain_with),
                        args=(clip, found.set_aside),
                    )
        if len(clips) > _MOST_DOUBTED:
            st.caption(f"And {len(clips) - _MOST_DOUBTED:,} more.")
