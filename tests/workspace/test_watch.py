import json
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path

import pytest

from asd_core.workspace.folder_changes import FolderChanges
from asd_core.workspace.folder_events import FolderEvents
from asd_core.workspace.watching import Watcher
from benchmarks.damage import zipped


class Recorder:
    """A watched folder, with a clock that the test moves."""

    def __init__(self, workspace, folder, machine_id=1):
        self.workspace, self.folder, self.machine_id, self.now = workspace, folder, machine_id, 0
        self.remarks = []
        folder.mkdir()
        self.restart()

    def restart(self):
        timing = {"settle_s": 3, "patience_s": 60, "clock": lambda: self.now}
        self.watcher = Watcher(
            self.workspace, self.folder, self.machine_id, remark=self.remarks.append, **timing
        )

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


def eventually(changes, wanted):
    """Looks, with the clock stopped so that no sweep falls due, until the events are in."""
    found = set()
    for _ in range(1000):
        found |= set(changes.look(1))
        if found >= wanted:
            break
        time.sleep(0.02)
    return found


def test_events_bring_every_change_and_no_other_file_is_visited(tmp_path, monkeypatch):
    drop, outside = tmp_path / "drop", tmp_path / "outside"
    old = [drop / "monday" / f"{number}.wav" for number in range(20)]
    old[0].parent.mkdir(parents=True)
    outside.mkdir()
    (drop / "linked").symlink_to(outside)
    for path in old:
        path.touch()
    with closing(FolderChanges(drop, listens=True)) as changes:
        assert set(changes.look(0)) == set(old)
        visited, stat = set(), Path.stat
        monkeypatch.setattr(Path, "stat", lambda p, **how: visited.add(p) or stat(p, **how))
        new = {drop / "monday/new.wav", drop / "tuesday/0.wav", drop / "linked/0.wav", old[0]}
        for path in (drop / ".partial.wav", drop / "$RECYCLE.BIN/a.wav", *new):
            path.parent.mkdir(exist_ok=True)
            path.write_bytes(b"new")
        assert eventually(changes, new) == new
        assert visited.isdisjoint(old[1:])


def test_a_share_that_gives_no_events_is_found_out_and_then_swept(tmp_path, monkeypatch):
    monkeypatch.setattr(FolderEvents, "take", lambda _: set())
    with closing(FolderChanges(tmp_path, listens=True)) as changes:
        changes.look(0)
        (tmp_path / "a.wav").touch()
        assert (changes.look(1), set(changes.look(60))) == ({}, {tmp_path / "a.wav"})
        (tmp_path / "b.wav").touch()
        assert set(changes.look(61)) == {tmp_path / "b.wav"}


@pytest.mark.parametrize("name", ["a.wav", "a.zip", "a"])
def test_a_file_that_could_not_be_opened_is_told_once_and_tried_again(
    name, recorder, wav, monkeypatch
):
    path, real_open = recorder.folder / name, Path.open
    path.write_bytes(zipped({"a.wav": wav(80)}) if name == "a.zip" else wav(80))

    def locked(self, *arguments, **options):
        if self == path:
            raise PermissionError(13, "Permission denied")
        return real_open(self, *arguments, **options)

    with monkeypatch.context() as patch:
        patch.setattr(Path, "open", locked)
        (line,) = recorder.after(60) + recorder.after(60) + recorder.after(60)
    assert "tried again" in line["problem"]
    (line,) = recorder.after(60) + recorder.after(60)
    assert line["score"] is not None


def test_a_folder_that_vanishes_is_told_of_and_taken_up_again(recorder, wav):
    recorder.folder.rmdir()
    assert recorder.after(5) == []
    recorder.folder.mkdir()
    (recorder.folder / "a.wav").write_bytes(wav(80))
    (recorder.folder / "notes.txt").write_text("greased")
    assert len(recorder.after(5) + recorder.after(5)) == 1
    gone, back, passed_over = recorder.remarks
    assert ("is gone" in gone, "is back" in back, "notes.txt" in passed_over) == (True,) * 3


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


def test_events_go_on_in_a_folder_that_is_made_anew(tmp_path):
    drop = tmp_path / "drop"
    drop.mkdir()
    with closing(FolderChanges(drop, listens=True)) as changes:
        changes.look(0)
        drop.rmdir()
        drop.mkdir()
        for name in ("a.wav", "b.wav"):
            (drop / name).touch()
            assert eventually(changes, {drop / name}) == {drop / name}
