import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import f1_score, roc_auc_score, roc_curve

from asd_core.evaluation.labelled import labelled_threshold, performance
from asd_core.workspace.comparison import TRAINED_ON, compare
from asd_core.workspace.importing import import_recordings
from asd_core.workspace.models import TrainOptions
from asd_core.workspace.scoring import score_machine
from asd_core.workspace.training import train_model
from asd_core.workspace.workspace import Workspace


def test_the_labelled_threshold_lies_between_the_scores():
    scores, faulty = np.array([1.0, 2, 3, 5, 6, 7]), np.array([0, 1, 0, 1, 1, 0], bool)
    assert labelled_threshold(scores[:5], faulty[:5]) == 4
    assert labelled_threshold(scores[1:3], faulty[1:3]) is None
    assert performance(scores, np.full(6, "normal"), np.zeros(6, bool)) is None


@given(st.lists(st.tuples(st.integers(0, 6), st.booleans()), max_size=20))
def test_performance_is_scikit_learns(pairs):
    scores, faulty = (
        np.array(each) for each in zip((3.0, True), (3.0, False), *pairs, strict=True)
    )
    found = performance(scores, np.where(scores > 2, "anomalous", "check"), faulty)
    assert found.auc.value == pytest.approx(roc_auc_score(faulty, scores))
    assert found.partial_auc == pytest.approx(roc_auc_score(faulty, scores, max_fpr=0.1))
    assert found.f_measure == pytest.approx(f1_score(faulty, scores > 2))
    alarms, caught, _ = roc_curve(faulty, scores)
    best = found.at_labelled_threshold
    assert best.caught - best.false_alarms == pytest.approx(max(caught - alarms))


def test_models_are_compared_only_on_clips_that_they_did_not_learn_from(tmp_path, valve):
    healthy, faulty = valve
    workspace = Workspace(tmp_path / "workspace")
    machine = workspace.machines.add("Valve")

    def add(paths, label):
        ids = import_recordings(workspace, paths, machine.id).clip_ids
        workspace.clips.label(ids, label)
        return ids

    def counts():
        results = {entry.name: entry.performance for entry in compare(workspace, machine).entries}
        return {name: each and (each.healthy, each.faulty) for name, each in results.items()}

    assert compare(workspace, machine) is None
    add(healthy[:5], "healthy")
    bands = train_model(workspace, machine.id)
    assert compare(workspace, machine).clips.empty
    add(healthy[5:6], "healthy")
    faults = add(faulty[:3], "faulty")
    train_model(workspace, machine.id, TrainOptions("timbre-svm"), use=False)
    assert compare(workspace, machine).entries[0].waiting == 3
    score_machine(workspace, machine.id)

    found = compare(workspace, machine)
    assert found.healthy_from_calibration
    assert sorted(found.clips.index) == faults
    assert set(found.verdicts["timbre-svm"]) == {TRAINED_ON}
    assert counts() == {"bands": (5, 3), "timbre-svm": None}

    new = add(healthy[6:8], "healthy") + add(faulty[3:4], "faulty") + add(faulty[4:5], "")
    score_machine(workspace, machine.id)
    found = compare(workspace, machine)
    assert not found.healthy_from_calibration
    assert sorted(found.clips.index) == faults + new
    assert counts() == {"bands": (2, 4), "timbre-svm": (2, 1)}
    scores = [workspace.scores.get(clip, bands.id).score for clip in faults + new[:3]]
    expected = roc_auc_score([1, 1, 1, 0, 0, 1], scores)
    assert found.entries[0].performance.auc.value == pytest.approx(expected)
