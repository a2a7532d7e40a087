"""`asd record` on PulseAudio's null device, through ALSA and PortAudio as on a real card."""

import json
import shutil
import subprocess
import threading
import time

import numpy as np
import pytest
import soundfile
from scipy.signal import correlate

from asd_core.audio.decode import read_audio
from asd_core.cli.main import main
from asd_core.recording import sound_card
from asd_core.recording.schedule import Listener, turns
from asd_core.recording.sound_card import SoundCard, SoundCardError
from asd_core.workspace.intake import Intake
from asd_core.workspace.workspace import Workspace
from tests.conftest import lacking


class Card:
    """What is played into it comes out of the ALSA device "bench"."""

    def __init__(self, socket):
        self.socket, self.processes = socket, []

    def plug_in(self, playing=None):
        self.socket.unlink(missing_ok=True)
        server = self._start(
            *("pulseaudio", "-n", "--exit-idle-time=-1", "--disable-shm"),
            "--load=module-null-sink sink_name=out format=s16le rate=44100 channels=1 norewinds=1",
            f"--load=module-native-protocol-unix socket={self.socket}",
        )
        while not self.socket.exists():
            assert server.poll() is None, "PulseAudio did not start"
            time.sleep(0.05)
        if playing:
            self._start("paplay", playing)

    def pull_out(self):
        while self.processes:
            process = self.processes.pop()
            process.kill()
            process.wait()

    def _start(self, *command):
        self.processes.append(subprocess.Popen(command, stderr=subprocess.DEVNULL))
        return self.processes[-1]


@pytest.fixture
def card(tmp_path_factory, monkeypatch):
    if not shutil.which("pulseaudio"):
        lacking("needs pulseaudio, libportaudio2 and libasound2-plugins")
    home = tmp_path_factory.mktemp("card")
    # No real card is listed. PortAudio aborts on such a list unless one entry is of no use.
    devices = "pcm.bench { type pulse device out.monitor } pcm.spare { type absent }"
    (home / "alsa.conf").write_text(devices)
    names = {"HOME": home, "XDG_RUNTIME_DIR": home, "ALSA_CONFIG_PATH": home / "alsa.conf"}
    for name, value in (names | {"PULSE_SERVER": f"unix:{home / 'socket'}"}).items():
        monkeypatch.setenv(name, str(value))
    made = Card(home / "socket")
    yield made
    made.pull_out()


@pytest.fixture
def gear_sound(gear, write):
    samples = np.concatenate([read_audio(source).samples[0] for source in gear[0][:20]])
    return write("playing.wav", samples, 44_100, subtype="PCM_16")


@pytest.fixture
def record(capsys, monkeypatch):
    monkeypatch.setattr("signal.signal", lambda *_: None)

    def run(*options):
        with pytest.raises(SystemExit) as ended:
            main(["record", *map(str, options)])
        return ended.value.code, *capsys.readouterr()

    return run


ONE_CLIP = "--device bench --rate 44100 --seconds 2 --count 1".split()


def test_a_clip_is_the_sound_sample_for_sample_and_gets_its_verdict(
    card, gear_sound, gear_model, record, tmp_path
):
    gear_model.save(tmp_path / "gear.asd")
    card.plug_in(gear_sound)
    assert "bench, ALSA" in record("--list-devices")[1]
    code, out, _ = record("--machine", "Gear", "--model", tmp_path / "gear.asd", *ONE_CLIP)
    line, workspace = json.loads(out), Workspace()
    clip = workspace.clips.get(line["clip"])
    stored = workspace.audio.path(clip.content_hash)
    heard, played = soundfile.read(stored)[0], soundfile.read(gear_sound)[0]
    at = correlate(played, heard, "valid").argmax()
    np.testing.assert_array_equal(heard, played[at : at + 88_200])
    assert (code, line["machine"], clip.label) == (0, "Gear", "")
    assert line["score"] == pytest.approx(gear_model.score(stored).score[0])


def test_a_card_that_goes_away_is_reported_and_used_again_when_it_is_back(card, gear_sound):
    workspace, remarks = Workspace(), []
    machine = workspace.machines.add("Gear")
    listener = Listener(Intake(workspace), machine, SoundCard("bench"), remarks.append)
    card.plug_in(gear_sound)
    pulling = threading.Timer(2, card.pull_out)
    pulling.start()
    lost = [listener.clip(10, label="healthy")]
    pulling.join()
    lost.append(listener.clip(1, label="healthy"))
    card.plug_in(gear_sound)
    back = listener.clip(1, label="healthy")
    assert [(line["verdict"], line["clip"]) for line in lost] == [("unusable", None)] * 2
    assert all("sound card" in line["problem"] and set(line) == set(back) for line in lost)
    assert remarks[1:] == ["The sound card is back."]
    assert [(clip.id, clip.label) for clip in workspace.clips.of(machine.id)] == [(1, "healthy")]


def test_a_dead_microphone_is_unusable_and_never_learned_from(card, record):
    card.plug_in()
    code, out, _ = record("--machine", "New", "--healthy", *ONE_CLIP)
    assert (code, json.loads(out)["verdict"]) == (1, "unusable")
    assert Workspace().clips.get(1).label == ""


def test_no_other_card_stands_in_but_the_same_one_may_change_its_slot(monkeypatch):
    names = iter(["USB: Audio (hw:1,0)", "USB: Audio (hw:2,0)", "Built-in (hw:0,0)"])
    facts = {"rate": 8000, "started": 1e9}
    monkeypatch.setattr(sound_card, "_ask", lambda *_: (facts | {"name": next(names)}, bytes(400)))
    default = SoundCard()
    default.record(1)
    default.record(1)
    with pytest.raises(SoundCardError, match="USB: Audio is gone"):
        default.record(1)


def test_turns_do_not_drift_and_a_late_one_is_not_made_up_for():
    now, began = [0], []

    def spend(seconds):
        now[0] += seconds

    for lasts, _ in zip([11, 12, 200, 11, 11], turns(60, lambda: now[0], spend), strict=False):
        began.append(now[0])
        spend(lasts)
    assert began == [0, 60, 120, 320, 380]


@pytest.mark.parametrize(
    ("options", "advice"),
    [
        ([], "--machine NAME"),
        (["--machine", "Typo"], "no machine called 'Typo'"),
        (["--machine", "New", "--healthy"], "needs --count"),
    ],
)
def test_a_mistaken_command_changes_nothing(record, options, advice):
    code, _, said = record(*options)
    assert (code, Workspace().machines.all()) == (2, [])
    assert advice in said
