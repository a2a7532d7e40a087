"""Every page that looks at one clip shows the same stretch, against the same healthy clips."""

from datetime import datetime
from pathlib import Path

import numpy as np
import pytest
from streamlit.testing.v1 import AppTest

import asd_core
from asd_core.audio.sound import Audio
from asd_core.audio.sources import Source
from asd_core.explain.fault_frequencies import Mechanics
from asd_core.features.timbre import FEATURES
from asd_core.synthetic.machines import machine_sound
from asd_core.workspace import focus, timbre
from asd_core.workspace.explaining import set_mechanics
from asd_core.workspace.importing import import_recordings
from asd_core.workspace.map_spaces import open_space
from asd_core.workspace.scoring import score_machine

APP = Path(__file__).parents[2] / "app.py"
RATE = 16_000


def add(workspace, samples, machine_id=1):
    source = Source("clip.wav", Audio(np.float32(samples), RATE).encoded())
    return workspace.clips.get(import_recordings(workspace, [source], machine_id).clip_ids[0])


def fan(seconds):
    return np.hstack([machine_sound("fan", seed=50 + n % 9, duration_s=1) for n in range(seconds)])


@pytest.fixture
def long_clip(trained):
    """Silent for 2 s, and with a loud hiss from 84 to 86 s of its 130, strongest in the first."""
    samples = fan(130)
    hiss = np.diff(np.random.default_rng(0).standard_normal(2 * RATE + 1)) * samples.std()
    samples[84 * RATE : 86 * RATE] += hiss * np.repeat([2, 1], RATE)
    samples[: 2 * RATE] = 0
    clip = add(trained, samples)
    score_machine(trained, 1)
    return clip


def visit(page, clip, app=None, **place):
    if app is None:
        app = AppTest.from_file(APP, default_timeout=120)
        app.query_params.update(machine=clip.machine_id, clip=clip.id, **place)
    app.switch_page(f"pages/{page}.py").run()
    assert not app.exception and not app.error
    return app


def text(app):
    said = " ".join(each.value for each in (*app.markdown, *app.caption))
    return said.replace("\\", "").replace(":small[]", "")


def test_each_page_opens_at_the_fault_and_follows_a_move(trained, long_clip):
    worst = trained.scores.get(long_clip.id, 1).worst_window
    assert 83 < worst.start_s < 86
    app = visit("explain", long_clip)
    explained = text(app).partition("recording.** ")[2].partition(" is explained")[0]
    for page in ("listen", "svd", "timbre"):
        slider = visit(page, long_clip, app).select_slider[0]
        assert slider.options[slider.value] == explained
    assert "This clip sounds" in text(app)
    start_s, end_s = (each.value for each in visit("spectrogram", long_clip, app).number_input
                      if each.label.endswith("(s)"))  # fmt: skip
    assert start_s < worst.start_s < worst.end_s < end_s
    assert explained in text(visit("explain", long_clip, app))
    slider = visit("listen", long_clip, app).select_slider[0]
    assert slider.options[0].startswith("2.0 s")
    slider.set_value(10).run()
    assert f"{slider.options[10]} is explained" in text(visit("explain", long_clip, app))


def test_a_pickers_outdated_label_does_not_move_the_page(trained):
    app = visit("explain", trained.clips.get(14))
    states = app._tree.get_widget_states()
    picker = next(each for each in states.widgets if each.id.endswith("clip_picker"))
    picker.string_value = "◆ Check  ·  as it was labelled before it was scored again"
    assert app._run(states).session_state.place.clip == 14


def test_without_a_model_silence_and_a_dead_channel_are_passed_over(workspace):
    machine = workspace.machines.add("Fan")
    samples = np.hstack([np.zeros(10 * RATE), fan(12)])
    clip = add(workspace, np.stack([0 * samples, samples]), machine.id)
    shown = focus.focus_on(workspace, clip, None)
    assert (shown.windows, shown.window, shown.channel) == (((10, 20), (12, 22)), (10, 20), 1)
    assert focus.focus_on(workspace, clip, None, 500).start_s(4) == 15
    for page in ("timbre", "svd", "spectrogram"):
        app = visit(page, clip)
    assert next(each.value for each in app.selectbox if each.label == "Channel") == 2


def test_the_map_places_a_long_clip_by_the_window_that_timbre_shows(trained, long_clip):
    shown = focus.focus_on(trained, long_clip, trained.scores.get(long_clip.id, 1))
    intake = timbre.common_intake(long_clip, focus.healthy_clips(trained, 1))
    frames = timbre.hear(trained, long_clip, intake, shown.start_s(intake.window_s))[1]
    assert np.array_equal(open_space(trained, 1, None).features(long_clip), frames)


def test_a_clip_is_compared_with_its_own_baseline_test_split_included(trained):
    trained.clips.annotate([*range(1, 13)], split="test")
    trained.machines.start_baseline(1, datetime(2026, 1, 1))
    clip = trained.clips.get(19)
    assert clip.baseline_id != trained.machines.get(1).baseline_id
    assert len(focus.healthy_clips(trained, clip.baseline_id)) == 12
    assert "too few other healthy" not in text(visit("timbre", clip))


def test_the_map_the_page_and_the_command_agree_on_a_lone_valve(workspace, valve):
    machine = workspace.machines.add("Valve")
    import_recordings(workspace, valve[0][:1], machine.id)
    (clip,) = workspace.clips.of(machine.id)
    assert "is steady" not in text(visit("map", clip))
    app = visit("timbre", clip)
    assert "works in bursts" in text(app)
    app.session_state.timbre_tab = "Values"
    shown = app.run().table[0].value
    printed = asd_core.timbre(valve[0][0], tfs=True).iloc[0]
    for title, suffix in (
        ("As one sound", ""),
        ("Mean of all frames", "_frames"),
        ("With TFS", "_tfs"),
    ):
        expected = [printed[name + suffix] for name in FEATURES]
        assert shown[title].tolist() == pytest.approx(expected, rel=1e-4)
    assert printed["sharpness_tfs"] > printed["sharpness_frames"] + 5


def test_orders_take_the_clips_speed_then_the_machines_then_ask(trained):
    def rpm_shown():
        app = visit("spectrogram", trained.clips.get(19))
        next(each for each in app.button_group if each.label == "Frequency axis").set_value(
            "orders"
        ).run()
        assert not app.exception and not app.error
        return next(each for each in app.number_input if each.label == "This clip (rpm)"), app

    field, app = rpm_shown()
    assert field.value is None and "Type the shaft speed" in text(app)
    assert "Order (" in field.set_value(1500).run().get("plotly_chart")[0].proto.spec
    next(each for each in app.number_input if each.label == "To (order)").set_value(20).run()
    assert '"range":[0.0,500.0]' in app.get("plotly_chart")[0].proto.spec
    set_mechanics(trained, trained.machines.get(1), Mechanics(1000))
    trained.catalogue.rows("UPDATE scores SET speed = 1.2")
    assert rpm_shown()[0].value == 1200
    trained.clips.annotate([19], rpm=900)
    assert rpm_shown()[0].value == 900
