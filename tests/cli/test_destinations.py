"""No slip with --out costs a file."""

import os
import shutil
import stat
import subprocess
import sys
import threading
from pathlib import Path

import pytest
import soundfile

import asd_core
from asd_core.audio.sound import Audio
from asd_core.cli.main import main
from asd_core.synthetic.machines import machine_sound

posix = pytest.mark.skipif(os.name != "posix", reason="needs pipes, links and modes")


def asd(line):
    with pytest.raises(SystemExit) as stop:
        main(line.split())
    return stop.value.code


@pytest.fixture(scope="module")
def _made_once(tmp_path_factory):
    folder = tmp_path_factory.mktemp("work")
    (folder / "ok").mkdir()
    for n in range(4):
        sound = Audio(machine_sound("fan", seed=n, duration_s=1), 16_000)
        (folder / f"ok/{n}.wav").write_bytes(sound.encoded())
    asd_core.train(folder / "ok").save(folder / "fan.asd")
    shutil.copy(folder / "fan.asd", folder / "other.asd")
    shutil.copy(folder / "ok/0.wav", folder / "REC001")
    (folder / "labels.csv").write_text("file,label\n0.wav,ok\n")
    (folder / "daq.csv").write_text("t,g\n" + "".join(f"{n / 8000},{n % 7}\n" for n in range(99)))
    (folder / "notes.txt").write_text("greased on Monday")
    return folder


@pytest.fixture(autouse=True)
def here(_made_once, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(_made_once, tmp_path / "work"))


@pytest.mark.parametrize(
    "line",
    [
        "filter fan.asd --out ok/0.wav ok/1.wav",
        "filter fan.asd ok/0.wav --out ok/../ok/0.wav",
        "train ok --metadata labels.csv --out labels.csv",
        *(f"train ok --out {name}" for name in ("notes.txt", "REC001", "ok/0.wav")),
        *(f"score fan.asd ok --out {name}" for name in ("fan.asd", "other.asd", "labels.csv")),
        *(f"score fan.asd ok --out {name}" for name in ("daq.csv", "notes.txt", "REC001")),
        "explain fan.asd ok --out other.asd",
    ],
)
def test_no_input_and_no_file_of_another_kind_is_replaced(line, capsys):
    def files():
        return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}

    before = files()
    assert asd(line) == 2
    assert "Give another name" in capsys.readouterr().err
    assert files() == before


def test_saving_a_model_obeys_the_same_rule():
    with pytest.raises(asd_core.AsdError, match="not a model file"):
        asd_core.load_model("fan.asd").save("labels.csv")


@pytest.mark.parametrize(
    "line",
    [
        "train ok --out model",
        "score fan.asd ok/0.wav --out ok/scores",
        "filter fan.asd ok/0.wav --out quiet.wav",
    ],
)
def test_an_earlier_result_is_replaced(line):
    assert (asd(line), asd(line)) == (0, 0)


@posix
def test_a_link_is_written_through_and_the_mode_is_kept():
    Path("real.csv").touch(0o600)
    Path("link.csv").symlink_to("real.csv")
    assert asd("score fan.asd ok/0.wav --out link.csv") == 0
    assert Path("link.csv").is_symlink()
    assert "ok/0.wav" in Path("real.csv").read_text()
    assert stat.S_IMODE(Path("real.csv").stat().st_mode) == 0o600


@posix
def test_a_pipe_is_fed_a_whole_wav():
    os.mkfifo("pipe")
    copy = threading.Thread(target=lambda: Path("got").write_bytes(Path("pipe").read_bytes()))
    copy.daemon = True
    copy.start()
    assert asd("filter fan.asd ok/0.wav --out pipe") == 0
    copy.join()
    assert (Path("pipe").is_fifo(), soundfile.info("got").duration) == (True, 1)


@pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full")
def test_a_full_disk_under_standard_output_is_one_line():
    command = [sys.executable, "-m", "asd_core.cli", "score", "fan.asd", "ok/0.wav"]
    with Path("/dev/full").open("w") as full:
        run = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True, check=False)
    assert run.returncode == 2
    assert run.stderr == "asd: The output could not be written: No space left on device.\n"


def test_what_is_passed_over_is_named_and_is_no_failure(capsys):
    shutil.copy("notes.txt", "ok")
    assert asd("score fan.asd ok") == 0
    assert capsys.readouterr().err.startswith("Passed over, as deleted or as no sound")
