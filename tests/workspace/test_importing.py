from datetime import datetime

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from asd_core.audio.sources import Source
from asd_core.errors import AsdError
from asd_core.workspace.importing import import_recordings, queue_import
from asd_core.workspace.told import apply_table
from asd_core.workspace.training import stock, training_clips
from benchmarks.damage import zipped


def test_a_clip_is_its_content(workspace, wav):
    machine = workspace.machines.add("Fan")
    files = [Source("a/1.wav", wav(0)), Source("b/1.wav", wav(1)), Source("copy.wav", wav(0))]
    report = import_recordings(workspace, files, machine.id)
    assert (report.added, report.clip_ids) == (2, [1, 2, 1])
    with workspace.clips.source(workspace.clips.get(2)).open() as stored:
        assert stored.read() == files[1].origin


def test_an_unreadable_file_is_named_and_the_rest_go_on(workspace, wav, tmp_path):
    machine = workspace.machines.add("Fan")
    files = [Source("notes.wav", b"not sound" * 99), tmp_path / "gone.wav", Source("a.wav", wav(0))]
    report = import_recordings(workspace, files, machine.id, label="healthy")
    assert "notes.wav: " in report.summary
    assert "gone.wav: There is no such file" in report.summary
    assert [clip.name for clip in training_clips(workspace, machine)] == ["a.wav"]
    assert dict(workspace.scores.select(machine.id, ("name", "verdict")))["notes.wav"] == "unusable"


def test_labels_from_names_wait_for_confirmation(workspace, wav):
    machine = workspace.machines.add("Fan")
    data = zipped({"normal/1.wav": wav(0), "abnormal/1.wav": wav(1), "__MACOSX/._1.wav": b"x"})
    report = import_recordings(workspace, Source("set.zip", data), machine.id)
    assert not training_clips(workspace, machine)
    guessed = {guess.label: guess.example for guess in workspace.clips.guesses([machine.id])}
    assert guessed == {"faulty": "set.zip/abnormal/1.wav", "healthy": "set.zip/normal/1.wav"}
    workspace.clips.settle_guesses(report.clip_ids, accept=True)
    assert [clip.name for clip in training_clips(workspace, machine)] == ["set.zip/normal/1.wav"]


def test_a_fault_in_a_folder_given_as_healthy_is_not_trained_on(workspace, wav):
    machine = workspace.machines.add("Fan")
    files = [Source("x/1.wav", wav(0)), Source("x/FAULTY/1.wav", wav(1))]
    import_recordings(workspace, files, machine.id, label="healthy")
    assert [(c.label, c.guess) for c in workspace.clips.of(1)] == [("healthy", ""), ("", "faulty")]


def test_a_dcase_zip_gives_machines_domains_splits_and_supplements(workspace, wav):
    names = [
        "fan/train/section_00_source_train_normal_0000_n_A.wav",
        "fan/train/section_00_target_train_normal_0000_n_B.wav",
        "fan/test/section_00_source_test_normal_0000_n_A.wav",
        "fan/test/section_00_target_test_anomaly_0000_n_B.wav",
        "fan/supplemental/section_00_machine_0000.wav",
        "valve/train/section_00_source_train_normal_0000_p_1.wav",
    ]
    data = zipped({name: wav(seed) for seed, name in enumerate(names)})
    report = import_recordings(workspace, Source("dev.zip", data))
    workspace.clips.settle_guesses(report.clip_ids, accept=True)
    fan, valve = workspace.machines.all()
    assert (fan.name, valve.name) == ("fan section_00", "valve section_00")
    assert [clip.domain for clip in training_clips(workspace, fan)] == ["source", "target"]
    counts = stock(workspace, fan).counts
    assert counts == {"healthy": 2, "clean": 1, "noise": 0, "faults": 0, "others": 1}


def test_a_real_mimii_folder_gives_a_machine_for_each_unit(workspace, data):
    import_recordings(workspace, data / "mimii" / "fan")
    assert [machine.name for machine in workspace.machines.all()] == ["fan id_00", "fan id_02"]
    assert [(g.label, len(g.clip_ids)) for g in workspace.clips.guesses([1, 2])] == [
        ("healthy", 20),
        ("faulty", 10),
    ]
    assert workspace.clips.get(1).name.startswith("fan/id_00/")


