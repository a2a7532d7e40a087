"""What comes out of the player and the offline report, in Chromium and in Firefox.

Both play into a sound server of the tests' own, with no loudspeaker behind it.
"""

import io
import json
import os
import re
import shutil
import subprocess
import time

import numpy as np
import pytest
import soundfile
from playwright.sync_api import expect
from scipy.signal import correlate

from asd_core.audio.decode import read_audio
from asd_core.audio.sound import Audio, resample
from asd_core.audio.sources import find_sources
from asd_core.explain.listening import Filtering
from asd_core.figures.player import PlayerRegion, player_head, player_html, player_payload
from asd_core.figures.report import report_html
from benchmarks.server import settle
from tests.browser.firefox import firefox_tab
from tests.conftest import lacking

RATE, OUTPUT_RATE = 16_000, 48_000
TIMES = np.arange(30 * RATE) / RATE
# Its pitch tells the position: 500 Hz, and 100 Hz more each second. It is as quiet as MIMII.
SWEEP = 0.005 * np.sin(2 * np.pi * (500 * TIMES + 50 * TIMES**2))
LISTEN_IN = """
window.faults = [];
for (const kind of ["error", "unhandledrejection", "securitypolicyviolation"]) {
  window.addEventListener(kind, (event) => faults.push(`${kind} ${event.message ?? event.reason}`));
}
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


def until(tab, expression):
    deadline = time.monotonic() + 90
    while not tab.evaluate(f"!!({expression})"):
        assert time.monotonic() < deadline, f"Never true: {expression}"
        time.sleep(0.03)


def find(selector, number=0):
    return f"document.querySelectorAll({json.dumps(selector)})[{number}]"


def text(tab, selector):
    return tab.evaluate(f"{find(selector)}.textContent")


def corner(tab, selector):
    box = tab.evaluate(f"{find(selector)}.getBoundingClientRect().toJSON()")
    return box["x"], box["y"]


def click(tab, selector, right=8, down=8):
    x, y = corner(tab, selector)
    tab.mouse.click(x + right, y + down)


def hear(tab, after=0.35):
    """The output's level in dBFS, its strongest frequency, and the audio clock."""
    until(tab, "window.ear")
    heard = tab.evaluate(f"hear({after})")
    samples = np.array(heard["samples"])
    spectrum = np.abs(np.fft.rfft(samples * np.hanning(len(samples)), heard["rate"]))
    return 10 * np.log10(np.mean(samples**2) + 1e-20), int(spectrum.argmax()), heard["clock"]


def program(name):
    return shutil.which(name) or lacking(f"needs {name} on the PATH")


@pytest.fixture(scope="module")
def sound_server(tmp_path_factory):
    """The environment in which programs play into it."""
    home = tmp_path_factory.mktemp("sound")
    socket = home / "socket"
    names = {"HOME": home, "XDG_RUNTIME_DIR": home, "PULSE_SERVER": f"unix:{socket}"}
    environment = os.environ | {name: str(value) for name, value in names.items()}
    modules = (
        f"--load=module-null-sink sink_name=out format=float32le rate={OUTPUT_RATE} norewinds=1",
        f"--load=module-native-protocol-unix socket={socket}",
    )
    command = [program("pulseaudio"), "-n", "--exit-idle-time=-1", "--disable-shm", *modules]
    with subprocess.Popen(command, env=environment, stderr=subprocess.DEVNULL) as server:
        while not socket.exists():
            assert server.poll() is None, "PulseAudio did not start"
            time.sleep(0.05)
        yield environment
        server.kill()


@pytest.fixture(scope="module", params=["chromium", "firefox"])
def tab(request, sound_server, tmp_path_factory):
    """With the browser's own rule on autoplay: only a click or a key starts sound."""
    if request.param == "firefox":
        firefox = os.environ.get("ASD_FIREFOX") or program("firefox-esr")
        with firefox_tab(firefox, tmp_path_factory.mktemp("profile"), sound_server) as opened:
            opened.add_init_script(LISTEN_IN)
            yield opened
        return
    with request.getfixturevalue("browser").browser_type.launch(
        executable_path=request.getfixturevalue("chromium_path"),
        ignore_default_args=["--mute-audio"],
        env=sound_server,
    ) as chromium:
        opened = chromium.new_page(viewport={"width": 1400, "height": 1000}, offline=True)
        opened.add_init_script(LISTEN_IN)
        yield opened


@pytest.fixture
def open_file(tab, tmp_path):
    def open_with(html):
        (tmp_path / "page.html").write_text(html, encoding="utf-8")
        tab.goto((tmp_path / "page.html").as_uri())
        until(tab, find(".asd-player"))

    yield open_with
    faults = tab.evaluate("faults")
    tab.goto("about:blank")
    assert not faults


@pytest.fixture
def show(open_file):
    """Opens the player in a page of its own."""

    def open_with(versions, **options):
        sounds = {name: Audio(np.float32(samples), RATE) for name, samples in versions.items()}
        body = player_html(player_payload(sounds, **options))
        open_file(f'<!doctype html><meta charset="utf-8">{player_head()}{body}<input id="typed">')

    return open_with


@pytest.fixture(scope="module")
def report(valve, valve_model):
    """Of three real clips, each shown in full."""
    return report_html([valve_model.explain(path) for path in valve[1][:3]])


