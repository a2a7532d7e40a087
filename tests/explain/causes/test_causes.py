"""Each cause on synthetic sound made to have it, and the real recordings that are clearest."""

import json
from dataclasses import replace

import numpy as np
import pytest
from streamlit.testing.v1 import AppTest

import asd_core
from asd_core import Bearing, Mechanics
from asd_core.audio.sound import Audio
from asd_core.cli.explain import _as_text
from asd_core.explain.causes.lines import pulse_spectra
from asd_core.figures.causes import evidence_figure
from asd_core.figures.report import report_html
from benchmarks.causes import SETS, first_causes

SHAFT = 29.5
BEARING = Bearing(9, 7.94, 39.04)
KNOWN = Mechanics(60 * SHAFT, BEARING, teeth=41, blades=7)


def fan(rig, seed):
    orders = {1: 0.002, 2: 0.001, 3: 0.001, 4: 0.001, 7: 0.01, 41: 0.005}
    return rig.noise(seed) + sum(rig.tone(k * SHAFT, size) for k, size in orders.items())


def pulses(rig, hz, duty, low_hz=2500, high_hz=4500):
    return 12 * rig.noise(7, low_hz, high_hz) * (rig.times * hz % 1 < duty)


def swell(rig, hz):
    return 1 + np.sin(2 * np.pi * hz * rig.times)


def tones(rig, orders, size=0.01):
    return sum(rig.tone(order * SHAFT, size) for order in orders)


FAULTS = {
    "outer race": lambda rig: pulses(rig, 3.585 * SHAFT, 0.1),
    "inner race": lambda rig: pulses(rig, 5.415 * SHAFT, 0.1) * swell(rig, SHAFT),
    "rolling element": lambda rig: pulses(rig, 4.713 * SHAFT, 0.1) * swell(rig, 0.398 * SHAFT),
    "cage": lambda rig: pulses(rig, 0.398 * SHAFT, 0.1),
    "bearing": lambda rig: pulses(rig, 6.3 * SHAFT, 0.1),
    "unbalance": lambda rig: tones(rig, [1], 0.03),
    "misalignment": lambda rig: tones(rig, [2], 0.03) + tones(rig, [1], 0.005),
    "looseness": lambda rig: tones(rig, [1, 2, 3, 4, 5, 6, 8, 9]),
    "gear tooth": lambda rig: tones(rig, [38, 39, 40, 42, 43, 44], 0.004),
    "rubbing": lambda rig: pulses(rig, SHAFT, 0.25),
    "leak": lambda rig: 4 * rig.noise(7, 2500, 8000),
}
NO_CAUSE = {
    "a whistle": lambda rig: rig.tone(3333, 0.02),
    "louder blades": lambda rig: tones(rig, [7, 14], 0.05),
    "pulsing with the blades": lambda rig: pulses(rig, 7 * SHAFT, 0.1),
    "pulsing with the mains": lambda rig: pulses(rig, 120, 0.1),
    "a band of noise": lambda rig: 5 * rig.noise(7, 2500, 3500),
    "even strokes": lambda rig: rig.strikes(np.arange(0.1, 3.9, 0.2), 7),
    "knocks": lambda rig: rig.strikes([0.3, 1.1, 1.4, 2.9, 3.3], 7),
}


@pytest.fixture(scope="module")
def explain(rig, tmp_path_factory):
    """Through a model file, which has only the profile of the healthy sound."""
    path = tmp_path_factory.mktemp("causes") / "fan.asd"
    rig.train(lambda seed: fan(rig, seed)).save(path)
    model = asd_core.load_model(path)
    return lambda added, known: model.explain(rig.source(fan(rig, 99) + added), mechanics=known)


@pytest.mark.parametrize("name", FAULTS)
def test_each_cause_is_named_and_shown_even_with_the_speed_a_little_wrong(rig, explain, name):
    why = explain(FAULTS[name](rig), KNOWN)
    assert [cause.name for cause in why.causes] == [name]
    evidence = why.causes[0].evidence
    assert why.summary.startswith(evidence.finding) and "likely" in why.summary
    assert json.loads(json.dumps(why.as_dict()))["causes"][0]["name"] == name
    marked = [hz for trace in evidence_figure(evidence).data[1:] for hz in trace.x]
    assert marked == [line.hz for line in evidence.harmonics + evidence.sidebands]
    for wrong in (0.97, 1.03):
        causes = why.with_mechanics(Mechanics(wrong * KNOWN.rpm, BEARING, 41, 7)).causes
        assert [cause.name for cause in causes] == [name]


@pytest.mark.parametrize("change", NO_CAUSE)
def test_a_change_with_no_known_pattern_names_nothing(rig, explain, change):
    why = explain(NO_CAUSE[change](rig), KNOWN)
    assert why.verdict != "normal" and why.causes == ()
    assert why.with_mechanics(None).causes == ()


