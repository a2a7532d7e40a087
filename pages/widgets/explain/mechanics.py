"""The form for a machine's shaft speed and geometry."""

from dataclasses import fields

import streamlit as st

from asd_core.errors import AsdError
from asd_core.explain.fault_frequencies import Bearing, Mechanics, fault_frequencies
from asd_core.workspace.explaining import mechanics_of, set_mechanics
from asd_core.workspace.machines import Machine
from pages.widgets import resources, shell

_SHAFT = {
    "rpm": "Shaft speed (rpm)",
    "teeth": "Gear teeth",
    "blades": "Blades or vanes",
    "cylinders": "Engine cylinders",
}
_BEARING = {
    "elements": "Balls or rollers",
    "element_diameter": "Their diameter (mm)",
    "pitch_diameter": "Pitch diameter (mm)",
    "contact_degrees": "Contact angle (°)",
}
_COUNTS = ("teeth", "blades", "cylinders", "elements")


def mechanics_button(machine: Machine) -> None:
    known = mechanics_of(machine)
    label = f"{known.rpm:,g} rpm" if known and known.rpm else "Speed and parts"
    with (
        st.popover(label, icon=":material/rotate_right:", key="mechanics"),
        st.form(f"mechanics_{machine.id}", border=False, width=640),
    ):
        st.caption(
            "Fill in what you know. Explain uses it to name the likely cause. With the speed, "
            "Spectrogram also marks the machine's frequencies."
        )
        for titles, owner in ((_SHAFT, known), (_BEARING, known and known.bearing)):
            with st.container(horizontal=True):
                for name, title in titles.items():
                    _number(title, _key(machine, known, name), name, getattr(owner, name, None))
        with st.container(horizontal=True):
            st.form_submit_button("Save", type="primary", on_click=_save, args=(machine, known))
            st.form_submit_button("Clear all", disabled=not known, on_click=_clear, args=(machine,))
        if known and known.rpm:
            st.caption(" · ".join(f"{f.short} {f.hz:,.1f} Hz" for f in fault_frequencies(known)))
        elif known:
            st.caption("Saved. Without the speed, Explain works it out from the sound if it can.")


def _number(title: str, key: str, name: str, saved: float | None) -> None:
    # Streamlit lets a field be emptied only if its default is empty, so the state holds the value.
    # It is set on every run, or a field first drawn when the popover opens would start empty.
    whole = name in _COUNTS
    first = (saved if whole else float(saved)) if saved else None
    st.session_state[key] = st.session_state.get(key, first)
    step, shown = (1, "%d") if whole else (1.0, "%g")
    st.number_input(title, value=None, step=step, format=shown, key=key, width=145)


def _key(machine: Machine, known: Mechanics | None, name: str) -> str:
    """New fields for each saved state, so that they always show what is saved."""
    return f"mechanics_{name}_{machine.id}_{known}"


@shell.guarded
def _save(machine: Machine, known: Mechanics | None) -> None:
    typed = {name: st.session_state[_key(machine, known, name)] for name in _SHAFT | _BEARING}
    count, element, pitch, angle = (typed.pop(field.name) for field in fields(Bearing))
    if any((count, element, pitch, angle)) and not all((count, element, pitch)):
        raise AsdError("A bearing needs its number of balls or rollers, and both diameters.")
    bearing = Bearing(count, element, pitch, angle or 0.0) if count else None
    mechanics = Mechanics(bearing=bearing, **typed)
    set_mechanics(resources.workspace(), machine, None if mechanics == Mechanics() else mechanics)


@shell.guarded
def _clear(machine: Machine) -> None:
    set_mechanics(resources.workspace(), machine, None)
