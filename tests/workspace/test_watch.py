import json
import subprocess
import sys
from pathlib import Path

import pytest

from asd_core.workspace.folder_changes import FolderChanges
from asd_core.workspace.watching import Watcher


class Recorder:
    """A watched folder, with a clock that the test moves."""

    def __init__(self, workspace, folder, machine_id=1):
        self.workspace, self.folder, self.machine_id, self.now = workspace, folder, machine_id, 0
        folder.mkdir()
        self.restart()

    def restart(self):
        timing = {"settle_s": 3, "patience_s": 60, "clock": lambda: self.now}
        self.watcher = Watcher(self.workspace, self.folder, self.machine_id, **timing)

    def after(self, seconds):
        lines = []
        self.watcher.look(lines.append)
        self.now += seconds
        self.watcher.look(lines.append)
        return lines


@pytest.fixture
def recorder(trained, tmp_path):
    return Recorder(trained, tmp_path / "drop")


def test_a_file_still_being_written_waits(recorder, wav):
    sound, path = wav(80, duration_s=2), recorder.folder / "a.wav"
    path.write_bytes(sound[: len(sound) // 2])
    assert recorder.after(30) == []
    path.write_bytes(sound)
    assert recorder.after(2) == []
    (line,) = recorder.after(2)
    assert recorder.workspace.clips.get(line["clip"]).duration_s == 2
    assert line["score"] == recorder.workspace.scores.get(line["clip"], 1).score


def test_a_file_that_stays_unreadable_is_reported_in_the_end(recorder):
    (recorder.folder / "a.wav").write_text("not sound")
    assert recorder.after(10) == []
    assert [line["verdict"] for line in recorder.after(60)] == ["unusable"]


def test_a_restart_neither_skips_nor_repeats(recorder, wav):
    for number in range(3):
        (recorder.folder / f"{number}.wav").write_bytes(wav(80 + number))
    seen = []

    def die_on_the_second(line):
        if seen:
            raise KeyboardInterrupt
        seen.append(line)

    recorder.after(0)
    recorder.now += 5
    with pytest.raises(KeyboardInterrupt):
        recorder.watcher.look(die_on_the_second)
    recorder.restart()
    (recorder.folder / "0.wav").touch()
    assert [line["file"][-5:] for line in seen + recorder.after(5)] == ["0.wav", "1.wav", "2.wav"]
    recorder.restart()
    (recorder.folder / "1.wav").write_bytes(wav(90))
    assert [line["file"][-5:] for line in recorder.after(5)] == ["1.wav"]


def test_a_file_that_is_written_over_gets_a_line_each_time(recorder, wav):
    for seed in (80, 81, 82):
        (recorder.folder / "latest.wav").write_bytes(wav(seed))
        assert len(recorder.after(5)) == 1


def test_a_large_folder_is_not_visited_file_by_file_yet_no_change_is_missed(tmp_path, monkeypatch):
    old = [tmp_path / "monday" / f"{number}.wav" for number in range(2500)]
    old[0].parent.mkdir()
    for path in old:
        path.touch()
    changes = FolderChanges(tmp_path)
    assert set(changes.look(0)) == set(old)

    visited, stat = set(), Path.stat
    monkeypatch.setattr(Path, "stat", lambda path, **how: visited.add(path) or stat(path, **how))
    new = [tmp_path / "monday" / "new.wav", tmp_path / "tuesday" / "0.wav"]
    new[1].parent.mkdir()
    for path in (*new, tmp_path / "notes.txt", tmp_path / ".partial.wav"):
        path.touch()
    old[0].write_bytes(b"written over")
    assert set(changes.look(1)) == set(new)
    assert visited.isdisjoint(old)
    assert set(changes.look(5)) == {old[0]}
    old[0].write_bytes(b"and again, between two sweeps")
    assert set(changes.look(6)) == {old[0]}
    assert changes.look(7) == {}


def test_without_a_machine_the_names_decide(trained, tmp_path, wav):
    recorder = Recorder(trained, tmp_path / "drop", None)
    (recorder.folder / "Fan").mkdir()
    (recorder.folder / "Fan" / "1.wav").write_bytes(wav(80, fault="bearing", severity=1))
    (recorder.folder / "REC0042.wav").write_bytes(wav(81))
    found = {(line["machine"], line["verdict"]) for line in recorder.after(5)}
    assert found == {("Fan", "anomalous"), (None, None)}
    assert trained.clips.count(None) == 1


def test_the_command_writes_a_json_line_for_each_file(recorder, wav):
    (recorder.folder / "a.wav").write_bytes(wav(80, fault="bearing", severity=1))
    command = [sys.executable, "-m", "asd_core.cli", "watch", str(recorder.folder), "--once"]

    def run(machine):
        options = ["--settle", "0", "--machine", machine]
        return subprocess.run([*command, *options], capture_output=True, text=True, check=False)

    line = json.loads(run("Fan").stdout)
    assert (line["verdict"], line["machine"], line["model"]) == ("anomalous", "Fan", 1)
    refused = run("Typo")
    assert (refused.returncode, "choose from Fan" in refused.stderr) == (2, True)
