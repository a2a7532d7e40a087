"""What the store and the importer do to files, under a power cut and under Windows's rules."""

import os
from pathlib import Path

import psutil
import pytest

from asd_core.audio.sources import Source
from asd_core.workspace.importing import import_recordings, queue_import
from benchmarks.damage import zipped


@pytest.fixture
def as_on_windows(monkeypatch):
    """A file that this process has open can be neither removed, renamed nor replaced."""

    def guard(call, count):
        def guarded(*arguments, **options):
            held = {file.path for file in psutil.Process().open_files()}
            if held & {os.path.realpath(path) for path in arguments[:count]}:
                raise PermissionError(13, "The file is being used by another process")
            return call(*arguments, **options)

        return guarded

    for name, count in {"unlink": 1, "remove": 1, "replace": 2, "rename": 2}.items():
        monkeypatch.setattr(os, name, guard(getattr(os, name), count))


def test_an_uploaded_zip_is_removed_after_its_import(workspace, wav, work, as_on_windows):
    archive = zipped({"a.wav": wav(1), "2.zip": zipped({"b.wav": wav(2)})})
    queue_import(workspace, None, uploads=[("x.zip", archive)])
    work(workspace)
    assert (workspace.clips.count(None), list(workspace.uploads.iterdir())) == (2, [])


def test_a_clip_deleted_while_it_is_read_goes_later(workspace, wav, as_on_windows):
    (clip_id,) = import_recordings(workspace, Source("a.wav", wav(1))).clip_ids
    path = workspace.audio.path(workspace.clips.get(clip_id).content_hash)
    with Source("a", path).open():
        workspace.delete_clips([clip_id])
    assert (workspace.clips.count(None), path.exists()) == (0, True)
    workspace.sweep()
    assert not any(each.is_file() for each in workspace.audio.folder.rglob("*"))


def test_a_clip_added_again_before_its_file_went_keeps_it(workspace, wav, as_on_windows):
    source = Source("a.wav", wav(1))
    path = workspace.audio.path(source.content_hash())
    clip_ids = import_recordings(workspace, source).clip_ids
    with path.open("rb"):
        workspace.delete_clips(clip_ids)
    import_recordings(workspace, source)
    workspace.audio.release([])
    assert path.exists()


@pytest.mark.skipif(os.name != "posix", reason="Windows cannot sync a folder")
def test_a_stored_file_is_on_disk_with_its_name_and_its_folders(workspace, wav, monkeypatch):
    source, synced = Source("a.wav", wav(1)), {}
    path = workspace.audio.path(source.content_hash())
    monkeypatch.setattr(os, "fsync", lambda fd: synced.update({os.fstat(fd).st_ino: path.exists()}))
    workspace.audio.put(source)
    assert {Path(each).stat().st_ino for each in (path, *path.parents[:3])} <= synced.keys()
    assert synced[path.parent.stat().st_ino]


@pytest.mark.parametrize("folder", ["", "route/"])
def test_a_table_among_recordings_is_named_and_is_no_clip(folder, workspace, wav, work):
    machine = workspace.machines.add("Fan")
    uploads = [(f"{folder}a.wav", wav(1)), (f"{folder}a.csv", b"file,label\na.wav,ok\n")]
    sources = [Source(*each) for each in uploads]
    report = import_recordings(workspace, sources, machine.id, label="healthy")
    assert [clip.name for clip in workspace.clips.of(machine.id)] == [f"{folder}a.wav"]
    assert "a.csv" in report.summary


def test_an_uploaded_folders_bin_is_named_once_and_not_imported(workspace, wav):
    names = ["E/a.wav", "E/$RECYCLE.BIN/S-1/$R1.wav", "E/$RECYCLE.BIN/S-1/$R2.wav"]
    report = import_recordings(workspace, [Source(name, wav(n)) for n, name in enumerate(names)])
    assert (report.added, report.summary.count("$RECYCLE.BIN")) == (1, 1)
