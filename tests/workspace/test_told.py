import pytest

from asd_core.audio.sources import Source
from asd_core.errors import AsdError
from asd_core.workspace import review
from asd_core.workspace.importing import import_recordings, queue_import
from asd_core.workspace.told import apply_table


@pytest.fixture
def files(wav):
    return [Source(f"slider/id_00/{name}.wav", wav(n)) for n, name in enumerate("ab")]


def homes(workspace):
    names = {machine.id: machine.name for machine in workspace.machines.all()}
    return [names.get(clip.machine_id) for clip in workspace.clips.where("1")]


def test_a_table_names_the_machine_outright(workspace, files):
    workspace.machines.add("Press slide 4")
    import_recordings(workspace, files, table=b"file,machine\na.wav,Press slide 4")
    assert homes(workspace) == ["Press slide 4", "slider id_00"]
    said = apply_table(workspace, 2, b"file,machine\nb.wav,press slide 4")
    assert "Moved to Press slide 4: 1." in said
    assert homes(workspace) == ["Press slide 4"] * 2


def test_a_corrected_table_corrects_and_says_so(workspace, files):
    head = "file,machine,label,domain,rpm\n"
    first = f"{head}a.wav,Press,healthy,slow,900\nb.wav,Press,healthy,slow,900"
    import_recordings(workspace, files, table=first.encode())
    second = f"{head}a.wav,Press,faulty,fast,1450\nb.wav,Saw,unknown,slow,900"
    summary = import_recordings(workspace, files, table=second.encode()).summary
    assert "facts changed: 2" in summary
    assert "Moved to Saw: 1" in summary
    found = [(clip.label, clip.domain, clip.rpm) for clip in workspace.clips.where("1")]
    assert (found, homes(workspace)) == (
        [("faulty", "fast", 1450), ("", "slow", 900)],
        ["Press", "Saw"],
    )
    workspace.undo.take_back(1, workspace.undo.last(1))
    assert workspace.clips.get(1).label == "healthy"


def test_importing_again_loses_no_decision(workspace, files):
    table = b"file,label\na.wav,healthy\nb.wav,unknown"
    machine = workspace.machines.add("Press")
    import_recordings(workspace, files, machine.id, label="healthy", table=table)
    assert [clip.label for clip in workspace.clips.of(1)] == ["healthy", ""]
    for clip in workspace.clips.of(1):
        review.decide(workspace, clip, "faulty")
    assert "were kept: 1" in import_recordings(workspace, files, 1, table=table).summary
    assert [clip.label for clip in workspace.clips.of(1)] == ["faulty", "faulty"]
    apply_table(workspace, 1, table)
    assert [clip.label for clip in workspace.clips.of(1)] == ["healthy", "faulty"]


def test_clips_assigned_by_a_second_import_leave_the_inbox(workspace, wav):
    files = [Source(f"REC004{n}.wav", wav(n)) for n in range(2)]
    import_recordings(workspace, files)
    import_recordings(workspace, files[0], workspace.machines.add("Pump").id)
    import_recordings(workspace, files, table=b"file,machine\nREC0041.wav,Fan")
    assert homes(workspace) == ["Pump", "Fan"]


def test_a_renamed_machine_and_a_moved_clip_stay_as_they_are(workspace, files, wav):
    import_recordings(workspace, files)
    workspace.machines.rename(1, "Press")
    workspace.clips.move([2], workspace.machines.add("Saw").id)
    import_recordings(workspace, [*files, Source("slider/id_00/c.wav", wav(3))])
    assert homes(workspace) == ["Press", "Saw", "Press"]
    assert workspace.machines.add("slider id_00") == workspace.machines.named("slider id_00")


@pytest.mark.parametrize(
    ("table", "label", "said"),
    [(b"file,label\na.wav,faulty", "faulty", "read as the table"), (b"1,2", "healthy", "not used")],
)
def test_a_table_among_the_recordings_is_no_clip(workspace, wav, work, table, label, said):
    machine = workspace.machines.add("Press")
    uploads = [("a.wav", wav(0)), ("labels.csv", table)]
    queue_import(workspace, machine.id, uploads=uploads, label="healthy")
    assert said in work(workspace)[0].message
    assert [(clip.name, clip.label) for clip in workspace.clips.of(1)] == [("a.wav", label)]
    with pytest.raises(AsdError, match="Apply a table"):
        queue_import(workspace, machine.id, uploads=uploads[1:])
