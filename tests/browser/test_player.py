"""What comes out of the player, measured where its sound meets the browser's output."""

import io

import numpy as np
import pytest
import soundfile
from playwright.sync_api import expect

from asd_core.audio.sound import Audio
from asd_core.explain.listening import Filtering
from asd_core.figures.player import PlayerRegion, player_head, player_html, player_payload
from benchmarks.server import settle

RATE = 16_000
TIMES = np.arange(30 * RATE) / RATE
# Its pitch tells the position: 500 Hz, and 100 Hz more each second. It is as quiet as MIMII.
SWEEP = 0.005 * np.sin(2 * np.pi * (500 * TIMES + 50 * TIMES**2))
LISTEN_IN = """
const connect = AudioNode.prototype.connect;
AudioNode.prototype.connect = function (to) {
  if (to instanceof AudioDestinationNode && this.context instanceof AudioContext) {
    window.ear ??= new AnalyserNode(this.context, { fftSize: 8192 });
    connect.call(this, window.ear);
  }
  return connect.call(this, to);
};
const start = AudioBufferSourceNode.prototype.start;
AudioBufferSourceNode.prototype.start = function (...times) {
  if (this.context instanceof AudioContext) window.started = (window.started ?? 0) + 1;
  start.apply(this, times);
};
window.hear = async (after) => {
  const { context } = window.ear;
  const until = context.currentTime + after;
  while (context.currentTime < until) await new Promise((done) => setTimeout(done, 5));
  const samples = new Float32Array(8192);
  window.ear.getFloatTimeDomainData(samples);
  return { samples: [...samples], rate: context.sampleRate, clock: context.currentTime };
};
"""


def hear(page, after=0.35):
    """The output's level in dBFS, its strongest frequency, and the audio clock."""
    page.wait_for_function("window.ear")
    heard = page.evaluate("(s) => hear(s)", after)
    samples = np.array(heard["samples"])
    spectrum = np.abs(np.fft.rfft(samples * np.hanning(len(samples)), heard["rate"]))
    return 10 * np.log10(np.mean(samples**2) + 1e-20), int(spectrum.argmax()), heard["clock"]


@pytest.fixture
def show(page, tmp_path):
    """Opens the player in a page of its own, as a report has it."""

    def open_with(versions, **options):
        sounds = {name: Audio(np.float32(samples), RATE) for name, samples in versions.items()}
        body = player_html(player_payload(sounds, **options))
        path = tmp_path / "player.html"
        path.write_text(f'<meta charset="utf-8">{player_head()}{body}<input>', encoding="utf-8")
        page.add_init_script(LISTEN_IN)
        page.goto(path.as_uri())
        return page

    return open_with


def test_switching_keeps_the_position_and_20_db_less_is_heard_20_db_lower(show):
    page = show({"Raw": SWEEP, "Filtered": SWEEP / 10})
    page.locator(".plot").first.click(position={"x": 100, "y": 50})
    page.get_by_role("button", name="Play").click()
    raw_db, raw_hz, before = hear(page)
    assert raw_db == pytest.approx(-20, abs=0.5)
    assert raw_hz > 900
    page.keyboard.press("2")
    filtered_db, filtered_hz, after = hear(page)
    assert raw_db - filtered_db == pytest.approx(20, abs=0.3)
    assert (filtered_hz - raw_hz) / 100 == pytest.approx(after - before, abs=0.06)
    assert page.evaluate("started") == 2
    page.get_by_label("Match loudness").check()
    assert hear(page)[0] == pytest.approx(raw_db, abs=0.3)
    page.keyboard.press("Space")
    assert hear(page)[0] < -100
    expect(page.get_by_label("Match loudness")).to_be_checked()


def test_a_dragged_box_loops_alone(show):
    low, high = (np.sin(2 * np.pi * hz * TIMES[: 2 * RATE]) for hz in (300, 5000))
    page = show({"Raw": 0.1 * low + 0.001 * high})
    plot = page.locator(".plot").bounding_box()
    page.mouse.move(plot["x"] + 100, plot["y"] + 10)
    page.mouse.down()
    page.mouse.move(plot["x"] + 300, plot["y"] + 80)
    page.mouse.up()
    level, hz, _ = hear(page, after=1)
    assert hz == pytest.approx(5000, abs=10)
    assert level > -25
    page.keyboard.press("Escape")
    page.wait_for_function("started === 2")
    assert hear(page)[1] == pytest.approx(300, abs=10)


def test_a_region_plays_in_the_first_version_and_then_in_the_second(show):
    region = PlayerRegion(102, 104, None, None, "<b>New</b> tone", second_start_s=20)
    page = show({"This": SWEEP, "Healthy": SWEEP}, regions=[region], start_s=(100, 0))
    page.get_by_role("button", name="<b>New</b> tone").click()
    assert 700 < hear(page)[1] < 900
    expect(page.locator(".heard figcaption")).to_have_text("Healthy")
    assert 2500 < hear(page, after=0.25)[1] < 2700
    expect(page.locator(".play")).to_have_text("Play")


def test_typing_is_left_alone(show):
    page = show({"Raw": SWEEP, "Filtered": SWEEP})
    page.get_by_role("textbox").press_sequentially("2 a")
    expect(page.get_by_role("textbox")).to_have_value("2 a")
    expect(page.locator(".heard figcaption")).to_have_text("Raw")


def test_listen_plays_on_through_a_rerun_and_stops_for_another_clip(page, visit, populated):
    page.add_init_script(LISTEN_IN)
    visit("listen", machine=1, clip=17)
    names = ["Raw", "Filtered", "Removed", "Nearest healthy"]
    expect(page.locator(".asd-player figcaption")).to_have_text(names)
    expect(page.get_by_text("for listening only")).to_be_visible()
    with page.expect_download() as download:
        page.get_by_test_id("stDownloadButton").get_by_text("Filtered").click()
    samples, _ = soundfile.read(io.BytesIO(download.value.path().read_bytes()), dtype="float32")
    model = populated.models.load(populated.models.of(1)[-1])
    source = populated.clips.source(populated.clips.get(17))
    assert np.array_equal(samples, Filtering(model, source).whole().samples)

    page.get_by_label("Repeat").check()
    page.keyboard.press("Space")
    assert hear(page)[0] > -50
    page.keyboard.press("2")
    page.locator("h1").click()
    page.keyboard.press("r")
    page.wait_for_function("document.querySelector('[data-test-script-state=running]')")
    settle(page)
    assert hear(page)[0] > -60
    assert page.evaluate("started") == len(names)
    expect(page.locator(".heard figcaption")).to_have_text("Filtered")

    page.get_by_role("button", name="Next").click()
    expect(page.locator(".asd-player .play")).to_have_text("Play")
    assert hear(page)[0] < -100