def test_nameless_clips_wait_in_the_inbox_until_assigned(workspace, wav):
    files = [Source(f"Monday/REC004{n}.wav", wav(n)) for n in range(3)]
    assert import_recordings(workspace, files).inbox == 3
    workspace.clips.move([1], workspace.machines.add("Pump 1").id)
    table = "File;Machine;Label;Time\nREC0041.wav;Pump 2;OK;2025-03-31 14:30".encode("utf-8-sig")
    assert "1 of 2" in apply_table(workspace, None, table)
    (clip,) = workspace.clips.of(workspace.machines.named("Pump 2").id)
    assert (clip.label, clip.recorded) == ("healthy", datetime(2025, 3, 31, 14, 30))
    assert import_recordings(workspace, files).added == 0
    assert [clip.name for clip in workspace.clips.of(None)] == ["Monday/REC0042.wav"]


def test_only_a_tables_own_labels_count_as_confirmed(workspace, wav):
    files = [Source("ok/1.wav", wav(0)), Source("ok/2.wav", wav(1))]
    table = b"file,label,domain\n1.wav,healthy,slow\n2.wav,,fast"
    import_recordings(workspace, files, workspace.machines.add("Fan").id, table=table)
    found = [(clip.label, clip.guess, clip.domain) for clip in workspace.clips.of(1)]
    assert found == [("healthy", "", "slow"), ("", "healthy", "fast")]


def test_uploads_are_scored_unasked_and_leave_no_copy(trained, wav, work):
    queue_import(trained, 1, uploads=[("late.wav", wav(50)), ("card/.DS_Store", b"x")])
    assert [job.message for job in work(trained)] == ["Added 1 recording."]
    assert trained.scores.get(20, 1).score is not None
    assert not list(trained.uploads.iterdir())


def test_nothing_to_import_is_said_at_once(workspace, tmp_path):
    with pytest.raises(AsdError, match="no folder or file"):
        queue_import(workspace, None, path=str(tmp_path / "typo"))
    with pytest.raises(AsdError, match="No recordings"):
        queue_import(workspace, None, uploads=[("photos/.DS_Store", b"x")])


def test_an_empty_zip_and_a_tables_unused_column_are_named(workspace, wav):
    table = b"file,label,Shift\na.wav,healthy,night\n"
    files = [Source("a.wav", wav(1)), Source("photos.zip", zipped({"a.jpg": b"x"}))]
    machine = workspace.machines.add("Fan")
    report = import_recordings(workspace, files, machine.id, table=table)
    assert (report.added, workspace.clips.count(machine.id)) == (1, 1)
    assert "photos.zip: It holds no recordings" in report.summary
    assert "'Shift'" in report.summary
    assert "'Shift'" in apply_table(workspace, machine.id, table)


PIECES = ["..", "/", "\\", "C:", "a", "é", "'", '"', "%", "=1+1", " ", "pump 3", "normal", "\n"]


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=8), st.booleans())
def test_no_name_decides_where_anything_is_written(workspace, wav, work, pieces, in_zip):
    name = "".join(pieces).replace("\0", "") + "x.wav"
    sound = wav(workspace.catalogue.value("SELECT count(*) FROM clips"))
    upload = ("up.zip", zipped({name: sound, "y.wav": sound})) if in_zip else (name, sound)
    try:
        queue_import(workspace, None, uploads=[upload])
    except AsdError:
        assert "." in name.removesuffix(".wav")
        return
    assert {job.state for job in work(workspace)} == {"done"}
    files = {path for path in workspace.folder.parent.rglob("*") if path.is_file()}
    stored = {workspace.audio.path(clip.content_hash) for clip in workspace.clips.where("1")}
    assert stored <= files
    assert {path.name.split(".")[0] for path in files - stored} <= {"catalogue", "quick", "slow"}


def test_a_recorders_stamp_dates_a_clip_even_in_a_zip(workspace, wav):
    plain = wav(0)
    stamp = (bytes(320) + b"2025-03-0114:30:05").ljust(602, b"\0")
    sizes = [size.to_bytes(4, "little") for size in (len(plain) + len(stamp), len(stamp))]
    stamped = b"RIFF%bWAVEbext%b" % tuple(sizes) + stamp + plain[12:]
    import_recordings(workspace, Source("set.zip", zipped({"a.wav": stamped, "b.wav": wav(1)})))
    recorded = [clip.recorded for clip in workspace.clips.of(None)]
    assert recorded == [datetime(2025, 3, 1, 14, 30, 5), None]
