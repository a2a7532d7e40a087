from datetime import datetime, timedelta

import pytest

from asd_core.audio.sources import Source
from asd_core.errors import AsdError
from asd_core.workspace.importing import import_recordings
from asd_core.workspace.training import training_clips


def test_a_repair_leaves_undated_clips_with_their_verdicts(trained, wav, work):
    import_recordings(trained, Source("old.wav", wav(50)), 1)
    work(trained)
    before = dict(trained.scores.select(1, ("clip", "verdict")))
    handover = trained.machines.handover(1, datetime(2025, 2, 20))
    assert (handover.moving, handover.undated) == ([19], [20])
    trained.machines.start_baseline(1, datetime(2025, 2, 20))
    assert dict(trained.scores.select(1, ("clip", "verdict"))) == before | {19: ""}
    trained.machines.put_in_baseline([19], 1)
    assert dict(trained.scores.select(1, ("clip", "verdict"))) == before


def test_clips_that_may_be_from_after_the_repair_can_be_trained_on(trained, wav):
    spare = trained.machines.add("Spare")
    import_recordings(trained, Source("moved.wav", wav(50)), spare.id, label="healthy")
    repaired = datetime.now()
    trained.machines.start_baseline(1, repaired)
    trained.clips.move([20], 1)
    names = [f"{day:%Y-%m-%d}.wav" for day in (repaired, repaired - timedelta(1))]
    sources = [Source(name, wav(51 + n)) for n, name in enumerate(names)]
    assert import_recordings(trained, sources, 1, label="healthy").earlier == 1
    learned = training_clips(trained, trained.machines.get(1))
    assert [clip.name for clip in learned] == ["moved.wav", names[0]]


def test_a_clip_added_before_the_repair_is_from_before_it(trained, wav):
    import_recordings(trained, Source(f"{datetime.now():%Y-%m-%d}.wav", wav(50)), 1)
    assert trained.machines.handover(1, datetime.now()).moving == []


def test_importing_again_keeps_a_baseline_that_was_chosen(trained):
    trained.machines.start_baseline(1, datetime(2025, 4, 1))
    trained.machines.put_in_baseline([1], 2)
    import_recordings(trained, trained.clips.source(trained.clips.get(1)), 1)
    assert trained.clips.get(1).baseline_id == 2


def test_a_repair_cannot_lie_in_the_future(trained):
    with pytest.raises(AsdError, match="in the future"):
        trained.machines.start_baseline(1, datetime.now() + timedelta(330))


def test_a_model_from_before_the_repair_gives_the_new_verdicts_and_keeps_the_old(trained, work):
    trained.machines.start_baseline(1, datetime(2025, 2, 20))
    copy = trained.models.use(trained.models.get(1))
    work(trained)
    table = trained.scores.table(1).set_index("clip")
    assert (table.model[19], table.verdict[19], table.model[18]) == (copy.id, "anomalous", 1)
    assert trained.machines.get(1).model_id == copy.id
    assert not trained.models.is_out_of_date(copy)
