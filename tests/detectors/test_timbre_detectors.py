import numpy as np
import pytest
import soundfile
from sklearn.metrics import roc_auc_score

import asd_core
from asd_core.detectors.base import TrainingData
from asd_core.detectors.registry import detector_class
from asd_core.features.timbre import timbre_frames
from asd_core.part import Setup
from asd_core.progress import silent
from asd_core.synthetic.machines import machine_sound

NAMES = ["timbre-gmm", "timbre-pa", "timbre-svm"]


def sound(kind="pump", seed=0, **options):
    return machine_sound(kind, seed=seed, duration_s=options.pop("duration_s", 1.0), **options)


def described(samples):
    return {"frames": timbre_frames(samples, 16_000)}


def fitted(name, healthy, *, faults=(), others=None, **settings):
    kind = detector_class(name)
    detector = kind(kind.Settings(**settings), Setup(16_000, 1.0))
    labels = [""] * len(healthy)
    detector.fit(TrainingData(healthy, labels, labels, (), faults, others or {}), silent)
    return detector


@pytest.fixture(scope="module")
def real_valve(valve):
    return [
        [described(soundfile.read(path, dtype="float32")[0]) for path in paths[::2]]
        for paths in valve
    ]


@pytest.mark.parametrize("name", NAMES)
def test_tfs_lifts_the_auc_on_a_real_valve(real_valve, name):
    healthy, faulty = real_valve

    def auc(tfs):
        detector = fitted(name, healthy[::2], faults=faulty[::2], tfs=tfs)
        scores = [detector.score(each) for each in healthy[1::2] + faulty[1::2]]
        return roc_auc_score([0] * 25 + [1] * 25, scores)

    assert auc(True) > max(0.8, auc(False) + 0.1)


@pytest.mark.parametrize("name", NAMES)
def test_it_trains_saves_and_repeats(name, write, tmp_path):
    healthy = [write(f"ok/{seed}.wav", sound(seed=seed)) for seed in range(10)]
    faults = [
        write(f"bad/{s}.wav", sound(seed=s, fault="cavitation", severity=1)) for s in (20, 21, 22)
    ]
    model = asd_core.train(healthy, name, faults=faults[1:])
    new = [write("new.wav", sound(seed=30)), faults[0]]
    table = model.score(new)
    assert table["score"][0] < model.threshold < table["score"][1]
    model.save(tmp_path / "pump.asd")
    for again in (
        asd_core.load_model(tmp_path / "pump.asd"),
        asd_core.train(healthy, name, faults=faults[1:]),
    ):
        assert again.score(new)["score"].tolist() == table["score"].tolist()


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("seeds", [(0, 1), (0, 0)])
def test_two_short_windows_are_enough_even_if_they_are_the_same(name, seeds):
    healthy = [described(sound(seed=seed, duration_s=0.5)) for seed in seeds]
    fault = described(sound(seed=5, fault="cavitation", severity=1, duration_s=0.5))
    detector = fitted(name, healthy, faults=[fault])
    assert detector.score(fault) > detector.score(healthy[0])
    assert np.isfinite(detector.evidence(fault).frames.excess).all()


@pytest.mark.parametrize("name", ["timbre-gmm", "timbre-pa"])
def test_a_gross_change_scores_high_in_every_direction(name):
    healthy = [described(sound(seed=seed)) for seed in range(12)]
    detector = fitted(name, healthy)
    worst_healthy = max(map(detector.score, healthy))
    directions = np.vstack([np.eye(7), -np.eye(7), np.random.default_rng(0).normal(size=(200, 7))])
    points = 20 * directions / np.linalg.norm(directions, axis=1, keepdims=True)
    assert detector.score_points(points).min() > worst_healthy


def test_the_remark_says_which_pool_was_used():
    healthy = [described(sound(seed=seed)) for seed in range(4)]
    assert "synthetic" in fitted("timbre-pa", healthy).notes["remark"]
    others = {
        "Pump 2": [described(sound(seed=9))],
        "Valve": [described(sound("valve", seed)) for seed in range(2)],
    }
    remark = fitted("timbre-pa", healthy, others=others, i=1).notes["remark"]
    assert remark == "It learned from these other machines of yours: Pump 2."


def test_evidence_names_the_feature_and_the_moment():
    def steady(seed):
        return sound(seed=seed, duration_s=4.0)

    detector = fitted("timbre-gmm", [described(steady(seed)) for seed in range(8)])
    clip = steady(20)
    clip[32_000:40_000] += np.random.default_rng(0).normal(0, 0.05, 8000).astype(np.float32)
    evidence = detector.evidence(described(clip))
    assert evidence.features["brightness"] > 3
    assert evidence.features["depth"] < 0
    assert 2 - 0.128 < evidence.frames.times_s[evidence.frames.excess.argmax()] < 2.5 + 0.128
    assert evidence.frames.selected is None


def test_evidence_marks_the_tfs_frames(real_valve):
    healthy, faulty = real_valve
    detector = fitted("timbre-gmm", healthy)
    assert detector.evidence(faulty[0]).frames.selected.sum() == 5
    assert "brightness" in detector.notes["tfs"]
    assert np.mean([detector.embed(each) for each in healthy], axis=0) == pytest.approx(0, abs=1e-9)


def test_the_svm_scores_as_scikit_learn_does(real_valve):
    from sklearn.svm import SVC

    healthy, faulty = real_valve
    detector = fitted("timbre-svm", healthy, faults=faulty)
    points = np.array([detector.embed(each) for each in healthy + faulty])
    scaled = points / detector.learned["width"]
    theirs = SVC(C=10, gamma=1, class_weight="balanced").fit(scaled, [0] * 50 + [1] * 50)
    assert detector.score_points(points) == pytest.approx(theirs.decision_function(scaled))


def test_the_svm_asks_for_faults(write):
    healthy = [write(f"{seed}.wav", sound(seed=seed)) for seed in range(4)]
    with pytest.raises(asd_core.AsdError, match="labelled faulty"):
        asd_core.train(healthy, "timbre-svm")
    with pytest.raises(asd_core.AsdError, match="none of the faulty"):
        asd_core.train(healthy, "timbre-svm", faults=[write("bad.wav", np.zeros(16_000))])
