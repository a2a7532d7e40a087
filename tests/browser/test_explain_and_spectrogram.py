import numpy as np
import pytest
from playwright.sync_api import expect

from asd_core.audio.decode import read_audio
from asd_core.audio.sources import find_sources
from asd_core.workspace.importing import import_recordings
from asd_core.workspace.scoring import score_machine
from asd_core.workspace.training import train_model
from benchmarks.server import settle
from benchmarks.sets import in_memory

ODD_NAME = "_fan_ *2* [a](b) <i>.wav"
RATE = 16_000


@pytest.fixture(scope="module")
def places(populated, valve):
    """A machine of its own: the real valve, with synthetic changes. By name, each clip's URL."""
    healthy = find_sources([path for path in valve[0] if "source" in path.name])
    machine = populated.machines.add("Valve to explain")
    import_recordings(populated, healthy[:24], machine.id, label="healthy")
    train_model(populated, machine.id)
    model = populated.models.load(populated.models.of(machine.id)[0])
    normal = next(source for source in healthy[24:] if model.assess(source).verdict == "normal")
    usual = read_audio(normal).samples[0]
    rng = np.random.default_rng(0)
    whining = usual + 0.05 * np.sin(2 * np.pi * 2400 * np.arange(len(usual)) / RATE)
    slammed = usual.copy()
    slammed[70_000:73_000] += 0.4 * rng.standard_normal(3000) * np.exp(-np.arange(3000) / 700)
    sounds = {
        ODD_NAME: whining,
        "slam.wav": slammed,
        "stopped.wav": 1e-4 * rng.standard_normal(len(usual)),
        "long.wav": np.concatenate([usual] * 7 + [whining]),
    }
    added = [in_memory(name, samples, RATE) for name, samples in sounds.items()]
    import_recordings(populated, added, machine.id)
    score_machine(populated, machine.id)
    return {c.name: {"machine": machine.id, "clip": c.id} for c in populated.clips.of(machine.id)}


def summary(page):
    return page.locator(".verdict .summary")


def plotted(page, key, expression):
    """Something from the Plotly figure that the chart with this key has drawn."""
    chart = page.locator(f"[class*='st-key-{key}'] .js-plotly-plot")
    return chart.evaluate(f"plot => {expression}")


def test_a_real_fault_is_told_drawn_and_played_and_next_moves_on(visit):
    page = visit("explain", machine=1)
    expect(summary(page)).to_contain_text("The clicks are")
    expect(page.locator(".verdict")).to_contain_text("Anomalous")
    expect(page.locator(".js-plotly-plot")).to_have_count(3)
    expect(page.locator(".asd-player figcaption")).to_have_text(["This clip", "Nearest healthy"])
    region = page.locator(".asd-player button.region").first
    expect(region).to_contain_text("Click −")
    page.locator(".asd-player").evaluate(
        """root => {
            window.heard = [];
            const playing = () => root.querySelector('.versions [aria-pressed=true]').textContent;
            new MutationObserver(() => heard.push(playing()))
                .observe(root, {subtree: true, attributes: true});
        }"""
    )
    region.click()
    page.wait_for_function("heard.some(name => name.includes('Nearest healthy'))")
    before = summary(page).inner_text()
    page.get_by_role("button", name="Next").click()
    expect(summary(page)).not_to_have_text(before)


def test_a_shaft_speed_gets_a_match_and_the_report_opens_offline(visit, places, tmp_path):
    page = visit("explain", **places[ODD_NAME])
    expect(summary(page)).to_contain_text("tone at 2,400 Hz")
    page.get_by_role("button", name="Speed and parts").click()
    page.get_by_label("Shaft speed (rpm)").fill("3000")
    page.get_by_label("Gear teeth").fill("48")
    page.get_by_role("button", name="Save").click()
    expect(summary(page)).to_contain_text("2,400 Hz matches the gear-mesh frequency")
    page.keyboard.press("Escape")
    with page.expect_download() as download:
        page.get_by_role("button", name="Report").click()
    download.value.save_as(tmp_path / "report.html")

    page.context.set_offline(True)
    errors = []
    page.on("pageerror", lambda error: errors.append(error))
    page.goto((tmp_path / "report.html").as_uri())
    expect(page.locator("section h2")).to_contain_text(ODD_NAME)
    expect(page.locator(".summary")).to_contain_text("matches the gear-mesh frequency")
    expect(page.locator(".js-plotly-plot")).to_have_count(3)
    page.get_by_role("button", name="Play", exact=True).click()
    expect(page.locator(".asd-player .clock")).not_to_have_text("0.0 s")
    assert page.pdf().count(b"/Type /Page\n") == 1
    assert not errors


