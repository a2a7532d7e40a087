import pytest

from asd_core.api import model_from_bytes
from asd_core.audio.sources import Source
from asd_core.model.file import model_bytes
from asd_core.workspace import demo, review, scoring, training
from asd_core.workspace.importing import import_recordings
from asd_core.workspace.models import TrainOptions
from asd_core.workspace.training import train_model


def test_a_training_stopped_while_it_scores_changes_nothing(trained):
    def impatient(share, message):
        if message.startswith("Scored 3"):
            raise KeyboardInterrupt

    before = review.fleet(trained)
    with pytest.raises(KeyboardInterrupt):
        train_model(trained, 1, progress=impatient)
    assert (review.fleet(trained), len(trained.models.of(1))) == (before, 1)


def test_cancelling_cannot_leave_a_machine_without_verdicts(trained, wav, work):
    import_recordings(trained, Source("late.wav", wav(50)), 1)
    scoring.keep_scored(trained)
    trained.jobs.cancel(trained.jobs.all()[0].id)
    assert review.fleet(trained)[0].unscored == 1
    assert work(trained) == []
    assert review.fleet(trained)[0].unscored == 0


def test_cancelled_scoring_for_comparison_waits_for_new_clips(trained, wav, work):
    other = train_model(trained, 1, TrainOptions(filter="spectral"), use=False)
    trained.clips.exclude(19, [(0.0, 0.2)])
    scoring.keep_scored(trained)
    trained.jobs.cancel(trained.jobs.all()[-1].id)
    assert list(map(scoring.is_paused_scoring, work(trained))) == [True]
    assert set(trained.scores.of_clip(19)) == {1}
    import_recordings(trained, Source("late.wav", wav(50)), 1)
    assert work(trained) == []
    assert set(trained.scores.of_clip(19)) == {1, other.id}


def test_a_damaged_model_fails_once_and_can_be_replaced(trained, work):
    trained.model_files.path(trained.models.get(1).content_hash).write_bytes(b"damaged")
    trained.clips.label([19], "faulty")
    trained.clips.exclude(19, [(0.0, 0.2)])
    failed = work(trained)
    assert ([job.state for job in failed], work(trained)) == (["failed"], failed)
    assert train_model(trained, 1, TrainOptions(seed=1)) == trained.models.in_use(1)


def test_a_model_trained_to_compare_never_comes_into_use_unasked(trained):
    train_model(trained, 1, TrainOptions("timbre-gmm"), use=False)
    assert trained.models.stand_in(trained.models.get(1)) is None
    trained.delete_model(1)
    train_model(trained, 1, use=False)
    trained.delete_clips([13])
    assert trained.machines.get(1).model_id is None


def test_deleting_the_model_in_use_goes_back_to_the_one_before(trained):
    trained.delete_model(train_model(trained, 1).id)
    assert trained.machines.get(1).model_id == 1


@pytest.mark.parametrize("taken", [True, False])
def test_a_model_that_loses_a_confirmed_fault_asks_first(trained, wav, taken):
    review.decide(trained, trained.clips.get(19), "faulty")
    assert train_model(trained, 1) == trained.models.in_use(1)
    worn = [Source(f"{n}.wav", wav(40 + n, fault="bearing", severity=1)) for n in range(12)]
    trained.clips.label([*range(1, 13)], "")
    import_recordings(trained, worn, 1, label="healthy")
    deaf = train_model(trained, 1)
    assert [clip.id for clip in trained.scores.lost_faults(deaf)] == [19]
    assert (trained.machines.get(1).model_id, review.fleet(trained)[0].has_proposal) == (2, True)
    assert training.queue_every_machine(trained) == 0
    (trained.models.use if taken else trained.models.decline)(deaf)
    (status,) = review.fleet(trained)
    assert (status.machine.model_id, status.has_proposal) == (3 if taken else 2, False)


def test_importing_a_model_again_brings_back_its_own_rate(trained):
    data = model_bytes(trained.models.load(trained.models.get(1)))
    record = trained.models.adopt(trained.machines.get(1), model_from_bytes(data, "fan.asd"))
    trained.models.set_false_alarm_rate(record, 0.2)
    again = trained.models.adopt(trained.machines.get(1), model_from_bytes(data, "fan.asd"))
    assert (again, again.false_alarm_rate) == (record, 0.05)


def test_a_condition_set_to_none_stays_none_in_the_model(trained, wav):
    (clip_id,) = import_recordings(trained, Source("rec0_1500rpm.wav", wav(50)), 1).clip_ids
    assert trained.clips.get(clip_id).domain == "1500rpm"
    trained.clips.label([clip_id], "healthy")
    trained.clips.annotate([clip_id], domain="")
    learned = trained.models.load(train_model(trained, 1)).clips
    assert {clip.name: clip.domain for clip in learned}["rec0_1500rpm.wav"] == ""


def test_a_clips_rpm_reaches_training_and_scoring(trained, work):
    trained.clips.annotate([*range(1, 13)], rpm=1500)
    record = train_model(trained, 1)
    model = trained.models.load(record)
    assert set(model.profile.rpm) == {1500}
    assert record.still_learning == model.still_learning
    trained.clips.annotate([13], rpm=1530)
    work(trained)
    row = trained.scores.table(1).set_index("clip").loc[13]
    found = model.assess(trained.clips.source(trained.clips.get(13)), rpm=1530)
    assert (row.rpm, row.speed, trained.scores.get(13, record.id)) == (1530, found.speed, found)


def test_training_goes_in_the_lane_that_its_own_estimate_suits(trained):
    machine = trained.machines.get(1)
    for options in (TrainOptions(), TrainOptions("svd-ae"), TrainOptions(filter="correlation")):
        training.queue_training(trained, machine, options)
    assert [job.lane for job in trained.jobs.all()] == ["quick", "slow", "slow"]


def test_a_cancelled_demo_can_be_started_again(workspace):
    demo.start_demo(workspace)
    assert not demo.can_start(workspace)
    machines, jobs = workspace.machines.all(), workspace.jobs.all()
    for job in jobs:
        workspace.jobs.cancel(job.id)
    assert demo.can_start(workspace)
    demo.start_demo(workspace)
    assert workspace.machines.all() == machines
    assert [job.state for job in workspace.jobs.all()] == ["queued"] * len(jobs)
