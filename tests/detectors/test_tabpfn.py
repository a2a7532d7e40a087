"""The real TabPFNClassifier, on a small untrained checkpoint unless the real weights are here."""

import shutil
from pathlib import Path

import numpy as np
import pytest
import torch
from sklearn.metrics import roc_auc_score

import asd_core
from asd_core.cli import weights as weights_cli
from asd_core.detectors import weights
from asd_core.detectors.base import TrainingData
from asd_core.detectors.registry import detector_class
from asd_core.part import Setup
from asd_core.progress import silent
from asd_core.synthetic.machines import machine_sound
from benchmarks.tabpfn_checkpoint import write_checkpoint

NAMES = ["tabpfn-pa", "tabpfn-id"]
REAL_WEIGHTS = weights.weights_path()
SMALL = {"emsize": 24, "nlayers": 1, "nhead": 2}


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch, only_the_stand_in_hub):
    """An empty folder for the weights."""
    monkeypatch.setenv(weights.FOLDER_VARIABLE, str(tmp_path / "home"))
    return tmp_path / "home"


@pytest.fixture(scope="module")
def checkpoint(tmp_path_factory):
    return write_checkpoint(tmp_path_factory.mktemp("usb"), **SMALL)


@pytest.fixture
def installed(checkpoint, home):
    home.mkdir()
    return Path(shutil.copy(checkpoint, home))


@pytest.fixture
def clips(write):
    def recordings(kind, count):
        sounds = (machine_sound(kind, seed=seed, duration_s=0.6) for seed in range(count))
        return [write(f"{kind}/{seed}.wav", sound) for seed, sound in enumerate(sounds)]

    return recordings


@pytest.mark.parametrize("name", NAMES)
def test_without_weights_it_says_how_to_get_them_before_reading_anything(name):
    with pytest.raises(asd_core.AsdError, match="asd weights --download"):
        asd_core.train(["no such file.wav"], name)


@pytest.mark.parametrize("name", NAMES)
def test_it_trains_saves_and_loads(name, installed, clips, tmp_path):
    healthy, fans = clips("pump", 3), clips("fan", 3)
    model = asd_core.train(healthy, name, others={"Fan": fans}, settings={"estimators": 1})
    scores = model.score(fans)["score"]
    assert scores.nunique() == 3
    assert model.score(fans[1:2])["score"][0] == scores[1]
    assert model.branches[0].detector.notes["remark"].endswith("Fan. Built with PriorLabs-TabPFN.")
    model.save(tmp_path / "pump.asd")
    assert str(installed.parent).encode() not in (tmp_path / "pump.asd").read_bytes()
    assert asd_core.load_model(tmp_path / "pump.asd").score(fans)["score"].equals(scores)

    installed.unlink()
    with pytest.raises(asd_core.AsdError, match="not on this computer"):
        asd_core.load_model(tmp_path / "pump.asd").score(fans)
    write_checkpoint(installed.parent, seed=1, **SMALL)
    with pytest.raises(asd_core.AsdError, match="other TabPFN weights"):
        asd_core.load_model(tmp_path / "pump.asd").score(fans)


@pytest.mark.parametrize("name", NAMES)
def test_the_score_is_tabpfns_log_odds_from_at_most_1000_rows(name, installed):
    from tabpfn import TabPFNClassifier

    rng = np.random.default_rng(0)
    healthy, other = ([{"frames": rng.normal(c, 1, (7, 4))} for _ in range(600)] for c in (50, 53))
    kind = detector_class(name)
    detector = kind(kind.Settings(estimators=1), Setup(16_000, 1.0))
    detector.fit(TrainingData(healthy, [""] * 600, [""] * 600, others={"B": other}), silent)
    rows = np.vstack([detector.learned["healthy"], detector.learned["outliers"]])
    assert rows.shape == (1000, 7)
    theirs = TabPFNClassifier(
        model_path=installed,
        n_estimators=1,
        ignore_pretraining_limits=True,
        inference_precision=torch.float32,
    )
    point = detector.embed(other[1])[None]
    odds = theirs.fit(rows, [0] * 500 + [1] * 500).predict_proba(point)[0]
    assert detector.score(other[1]) == pytest.approx(np.log(odds[1] / odds[0]), abs=0.01)
    assert np.isfinite(detector.evidence(other[1]).frames.excess).all()