def test_a_slam_is_excluded_and_put_back(visit, places):
    page = visit("explain", **places["slam.wav"])
    expect(summary(page)).to_contain_text("One brief sound at 4.")
    page.get_by_role("button", name="Exclude a stretch").click()
    page.get_by_role("button", name="Score again").click()
    expect(summary(page)).to_contain_text("Nothing stands out")
    page.get_by_role("button", name="Put back").click()
    expect(summary(page)).to_contain_text("One brief sound")


def test_a_stopped_machine_is_said_so(visit, places):
    page = visit("explain", **places["stopped.wav"])
    expect(page.locator(".verdict")).to_contain_text("Not running")
    expect(summary(page)).to_contain_text("seems not to be running")


def test_the_timeline_leads_to_another_stretch(visit, places):
    page = visit("explain", **places["long.wav"])
    expect(summary(page)).to_contain_text("tone at 2,400 Hz")
    point = page.locator("[class*='st-key-timeline'] .point").nth(1).bounding_box()
    page.mouse.click(point["x"] + point["width"] / 2, point["y"] + point["height"] / 2, delay=100)
    expect(summary(page)).to_contain_text("Nothing stands out from 10.0 s to 20.0 s")
    page.wait_for_url("**at=15*")


def test_dragging_zooms_the_spectrogram_and_all_below_it(visit, places):
    page = visit("spectrogram", **places["long.wav"], at=70)
    expect(page.get_by_label("From (s)")).to_have_value("20.00")
    whole_s = plotted(page, "spectrogram", "plot._fullData[0].dx")
    area = page.locator("[class*='st-key-spectrogram'] .nsewdrag").bounding_box()
    page.mouse.move(area["x"] + 0.9 * area["width"], area["y"] + 0.3 * area["height"])
    page.mouse.down()
    page.mouse.move(area["x"] + 0.95 * area["width"], area["y"] + 0.5 * area["height"], steps=4)
    page.mouse.up()
    expect(page.get_by_label("From (s)")).not_to_have_value("20.00")
    settle(page)
    start_s, low_hz, high_hz = (
        float(page.get_by_label(name).input_value())
        for name in ("From (s)", "From (Hz)", "To (Hz)")
    )
    assert start_s == pytest.approx(74, abs=0.2)
    assert 1500 < low_hz < 2400 < high_hz < 3500
    assert plotted(page, "spectrogram", "plot._fullData[0].dx") < whole_s / 10
    loudest = """{ const {x, y} = plot._fullData[0];
        return plot.layout.xaxis.labelalias[x[y.indexOf(Math.max(...y))].toFixed(4)] }"""
    assert plotted(page, "spectrum", loudest) == "2,400"
    page.get_by_role("button", name="Zoom out").click()
    expect(page.get_by_label("From (s)")).to_have_value("20.00")


def test_a_second_clip_is_shown_beside_and_subtracted(visit):
    page = visit("spectrogram", machine=1, clip=17)
    page.get_by_label("Compare with").click()
    page.get_by_role("option").first.click()
    pictures = page.locator("[class*='st-key-spectrogram'] .heatmaplayer image")
    expect(pictures).to_have_count(2)
    page.get_by_text("Difference", exact=True).click()
    expect(pictures).to_have_count(1)
    for tab, axis in (("Envelope spectrum", "Repeats a second"), ("Waveform", "Amplitude")):
        page.get_by_role("tab", name=tab).click()
        expect(page.get_by_text(axis)).to_be_visible()