def test_the_sound_card_gets_the_recording_at_the_gain_stated(tab, show, sound_server, data):
    (source,) = find_sources(data / "mimii/pump/id_00/normal/00000000.flac")
    clip = Audio(read_audio(source).samples[0], RATE)
    show({"Pump": clip.samples})
    click(tab, ".loop")
    click(tab, ".play")
    hear(tab)
    options = ["--format=float32le", "--channels=1", f"--rate={OUTPUT_RATE}", "--latency-msec=50"]
    command = [program("parec"), "--device=out.monitor", *options]
    with subprocess.Popen(command, env=sound_server, stdout=subprocess.PIPE) as recorder:
        output = np.frombuffer(recorder.stdout.read(4 * 2 * OUTPUT_RATE), np.float32)
        recorder.kill()
    expected, matches = clip.resampled(OUTPUT_RATE).samples, []
    # Piece by piece, and the best half only, since a busy computer drops some sound.
    for piece in (piece for piece in output.reshape(40, -1) if piece.any()):
        first = max(0, np.argmax(correlate(expected, piece, "valid")) - 2)
        # On its way the sound may be resampled, which delays it by part of a sample.
        fine = resample(expected[first : first + len(piece) + 4], 1, 8)
        delayed = [
            each for lag in range(32) if len(each := fine[lag::8][: len(piece)]) == len(piece)
        ]
        likeness = np.corrcoef(piece, delayed)[0, 1:].max()
        matches.append((likeness, 20 * np.log10(piece.std() / delayed[0].std())))
    likeness, gain_db = np.median(sorted(matches)[len(matches) // 2 :], axis=0)
    print(f"Correlation {likeness:.5f}, gain {gain_db:.2f} dB. {text(tab, '.hint')}")
    assert likeness > 0.995
    stated = re.fullmatch(r"Played (\d+) dB louder than recorded\.", text(tab, ".hint"))
    assert gain_db == pytest.approx(int(stated[1]), abs=0.6)
    assert np.abs(output).max() < 1


def test_switching_keeps_the_position_and_20_db_less_is_heard_20_db_lower(tab, show):
    show({"Raw": SWEEP, "Filtered": SWEEP / 10})
    click(tab, ".plot", 100, 50)
    click(tab, ".play")
    raw_db, raw_hz, before = hear(tab)
    assert raw_db == pytest.approx(-20, abs=0.5)
    assert raw_hz > 900
    tab.keyboard.press("2")
    filtered_db, filtered_hz, after = hear(tab)
    assert raw_db - filtered_db == pytest.approx(20, abs=0.3)
    assert (filtered_hz - raw_hz) / 100 == pytest.approx(after - before, abs=0.15)
    assert tab.evaluate("started") == 2
    click(tab, ".match")
    assert hear(tab)[0] == pytest.approx(raw_db, abs=0.3)
    tab.keyboard.press("Space")
    assert hear(tab)[0] < -100
    assert tab.evaluate(f"{find('.match input')}.checked")


def test_a_dragged_box_loops_alone(tab, show):
    low, high = (np.sin(2 * np.pi * hz * TIMES[: 2 * RATE]) for hz in (300, 5000))
    show({"Raw": 0.1 * low + 0.001 * high})
    x, y = corner(tab, ".plot")
    tab.mouse.move(x + 100, y + 10)
    tab.mouse.down()
    tab.mouse.move(x + 300, y + 80)
    tab.mouse.up()
    level, hz, _ = hear(tab, after=1)
    assert hz == pytest.approx(5000, abs=10)
    assert level > -25
    tab.keyboard.press("Escape")
    until(tab, "started === 2")
    assert hear(tab)[1] == pytest.approx(300, abs=10)


def test_a_region_plays_in_the_first_version_and_then_in_the_second(tab, show):
    region = PlayerRegion(102, 104, None, None, "<b>New</b> tone", second_start_s=20)
    show({"This": SWEEP, "Healthy": SWEEP}, regions=[region], start_s=(100, 0))
    assert text(tab, ".region span") == "<b>New</b> tone"
    click(tab, ".region")
    assert 700 < hear(tab)[1] < 900
    until(tab, f"{find('.heard figcaption')}.textContent === 'Healthy'")
    assert 2500 < hear(tab, after=0.25)[1] < 2700
    until(tab, f"{find('.play')}.textContent === 'Play'")


def test_typing_is_left_alone(tab, show):
    show({"Raw": SWEEP, "Filtered": SWEEP})
    click(tab, "#typed")
    for key in ("2", "Space", "a"):
        tab.keyboard.press(key)
    assert tab.evaluate(f"{find('#typed')}.value") == "2 a"
    assert text(tab, ".heard figcaption") == "Raw"


def test_the_report_draws_offline_and_space_plays_only_the_clip_in_view(tab, open_file, report):
    def playing():
        players = "[...document.querySelectorAll('.asd-player')]"
        return tab.evaluate(f"{players}.findIndex((each) => each.classList.contains('playing'))")

    open_file(report)
    until(tab, "document.querySelectorAll('.js-plotly-plot .main-svg .scatterlayer').length >= 9")
    assert tab.evaluate("[...document.images].every((image) => image.naturalWidth)")
    for number in (0, 2):
        tab.evaluate(f"{find('.asd-player', number)}.scrollIntoView()")
        tab.keyboard.press("Space")
        assert playing() == number
        assert hear(tab)[0] > -60
        tab.evaluate(f"{find('.asd-player', 1)}.scrollIntoView()")
        tab.keyboard.press("Space")
        assert playing() == -1
    tab.evaluate("(document.body.style.paddingTop = '2000px', scrollTo(0, 0))")
    tab.keyboard.press("Space")
    assert playing() == -1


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
