"""Without an optional library, a feature says what to install."""

import sys
import tomllib
import zipfile
from pathlib import Path

import pytest
from packaging.requirements import Requirement

import asd_core
from asd_core import extras
from asd_core.detectors import weights
from asd_core.errors import AsdError
from asd_core.progress import silent
from asd_core.synthetic.machines import machine_sound
from asd_core.workspace import demo
from asd_core.workspace.workspace import Workspace

ROOT = Path(__file__).parents[1]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]


@pytest.fixture
def uninstall(monkeypatch):
    def remove():
        for extra in extras.EXTRAS.values():
            for module in extra.modules:
                monkeypatch.setitem(sys.modules, module, None)

    return remove


@pytest.fixture
def healthy(write):
    return [write(f"{n}.wav", machine_sound("fan", seed=n, duration_s=1)) for n in range(4)]


def advice(extra):
    return rf'pip install "asd-workbench\[{extra}\]"'


def test_all_has_every_extra():
    declared = dict(PROJECT["optional-dependencies"])
    (everything,) = declared.pop("all")
    assert Requirement(everything).extras == set(declared) == set(extras.EXTRAS)


def test_the_tested_versions_cover_every_range():
    lines = [
        line
        for name in ("requirements.txt", "requirements-dev.txt")
        for line in (ROOT / name).read_text().splitlines()
        if not line.startswith("#")
    ]
    pins = {each.name: str(each.specifier).removeprefix("==") for each in map(Requirement, lines)}
    for group in (PROJECT["dependencies"], *PROJECT["optional-dependencies"].values()):
        for wanted in map(Requirement, group):
            assert wanted.name == PROJECT["name"] or pins[wanted.name] in wanted.specifier


@pytest.mark.parametrize(
    ("options", "extra"),
    [
        *(({"detector": name}, "neural") for name in ("autoencoder", "svd-transe", "filtered-ae")),
        *(({"detector": name}, "timbre") for name in ("timbre-gmm", "timbre-pa", "timbre-svm")),
        *(({"detector": name}, "tabpfn") for name in ("tabpfn-pa", "tabpfn-id")),
        ({"detector": "encoder"}, "encoder"),
        ({"filter": "correlation"}, "neural"),
    ],
)
def test_training_names_the_extra(uninstall, healthy, options, extra):
    uninstall()
    with pytest.raises(AsdError, match=advice(extra)):
        asd_core.train(healthy, **options)


def test_getting_weights_names_the_extra(uninstall, tmp_path):
    uninstall()
    with pytest.raises(AsdError, match=advice("tabpfn")):
        weights.download_weights()
    with pytest.raises(AsdError, match=advice("tabpfn")):
        weights.use_weights_from(tmp_path)


@pytest.mark.parametrize(
    ("name", "extra"),
    [
        ("svd-transe+none", "neural"),
        ("bands+correlation", "neural"),
        ("tabpfn-pa+none", "tabpfn"),
        *((f"{name}+none", None) for name in ("autoencoder", "mahalanobis", "svd-ae")),
        *((f"{name}+none", None) for name in ("timbre-gmm", "timbre-pa", "timbre-svm")),
    ],
)
def test_a_saved_model_scores_or_names_the_extra(uninstall, tmp_path, name, extra):
    with zipfile.ZipFile(ROOT / "tests" / "workspace" / "version_1.zip") as kept:
        model = kept.extract(f"every detector/{name}.asd", tmp_path)
        clip = kept.extract("every detector/synthetic.wav", tmp_path)
    uninstall()
    if extra:
        with pytest.raises(AsdError, match=advice(extra)):
            asd_core.load_model(model).score(clip)
    else:
        assert asd_core.load_model(model).score(clip).score.notna().all()


def test_the_demo_queues_only_what_is_installed(uninstall, tmp_path):
    uninstall()
    workspace = Workspace(tmp_path)
    machine = workspace.machines.add("Fan", synthetic=True)
    demo.supplement_task(workspace, silent, machine_id=machine.id, number=0)
    assert [job.title for job in workspace.jobs.all()] == [
        "Training bands with the spectral filter for Fan"
    ]