def test_healthy_sound_has_no_cause_and_no_advice(explain):
    why = explain(0, KNOWN)
    assert (why.causes, why.cause_advice) == ((), "")


def test_the_evidence_holds_the_rates_that_were_planted(rig, explain):
    evidence = explain(FAULTS["inner race"](rig), KNOWN).causes[0].evidence
    rate = 5.415 * SHAFT
    assert [line.hz for line in evidence.harmonics[:3]] == pytest.approx(
        [rate, 2 * rate, 3 * rate], abs=0.3
    )
    assert [line.hz for line in evidence.sidebands[:2]] == pytest.approx(
        [rate - SHAFT, rate + SHAFT], abs=0.3
    )
    assert evidence.shaft.hz == pytest.approx(SHAFT, abs=0.05)
    assert "159.7" in str(evidence)


@pytest.mark.parametrize("known", [None, Mechanics(60 * SHAFT)])
def test_without_the_geometry_the_part_is_not_named(rig, explain, known):
    why = explain(FAULTS["outer race"](rig), known)
    assert [cause.name for cause in why.causes] == ["bearing"]
    assert "which part" in why.cause_advice


def test_a_rate_that_the_healthy_machine_has_is_no_cause(rig):
    def rough(seed):
        return fan(rig, seed) + np.roll(FAULTS["outer race"](rig), 1000 * seed) / 3

    why = rig.train(rough).explain(rig.source(rough(99) + rig.tone(900, 0.05)), mechanics=KNOWN)
    assert (why.verdict, why.causes) == ("anomalous", ())


@pytest.mark.parametrize(("cylinders", "rpm"), [(2, 1200), (3, 900), (4, 780), (6, 700), (8, 650)])
def test_a_weak_cylinder_is_found_at_another_idle_without_the_speed(rig, cylinders, rpm):
    def engine(seed, speed=1.0, first=1.0):
        firings = rig.times * speed * rpm / 120 * cylinders
        strength = np.where(firings.astype(int) % cylinders, 1, first)
        return rig.noise(seed) * (1 + 6 * strength * np.exp(-4 * (firings % 1)))

    model = rig.train(lambda seed: engine(seed, first=0.93))
    known = Mechanics(cylinders=cylinders)
    (cause,) = model.explain(rig.source(engine(99, 0.9, 0.2)), mechanics=known).causes
    assert cause.name == "uneven firing"
    assert cause.evidence.shaft.hz == pytest.approx(0.9 * rpm / 60, rel=0.03)
    whistling = engine(99, 1.1, 0.93) + rig.tone(3000, 0.05)
    assert model.explain(rig.source(whistling), mechanics=known).causes == ()


def test_a_profile_with_no_envelope_needs_the_geometry_or_the_healthy_sound(rig):
    model = rig.train(lambda seed: fan(rig, seed))
    views = {name: each for name, each in model.profile.views.items() if name != "envelope"}
    recipe = replace(model.profile.recipe, views=tuple(views))
    old = replace(model, profile=replace(model.profile, views=views, recipe=recipe))
    source = rig.source(fan(rig, 99) + FAULTS["outer race"](rig))
    assert [cause.name for cause in old.explain(source).causes] == ["bearing"]
    why = replace(old, healthy_sources={}).explain(source)
    assert why.causes == ()
    assert "could not be compared" in str(why.with_mechanics(KNOWN).causes[0].evidence)


def test_the_command_and_its_report_give_the_evidence(rig, explain):
    why = explain(FAULTS["outer race"](rig), KNOWN)
    assert "Likely cause: outer race. The envelope spectrum" in _as_text(why)
    assert why.causes[0].next_step in report_html([why])


@pytest.mark.parametrize("seconds", [1, 10])
def test_noise_passes_for_a_line_about_as_often_as_is_reckoned(seconds):
    noise = np.random.default_rng(0).standard_normal(16_000 * seconds).astype(np.float32)
    spectrum = pulse_spectra(Audio(noise, 16_000), 7000)[0]
    assert 0.0005 < np.mean(spectrum.db > spectrum.least_line_db) < 0.008


def test_real_race_faults_are_named(data):
    counts = first_causes(SETS["hit"](data))
    for race in ("inner race", "outer race"):
        assert counts["speed 3% low, bearing", race] == {race: 9}
        assert counts["speed", race] == {"bearing": 9}


def page(why):
    from pages.widgets.explain.causes import likely_causes

    likely_causes(why)


def test_the_page_shows_the_cause_or_says_what_to_give(rig, explain):
    named = explain(FAULTS["outer race"](rig), KNOWN)
    app = AppTest.from_function(page, args=(named,), default_timeout=120).run()
    assert "outer race" in app.subheader[0].value and app.get("plotly_chart")
    unnamed = explain(NO_CAUSE["a whistle"](rig), None)
    app = AppTest.from_function(page, args=(unnamed,), default_timeout=120).run()
    assert not app.subheader and "speed" in app.caption[0].value
