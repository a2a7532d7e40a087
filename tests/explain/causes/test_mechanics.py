import plotly.graph_objects as go
import pytest
from streamlit.testing.v1 import AppTest

from asd_core.errors import AsdError
from asd_core.explain.fault_frequencies import Bearing, Mechanics, fault_frequencies
from asd_core.figures.frequency_axis import FrequencyAxis
from asd_core.figures.marks import mark_frequencies
from asd_core.workspace.explaining import mechanics_of
from asd_core.workspace.workspace import Workspace, default_folder

BEARING = Bearing(9, 7.94, 39.04)
MARKS = fault_frequencies(Mechanics(1797, BEARING))


@pytest.mark.parametrize("on", ["x", "y"])
@pytest.mark.parametrize("scale", ["linear", "mel", "log"])
def test_every_frequency_is_marked_however_crowded(scale, on):
    figure = mark_frequencies(go.Figure(), MARKS, FrequencyAxis(0, 6000, scale), on=on)
    labels = [label.text.removesuffix(" and multiples") for label in figure.layout.annotations]
    assert {"Shaft", "BPFO", "BPFI", "BSF"} <= set(" · ".join(labels).split(" · "))
    assert len(figure.layout.shapes) >= sum(mark.harmonics for mark in MARKS) - 1


def test_lines_that_nearly_coincide_share_a_label():
    figure = mark_frequencies(go.Figure(), MARKS, FrequencyAxis(0, 500, "linear"))
    assert "3 × BPFO · 2 × BPFI" in [label.text for label in figure.layout.annotations]


@pytest.mark.parametrize("given", [{"cylinders": 2.5}, {"cylinders": -1}, {"bearing": (9, 8, 39)}])
def test_impossible_mechanics_are_refused(given):
    with pytest.raises(AsdError):
        Mechanics(**given)


def form():
    from pages.widgets import resources
    from pages.widgets.explain.mechanics import mechanics_button

    mechanics_button(resources.workspace().machines.get(1))


def test_the_form_keeps_each_part_alone_and_lets_it_be_cleared(tmp_path, monkeypatch):
    monkeypatch.setenv("ASD_WORKSPACE", str(tmp_path))
    machines = Workspace(default_folder()).machines
    machines.add("Pump")
    app = AppTest.from_function(form, default_timeout=120).run()

    def saved(*values, button=0):
        for field, value in zip(app.number_input, values, strict=False):
            field.set_value(value)
        app.button[button].click().run()
        assert not app.exception
        return mechanics_of(machines.get(1))

    assert saved(None, None, None, 4, 9, 7.94, 39.04) == Mechanics(None, BEARING, cylinders=4)
    assert saved(1797.0) == Mechanics(1797, BEARING, cylinders=4)
    assert not any(field.proto.HasField("default") for field in app.number_input)
    assert all(field.proto.set_value for field in app.run().number_input)
    assert saved(1797.0, *[None] * 7) == Mechanics(1797)
    assert saved(button=1) is None
    assert [field.value for field in app.number_input] == [None] * 8