def test_a_named_folder_is_checked_and_copied(checkpoint, tmp_path, capsys):
    with pytest.raises(asd_core.AsdError, match="There is no tabpfn-v2"):
        weights.use_weights_from(tmp_path)
    weights_cli.command(folder=checkpoint.parent)
    assert "Built with PriorLabs-TabPFN" in capsys.readouterr().out
    (tmp_path / weights.FILE_NAME).write_bytes(checkpoint.read_bytes()[:2000])
    with pytest.raises(asd_core.AsdError, match="damaged"):
        weights.use_weights_from(tmp_path)
    assert weights.weights_path().read_bytes() == checkpoint.read_bytes()


def test_the_hub_is_asked_only_on_request(checkpoint, hub, capsys):
    from tabpfn.model_loading import ModelSource

    source = ModelSource.get_classifier_v2()
    hub.files = {source.default_filename: checkpoint.read_bytes()}
    weights_cli.command()
    assert "not on this computer" in capsys.readouterr().out
    assert not hub.requests
    weights_cli.command(download=True)
    assert weights.weights_path().read_bytes() == checkpoint.read_bytes()
    assert hub.requests[-1][0] == f"/{source.repo_id}/resolve/main/{source.default_filename}"
    assert "hf_made_up" not in str(hub.requests)


@pytest.mark.parametrize(
    ("trouble", "words"),
    [
        ({"status": 403}, r"refused \(HTTP 403"),
        ({"status": 404}, "nothing of that name"),
        ({"breaks_off": weights.FILE_NAME}, "broke off"),
        ({"files": {weights.FILE_NAME: b"<html>Sign in to the guest network"}}, "damaged"),
    ],
)
def test_a_failed_download_names_its_cause_and_changes_nothing(
    checkpoint, hub, home, trouble, words
):
    def fail():
        vars(hub).update(working | trouble)
        with pytest.raises(asd_core.AsdError, match=words):
            weights.download_weights()

    files = {weights.FILE_NAME: checkpoint.read_bytes()}
    working = {"files": files, "status": 200, "breaks_off": None}
    fail()
    assert not home.exists()
    vars(hub).update(working)
    weights.download_weights()
    fail()
    assert {each.name: each.read_bytes() for each in home.iterdir()} == files


def test_it_runs_in_float32_where_the_hardware_offers_less(installed, monkeypatch):
    from tabpfn import TabPFNClassifier

    rng = np.random.default_rng(0)
    rows, labels, points = rng.normal(size=(40, 7)), [0, 1] * 20, rng.normal(size=(5, 7))

    def logits(precision):
        theirs = TabPFNClassifier(
            model_path=installed, n_estimators=1, inference_precision=precision
        )
        return theirs.fit(rows, labels).predict_logits(points)

    monkeypatch.setattr("tabpfn.base.infer_autocast_inference_mode", lambda *a, **k: True)
    ours = weights.fit_classifier(installed, rows, labels, n_estimators=1).predict_logits(points)
    assert np.abs(ours - logits(torch.float32)).max() < 1e-5 < np.abs(ours - logits("auto")).max()


@pytest.mark.skipif(not REAL_WEIGHTS.is_file(), reason="needs TabPFN's weights: see `asd weights`")
def test_the_real_weights_find_a_real_valves_faults(valve, data, monkeypatch):
    monkeypatch.setenv(weights.FOLDER_VARIABLE, str(REAL_WEIGHTS.parent))
    healthy, faulty = valve
    others = {str(folder): folder for folder in sorted(data.glob("mimii/*/id_00/normal"))}
    model = asd_core.train(healthy[::2], "tabpfn-pa", others=others)
    scores = model.score(healthy[1::4] + faulty[::4])["score"]
    assert roc_auc_score([0] * 25 + [1] * 25, scores) > 0.65


def test_the_panel_downloads_only_after_consent_and_takes_a_folder(checkpoint, tmp_path):
    from streamlit.testing.v1 import AppTest

    app = AppTest.from_string(
        "from pages.widgets.train.weights import weights_panel\nweights_panel()", default_timeout=60
    ).run()
    assert app.button[0].disabled
    assert not app.checkbox[0].check().run().button[0].disabled
    app.text_input[0].set_value(str(tmp_path))
    assert "There is no" in app.button[1].click().run().error[0].value
    app.text_input[0].set_value(f'"{checkpoint.parent}"')
    assert app.button[1].click().run().caption[0].value == "Built with PriorLabs-TabPFN."
