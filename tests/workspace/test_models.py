from dataclasses import asdict
from datetime import datetime

import numpy as np
import pytest

from asd_core.api import model_from_bytes, train
from asd_core.audio.sound import Audio
from asd_core.audio.sources import Source
from asd_core.errors import AsdError
from asd_core.figures.spreadsheet import csv_bytes
from asd_core.model.file import model_bytes
from asd_core.synthetic.machines import machine_sound
from asd_core.workspace import review, training
from asd_core.workspace.importing import import_recordings
from asd_core.workspace.models import TrainOptions
from asd_core.workspace.scoring import score_machine
from asd_core.workspace.training import train_model


def test_a_stored_assessment_is_the_models_own(trained):
    model = trained.models.load(trained.models.get(1))
    clip = trained.clips.get(19)
    assert trained.scores.get(19, 1) == model.assess(trained.clips.source(clip))
    assert model.healthy_audio(0).duration_s == 1


def test_the_queue_is_worst_first_and_shrinks_as_it_is_worked(trained):
    waiting = review.queue(trained.scores.table(1), with_normal=True)
    assert (waiting["clip"].iloc[0], waiting.verdict.iloc[0], len(waiting)) == (19, "anomalous", 7)
    before = trained.clips.get(19)
    review.decide(trained, before, "faulty")
    assert 19 not in review.queue(trained.scores.table(1))["clip"].tolist()
    trained.undo.take_back(1, trained.undo.last(1))
    assert trained.clips.get(19) == before


@pytest.mark.parametrize(
    ("change", "stale"),
    [
        (lambda w: w.clips.label([13], "healthy"), True),
        (lambda w: w.clips.label([1], "faulty"), True),
        (lambda w: w.delete_clips([1]), True),
        (lambda w: w.clips.exclude(1, [(0, 0.1)]), True),
        (lambda w: w.clips.annotate([1], domain="fast"), True),
        (lambda w: w.clips.annotate([1], note="checked"), False),
        (lambda w: w.clips.label([19], "faulty"), False),
        (lambda w: w.delete_clips([13]), False),
    ],
)
def test_a_model_is_out_of_date_when_what_it_learned_from_changes(trained, change, stale):
    change(trained)
    assert trained.models.is_out_of_date(trained.models.get(1)) == stale


def test_retraining_keeps_the_old_model_and_its_verdicts(trained, work):
    old = trained.scores.table(1)
    review.decide(trained, trained.clips.get(13), "healthy")
    assert training.queue_every_machine(trained) == 1
    work(trained)
    assert trained.machines.get(1).model_id == 2
    assert trained.scores.get(13, 2).trained_on
    assert training.queue_every_machine(trained) == 0
    trained.models.use(trained.models.get(1))
    assert trained.scores.table(1).score.tolist() == old.score.tolist()


def test_a_clip_that_is_set_aside_can_be_put_back(trained):
    stray = Audio(machine_sound("pump", duration_s=1), 16_000).encoded()
    import_recordings(trained, Source("stray.wav", stray), 1, label="healthy")
    assert trained.models.load(train_model(trained, 1)).clips[-1].set_aside
    trained.clips.annotate([20], keep=True)
    assert train_model(trained, 1).healthy_count == 13


@pytest.mark.parametrize("rate", [0.001, 0.2])
def test_another_false_alarm_rate_gives_the_verdicts_of_scoring_afresh(trained, work, rate):
    trained.models.set_false_alarm_rate(trained.models.get(1), rate)
    work(trained)
    (record,) = trained.models.of(1)
    model = trained.models.load(record)
    assert model.false_alarm_rate == rate
    for clip in trained.clips.of(1):
        assert trained.scores.get(clip.id, 1) == model.assess(trained.clips.source(clip))


def test_a_result_overtaken_by_a_change_is_not_stored(trained):
    clip, record, found = trained.clips.get(19), trained.models.get(1), trained.scores.get(19, 1)
    trained.clips.exclude(19, [(0.0, 0.3)])
    trained.scores.save(record, [(clip, found)])
    assert trained.scores.get(19, 1) is None
    score_machine(trained, 1)
    assert trained.scores.get(19, 1).score != found.score


def test_a_new_baseline_keeps_the_history(trained, wav):
    history = trained.scores.table(1)
    trained.machines.start_baseline(1, datetime(2025, 4, 1), "New bearings")
    assert trained.machines.get(1).model_id is None
    repaired = [Source(f"2025-04-{n + 2:02}.wav", wav(n, unit=1)) for n in range(5)]
    import_recordings(trained, repaired, 1, label="healthy")
    late = import_recordings(trained, Source("2025-03-15.wav", wav(60)), 1)
    assert "before the repair" in late.summary
    assert train_model(trained, 1).healthy_count == 5
    score_machine(trained, 1)
    table = trained.scores.table(1).set_index("clip")
    assert table.loc[history["clip"], "score"].tolist() == history.score.tolist()
    assert table.model.loc[[19, 20, 25]].tolist() == [1, 2, 1]
    assert not trained.models.is_out_of_date(trained.models.get(1))


