"""The recorder, with a real recording as Chromium's microphone."""

import base64
import hashlib
import socket
import subprocess
import sys
from contextlib import contextmanager

import numpy as np
import pytest
import soundfile
from cryptography import x509
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat
from playwright.sync_api import expect
from scipy.signal import correlate

from asd_core.audio.decode import read_audio
from asd_core.cli.main import main
from asd_core.service.phone import certificate
from asd_core.workspace.workspace import Workspace
from benchmarks.server import settle
from tests.browser.conftest import PATIENCE_MS

RATE = 44_100
"""The gear's and the fake microphone's, so that Chromium does not resample."""
STUBBORN = """const settings = MediaStreamTrack.prototype.getSettings;
MediaStreamTrack.prototype.getSettings = function () {
  window.track = this;
  return { ...settings.call(this), ...window.insists };
};"""


@pytest.fixture
def microphone(gear, write):
    """Sets what the next take hears, and gives it."""
    sound = read_audio(gear[1][0]).samples[0]

    def play(gain=1):
        path = write("microphone.wav", np.clip(sound * gain, -1, 1), RATE, subtype="PCM_16")
        return soundfile.read(path)[0]

    return play


@pytest.fixture
def launch(browser, chromium_path, tmp_path):
    @contextmanager
    def tab(*more):
        arguments = [
            "--use-fake-ui-for-media-stream",
            "--use-fake-device-for-media-stream",
            f"--use-file-for-fake-audio-capture={tmp_path / 'microphone.wav'}",
        ]
        with browser.browser_type.launch(
            executable_path=chromium_path, args=[*arguments, *more]
        ) as chromium:
            page, errors = chromium.new_page(), []
            page.set_default_timeout(PATIENCE_MS)
            page.on("pageerror", lambda error: errors.append(error))
            page.add_init_script(STUBBORN)
            yield page
            assert not errors

    return tab


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def record(page):
    press(page, "Record")
    seconds = page.locator(".seconds").element_handle()
    page.wait_for_function("(shown) => parseFloat(shown.textContent) > 2.2", arg=seconds)
    press(page, "Stop")


def test_the_record_page_keeps_the_very_samples_and_says_what_is_wrong(
    launch, microphone, server, populated, request
):
    machine = populated.machines.add("Recorded gear")
    request.addfinalizer(lambda: populated.delete_machine(machine.id))
    played = microphone()
    with launch() as page:
        page.goto(server.url("record", machine=machine.id))
        settle(page)
        record(page)
        expect(page.get_by_text("Saved as healthy")).to_be_visible()
        expect(page.get_by_text("echo cancelling are off")).to_be_visible()
        expect(page.get_by_text("Record 2 more")).to_be_visible()
        expect(page.locator(".waiting")).to_be_hidden()

        microphone(gain=300)
        page.evaluate("window.insists = { autoGainControl: true }")
        press(page, "Record")
        expect(page.get_by_text("the sound is clipping")).to_be_visible()
        expect(page.get_by_text("keeps automatic gain on")).to_be_visible()
        press(page, "Cancel")
        assert page.evaluate("track.readyState") == "ended"

        press(page, "Record")
        expect(page.get_by_role("button", name="Stop")).to_be_visible()
        page.evaluate("track.stop(), track.dispatchEvent(new Event('ended'))")
        expect(page.get_by_text("The microphone was cut off")).to_be_visible()
    (clip,) = populated.clips.of(machine.id)
    heard, rate = soundfile.read(populated.audio.path(clip.content_hash))
    assert (rate, clip.label) == (RATE, "healthy")
    # A busy computer makes the fake microphone skip, so each tenth of a second is found by itself.
    pieces, looped = heard[: 2 * RATE].reshape(20, -1), np.tile(played, 2)
    energy = np.sqrt(correlate(looped**2, np.ones(RATE // 10), "valid"))
    starts = [(correlate(looped, piece, "valid") / energy).argmax() for piece in pieces]
    errors = [abs(looped[at : at + len(p)] - p).max() for at, p in zip(starts, pieces, strict=True)]
    assert np.median(errors) < 0.25 / 2**15


@contextmanager
def serving(port):
    command = [sys.executable, "-m", "asd_core.cli", "serve", "--phone", "--port", str(port)]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            assert any("asd pair" in line for line in process.stderr)
            yield
        finally:
            process.kill()


def trusting(pem):
    key = x509.load_pem_x509_certificate(pem.read_bytes()).public_key()
    digest = hashlib.sha256(key.public_bytes(Encoding.DER, PublicFormat.SubjectPublicKeyInfo))
    return f"--ignore-certificate-errors-spki-list={base64.b64encode(digest.digest()).decode()}"


def test_a_phone_pairs_over_https_and_its_take_outlives_the_connection_and_the_page(
    launch, microphone, gear_model, capsys
):
    workspace, name = Workspace(), "<b>Gear</b> #1/2"
    workspace.models.adopt(workspace.machines.add(name), gear_model)
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    microphone()
    with launch(trusting(certificate.ensure(workspace, ["127.0.0.1"])[0])) as page:
        with serving(port):
            with pytest.raises(SystemExit):
                main(["pair"])
            page.goto(capsys.readouterr().out.strip())
            page.get_by_label("Machine").select_option(name)
            page.evaluate("navigator.serviceWorker.ready.then(() => null)")
        assert page.url == f"https://127.0.0.1:{port}/phone/"
        record(page)
        expect(page.get_by_text("Not sent yet")).to_be_visible()
        page.reload()
        expect(page.get_by_text("cannot be reached")).to_be_visible()
        expect(page.locator("#waiting")).to_contain_text(name)
        with serving(port):
            page.evaluate("dispatchEvent(new Event('online'))")
            expect(page.locator("#results h2")).to_be_visible()
            expect(page.locator("#waiting")).to_be_hidden()
        (clip,) = workspace.clips.of(1)
        found = workspace.scores.fresh(clip.id, 1)
        assert found.verdict in page.inner_text("#results h2").lower()
        assert (clip.label, found.score > 0) == ("", True)
