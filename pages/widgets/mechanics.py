"""The form for a machine's shaft speed and geometry."""

from dataclasses import fields

import streamlit as st

from asd_core.errors import AsdError
from asd_core.explain.fault_frequencies import Bearing, Mechanics, fault_frequencies
from asd_core.workspace.explaining import mechanics_of, set_mechanics
from asd_core.workspace.machines import Machine
from pages.widgets import resources, shell


def mechanics_button(machine: Machine) -> None:
    known = mechanics_of(machine)
    bearing = known.bearing if known else None
    label = f"{known.rpm:,g} rpm" if known else "Shaft speed"

    def number(title: str, owner: object, name: str, *, whole: bool = False) -> None:
        value = getattr(owner, name, 0)
        st.number_input(
            title,
            value=(value if whole else float(value)) or None,
            step=1 if whole else 1.0,
            format="%d" if whole else "%g",
            key=_key(machine, name),
            width=145,
        )

    with (
        st.popover(label, icon=":material/rotate_right:", key="mechanics"),
        st.form(f"mechanics_{machine.id}", border=False, width=640),
    ):
        st.caption(
            "With the shaft speed, Spectrogram marks the machine's frequencies and Explain says "
            "when a change matches one. The rest is optional. Clear the speed to remove them."
        )
        with st.container(horizontal=True):
            number("Shaft speed (rpm)", known, "rpm")
            number("Gear teeth", known, "teeth", whole=True)
            number("Blades or vanes", known, "blades", whole=True)
        with st.container(horizontal=True):
            number("Balls or rollers", bearing, "elements", whole=True)
            number("Their diameter (mm)", bearing, "element_diameter")
            number("Pitch diameter (mm)", bearing, "pitch_diameter")
            number("Contact angle (°)", bearing, "contact_degrees")
        st.form_submit_button("Save", type="primary", on_click=_save, args=(machine,))
        if known:
            st.caption(" · ".join(f"{f.short} {f.hz:,.1f} Hz" for f in fault_frequencies(known)))


def _key(machine: Machine, name: str) -> str:
    return f"mechanics_{name}_{machine.id}"


@shell.guarded
def _save(machine: Machine) -> None:
    rpm, teeth, blades, *sizes, angle = (
        st.session_state[_key(machine, name)]
        for name in ("rpm", "teeth", "blades", *(field.name for field in fields(Bearing)))
    )
    mechanics = None
    if rpm is not None:
        if any(sizes) and not all(sizes):
            raise AsdError("A bearing needs its number of balls or rollers, and both diameters.")
        bearing = Bearing(sizes[0], sizes[1], sizes[2], angle or 0.0) if all(sizes) else None
        mechanics = Mechanics(rpm, bearing, teeth or 0, blades or 0)
    set_mechanics(resources.workspace(), machine, mechanics)