def test_an_exported_model_gives_the_same_scores_where_it_is_imported(trained):
    data = model_bytes(trained.models.load(trained.models.get(1)))
    other = trained.machines.add("Twin")
    (clip_id,) = import_recordings(trained, trained.clips.source(trained.clips.get(19)), 2).clip_ids
    records = {trained.models.adopt(other, model_from_bytes(data, "fan.asd")).id for _ in range(2)}
    score_machine(trained, other.id)
    assert records == {2}
    assert trained.scores.get(clip_id, 2) == trained.scores.get(19, 1)


def test_an_imported_model_goes_out_of_date_but_never_gives_way_to_a_poorer_one(trained, wav):
    models, twin = trained.models, trained.machines.add("Twin")
    record = models.adopt(twin, models.load(models.get(1)))
    originals = [trained.clips.source(clip) for clip in trained.clips.several([*range(1, 13)])]
    import_recordings(trained, originals[:5], twin.id, label="healthy")
    assert not models.is_out_of_date(record)
    import_recordings(trained, Source("faster.wav", wav(70)), twin.id, label="healthy")
    assert (models.is_out_of_date(record), models.lacking_clips(record)) == (True, 7)
    assert training.queue_every_machine(trained) == 0
    twin = trained.machines.get(twin.id)
    assert training.would_know_less(trained, twin, training.stock(trained, twin))
    import_recordings(trained, originals, twin.id, label="healthy")
    assert not training.would_know_less(trained, twin, training.stock(trained, twin))
    assert (models.is_out_of_date(record), models.lacking_clips(record)) == (True, 0)
    assert training.queue_every_machine(trained) == 1


@pytest.mark.parametrize(
    "options",
    [
        TrainOptions(),
        TrainOptions(filter="none", fixed_installation=True, false_alarm_rate=0.1),
        TrainOptions("timbre-gmm", "spectral", "paper", {"k": 3}, {"most_cut_db": 9}, seed=4),
    ],
)
def test_an_imported_model_is_retrained_as_it_was_made(trained, wav, options):
    clips = [Source(f"{seed}.wav", wav(seed)) for seed in range(4)]
    model = train(clips, **asdict(options) | {"interference": ()})
    trained.models.adopt(trained.machines.get(1), model)
    assert training.usual_options(trained, trained.machines.get(1)) == options


def test_deleting_frees_only_what_nothing_else_uses(trained):
    shared, own = trained.clips.several([1, 2])
    import_recordings(trained, trained.clips.source(shared), trained.machines.add("Twin").id)
    trained.cache.put(own.content_hash, "x", {"a": np.ones(1)})
    assert [record.id for record in trained.models.trained_on([1])] == [1]
    assert not trained.models.trained_on([19])
    trained.delete_machine(1)
    kept = [p for p in trained.folder.glob("*/*/*") if p.is_file()]
    assert kept == [trained.audio.path(shared.content_hash)]
    assert trained.catalogue.value("SELECT count(*) FROM scores") == 0


def test_what_cannot_be_trained_says_why(trained):
    machine = trained.machines.get(1)
    available = training.stock(trained, machine)
    assert training.obstacle(TrainOptions(), available) is None
    assert "labelled faulty" in training.obstacle(TrainOptions("timbre-svm"), available)
    assert "machine-only" in training.obstacle(TrainOptions(filter="correlation"), available)
    training.queue_every_detector(trained, machine, TrainOptions())
    titles = " ".join(job.title for job in trained.jobs.all())
    assert "svd-ae" in titles
    assert "timbre-svm" not in titles
    assert "bands" not in titles
    with pytest.raises(AsdError, match="no healthy recordings"):
        train_model(trained, trained.machines.add("Empty").id)


def test_the_csv_names_each_verdicts_model_and_keeps_notes_as_text(trained):
    trained.clips.annotate([19], note="=1+1")
    header, worst = csv_bytes(review.export_table(trained.scores.table(1))).decode().split("\n")[:2]
    row = dict(zip(header.split(","), worst.split(","), strict=True))
    assert (row["file"], row["verdict"], row["model"]) == ("2025-03-01.wav", "anomalous", "1")
    assert row["note"] == "'=1+1"


def test_a_damaged_model_is_named_as_the_user_knows_it(trained):
    record = trained.models.get(1)
    next(trained.folder.rglob(record.content_hash)).write_bytes(b"damaged")
    with pytest.raises(AsdError, match=r"^What is stored as model 1 is not a model file"):
        trained.models.load(record)
