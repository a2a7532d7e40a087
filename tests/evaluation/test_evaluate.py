import os
import re
import shutil
import subprocess
import sys
import tomllib
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from asd_core import AsdError, train
from asd_core.audio.sound import Audio
from asd_core.cli.main import main
from asd_core.evaluation import runs
from asd_core.evaluation.datasets.ground_truth import with_ground_truth
from asd_core.evaluation.datasets.reading import read_dataset
from asd_core.evaluation.published import PAPER_TABLES, PUBLISHED
from asd_core.evaluation.results import tabulate
from asd_core.synthetic.machines import machine_sound
from asd_core.synthetic.room import at_microphones
from benchmarks import accuracy, rounds, sets

ROOT = Path(__file__).parents[2]
DOMAINS = ("source", "target")
# Each is (the name of a training clip, of a test clip), from {n}, {domain} and {label}.
LATER = "train/section_00_{domain}_train_normal_{n:04}_spd_1"
LAYOUTS = {
    "2020": ("train/normal_id_00_{n:08}", "test/{label}_id_00_{n:08}"),
    "2021": (LATER, "{domain}_test/section_00_{domain}_test_{label}_{n:04}"),
    "2023": (LATER, "test/section_00_{domain}_test_{label}_{n:04}_spd_1"),
    "2020 evaluation": ("train/normal_id_05_{n:08}", "test/id_05_{n:08}"),
    "2021 evaluation": (LATER, "{domain}_test/section_00_{domain}_test_{n:04}"),
    "2023 evaluation": (LATER, "test/section_00_{n:04}"),
}


@cache
def sound(seed, unit, faulty, channels):
    fault = "cavitation" if faulty else ""
    samples = machine_sound("pump", unit=unit, seed=seed, duration_s=1, fault=fault, severity=1)
    return Audio(at_microphones(samples, 16_000, microphones=channels, place=0), 16_000).encoded()


def put(path, seed, unit=0, faulty=False, channels=1):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.with_suffix(".wav").write_bytes(sound(seed, unit, faulty, channels))


def make(folder, layout, machines=("fan",), channels=1):
    """8 training clips, and 8 test clips of which the last 4 are faulty; odd ones are target."""
    train, test = LAYOUTS[layout]
    for unit, machine in enumerate(machines):
        for n in range(8):
            names = {"n": n, "domain": DOMAINS[n % 2], "label": "anomaly" if n >= 4 else "normal"}
            put(folder / machine / train.format(**names), n, unit, channels=channels)
            put(folder / machine / test.format(**names), 10 + n, unit, n >= 4, channels)
    return folder


def make_mimii(folder):
    for n in range(14):
        label, number = ("abnormal", n - 10) if n >= 10 else ("normal", n)
        put(folder / "pump" / "id_00" / label / f"{number:08}", n, faulty=n >= 10)
    return folder


@pytest.fixture
def evaluate(capsys, tmp_path):
    def run(*arguments):
        with pytest.raises(SystemExit) as stop:
            main(["evaluate", *map(str, arguments), "--jobs", "1", "--out", str(tmp_path / "out")])
        return stop.value.code, "".join(capsys.readouterr())

    return run


def measured(tmp_path):
    table = pd.read_csv(tmp_path / "out" / "results.csv")
    return table[table.published_in.isna()].set_index(["machine", "metric"]).value


@pytest.mark.parametrize(
    ("layout", "metric", "files"),
    [
        ("2020", "AUC", ["anomaly_score_fan_id_00.csv"]),
        (
            "2021",
            "Score",
            [
                f"{kind}_fan_section_00_{domain}_test.csv"
                for kind in ("anomaly_score", "decision_result")
                for domain in DOMAINS
            ],
        ),
        (
            "2023",
            "Score",
            [f"{kind}_fan_section_00_test.csv" for kind in ("anomaly_score", "decision_result")],
        ),
    ],
)
def test_zipped_development_sets(tmp_path, evaluate, layout, metric, files):
    packed = shutil.make_archive(tmp_path / "dev_fan", "zip", make(tmp_path / "data", layout))
    status, text = evaluate(packed)
    assert (status, measured(tmp_path)["All", metric]) == (0, 1)
    assert ("Baseline, published [1]" in text) == (layout != "2023")
    written = sorted((tmp_path / "out" / "bands" / "seed_0").iterdir())
    assert [file.name for file in written] == files
    for file in written:
        rows = pd.read_csv(file, header=None)
        assert list(rows[0].str.contains("anomaly")) == list(rows[1] > rows[1].mean())


def test_2025_has_supplemental_recordings_and_2026_two_microphones(tmp_path, evaluate):
    folder = make(tmp_path / "2025", "2023", ["fan", "valve"])
    put(folder / "valve/supplemental/section_00_machine_source_0000_noAttribute", 30)
    put(folder / "fan/supplemental/section_00_noise_0000", 31)
    found = read_dataset(folder)
    assert found.development_set == "DCASE 2025"
    assert [(len(u.train), len(u.clean), len(u.noise), len(u.test)) for u in found.units] == [
        (8, 0, 1, 8),
        (8, 1, 0, 8),
    ]
    assert evaluate(make(tmp_path / "2026", "2023", ["ToyCarEmu"], channels=2))[0] == 0
    assert measured(tmp_path)["ToyCarEmu", "Score"] == 1


def test_mimii_keeps_noise_levels_apart_and_never_tests_on_training_clips(tmp_path):
    for level in ("6_dB", "-6_dB"):
        make_mimii(tmp_path / f"{level}_pump")
    low, high = read_dataset(tmp_path).units
    assert (low.kind, high.kind) == ("pump -6 dB", "pump 6 dB")
    assert [probe.faulty for probe in high.test] == [False] * 4 + [True] * 4
    assert len(set(high.train) - {probe.source for probe in high.test}) == 6
    assert read_dataset(tmp_path / "6_dB_pump").development_set == "MIMII 6 dB"


def test_a_papers_table_marks_what_is_theirs_and_what_could_not_run(
    tmp_path, evaluate, monkeypatch
):
    for system in PAPER_TABLES["timbre-f"].systems[2:]:
        monkeypatch.setattr(system.plan.detector, "unavailable", lambda settings: "No weights.")
    folder = make_mimii(tmp_path / "6_dB")
    for n in range(4, 8):
        put(folder / "pump/id_00/abnormal" / f"{n:08}", 20 + n, faulty=True)
    status, text = evaluate(folder, "--paper", "timbre-f")
    assert status == 1
    assert "timbre-svm without TFS (supervised)" in text
    assert "tabpfn-pa without TFS was not run on pump 6 dB id_00: No weights." in text
    table = pd.read_csv(tmp_path / "out" / "results.csv")
    theirs = table[table.published_in.notna()].set_index("system")
    assert theirs.value["TabPFN-PA"] == pytest.approx(0.943)
    assert set(theirs.machine) == {"pump 6 dB"}


def test_published_overall_figures_follow_from_their_rows():
    """Catches a slip in copying them."""
    for each in PUBLISHED:
        for name, (*rows, overall) in each.values.items():
            assert len(rows) == len(each.machines)
            if overall and None not in rows:
                mean = len(rows) / np.sum(1 / np.array(rows)) if name == "Score" else np.mean(rows)
                assert mean == pytest.approx(overall, abs=0.5 if name == "Score" else 0.06)
    assert all(system.plan for table in PAPER_TABLES.values() for system in table.systems)


@pytest.mark.parametrize("year", ["2020", "2021", "2023"])
def test_ground_truth_labels_an_evaluation_set(tmp_path, evaluate, year):
    folder, truth = make(tmp_path / "data", f"{year} evaluation"), tmp_path / "evaluator"
    status, text = evaluate(folder)
    assert status == 0
    assert "Give --ground-truth" in text
    names = [
        Path(LAYOUTS[f"{year} evaluation"][1].format(n=n, domain=DOMAINS[n % 2])) for n in range(8)
    ]
    for kind, value in (("data", lambda n: n // 4), ("domain", lambda n: n % 2)):
        (truth / f"ground_truth_{kind}").mkdir(parents=True)
        for n, name in enumerate(names):
            file = f"ground_truth_{kind}/ground_truth_fan_section_00_{name.parent}.csv"
            with (truth / file).open("a") as rows:
                rows.write(f"{name.name}.wav,{value(n)}\n")
    lines = [f"{name.name}.wav,was.wav,{n // 4}" for n, name in enumerate(names)]
    (truth / "eval_data_list.csv").write_text(
        "\n".join(["fan", *lines, "pump", lines[0][:-1] + "1"])
    )
    status, text = evaluate(folder, "--ground-truth", truth)
    assert (status, measured(tmp_path)["fan", "pAUC"]) == (0, 1)
    assert "published" not in text
    if year == "2023":
        (unit,) = with_ground_truth(read_dataset(folder), truth).units
        assert [probe.domain for probe in unit.test] == list(DOMAINS) * 4
        shutil.rmtree(truth / "ground_truth_domain")
        with pytest.raises(AsdError, match="ground_truth_domain"):
            with_ground_truth(read_dataset(folder), truth)


def test_only_what_changed_is_run_again(tmp_path, evaluate, monkeypatch):
    folder, trained, fit = make(tmp_path / "data", "2023", ["fan", "valve"]), [], runs.train_on
    monkeypatch.setattr(runs, "train_on", lambda *a: trained.append(a[1].seed) or fit(*a))
    first = evaluate(folder)
    assert evaluate(folder) == first
    assert trained == [0, 0]
    put(next(folder.glob("valve/train/*")), 40, unit=1)
    evaluate(folder, "--seeds", "2")
    assert trained == [0, 0, 1, 0, 1]


def test_intervals_allow_for_seeds_and_for_how_few_the_clips_are(tmp_path):
    dataset = read_dataset(make(tmp_path, "2020"))
    (unit,) = dataset.units
    right = [float(probe.faulty) for probe in unit.test]
    outcomes = [runs.Outcome(s, ["normal"] * 8) for s in (right, [1 - each for each in right])]
    both = [runs.Run(runs.System("a", "bands"), unit, *each) for each in enumerate(outcomes)]
    # Wilson's interval for four out of four.
    assert str(tabulate(dataset, both[:1]).rows[0].values["AUC"]) == "100.0 (51.0–100.0)"
    assert str(tabulate(dataset, both).rows[0].values["AUC"]) == "50.0 (0.0–100.0)"


def test_2021_is_known_however_its_test_folders_were_merged(tmp_path):
    folder = make(tmp_path, "2021")
    for domain in DOMAINS:
        shutil.copytree(folder / f"fan/{domain}_test", folder / "fan/test", dirs_exist_ok=True)
    beside = read_dataset(folder)
    for domain in DOMAINS:
        shutil.rmtree(folder / f"fan/{domain}_test")
    alone = read_dataset(folder)
    for found in (beside, alone):
        assert (found.layout, found.development_set) == ("DCASE 2021", "DCASE 2021")
        assert [len(unit.test) for unit in found.units] == [8]
    assert "named as 2021's" in alone.remarks[0]
    assert read_dataset(folder, year=2022).layout == "DCASE 2022 and later"
    with pytest.raises(AsdError, match="not named as those of DCASE 2020"):
        read_dataset(folder, year=2020)


@pytest.mark.parametrize(
    ("year", "layout", "copy"),
    [
        ("2020", "DCASE 2020", "{label}_id_05_{n:08}"),
        ("2021", "DCASE 2021", "section_00_{domain}_test_{label}_{n:04}"),
        ("2023", "DCASE 2022 and later", "section_00_{domain}_test_{label}_{n:04}"),
    ],
)
def test_the_baselines_renamed_copies_label_an_evaluation_set(tmp_path, year, layout, copy):
    folder = make(tmp_path / "eval_data" / "raw", f"{year} evaluation")
    for n in range(8):
        name = copy.format(n=7 - n, domain=DOMAINS[n % 2], label="anomaly" if n >= 4 else "normal")
        put(folder / "fan" / "test_rename" / name, 10 + n, faulty=n >= 4)
    found = read_dataset(folder)
    (unit,) = found.units
    assert (found.layout, found.development_set, unit.machine) == (layout, "", "fan")
    test = sorted(unit.test, key=lambda probe: probe.file_name[-5])
    assert [probe.faulty for probe in test] == [False] * 4 + [True] * 4
    assert year == "2020" or [probe.domain for probe in test] == list(DOMAINS) * 4
    assert not any("test_rename" in probe.source.name for probe in test)


@pytest.mark.parametrize(
    ("gone", "told", "left"),
    [("anomaly", "all healthy", "False alarms"), ("normal", "all faulty", "Recall")],
)
def test_a_test_set_of_one_class_is_told_so(tmp_path, evaluate, gone, told, left):
    folder = make(tmp_path / "data", "2023")
    for file in folder.glob(f"fan/test/*_{gone}_*"):
        file.unlink()
    status, text = evaluate(folder)
    assert (status, list(measured(tmp_path)["fan"].index)) == (0, [left])
    assert told in text
    assert "ground-truth" not in text


def test_what_cannot_start_names_its_cause(tmp_path, evaluate):
    folder = make(tmp_path / "data", "2023")
    shutil.make_archive(folder / "dev_fan", "zip", folder, "fan")
    assert len(read_dataset(folder).units[0].train) == 8
    other = make(tmp_path / "other", "2023", ["valve", "fan"])
    for arguments, cause in (
        ([tmp_path / "nothing"], "There is no"),
        ([folder / "fan" / "test"], "no training clips"),
        ([folder, other], "different recordings under one name"),
        ([folder, make_mimii(tmp_path / "mimii")], "are mixed"),
        ([folder, "--machine", "pump"], "It has fan"),
        ([folder, "--machine", "fan", "--machine", "pmup"], "has no 'pmup'"),
        ([folder, "--detector", "oracle"], "no detector"),
        ([folder, "--settings", "depth=3"], "setting 'depth'"),
    ):
        status, text = evaluate(*arguments)
        assert status == 2
        assert cause in text


def test_a_detector_from_another_package_runs_in_worker_processes(tmp_path):
    example = ROOT / "examples" / "own_detector"
    project = tomllib.loads((example / "pyproject.toml").read_text())["project"]
    # What `pip install` leaves behind.
    (installed := tmp_path / "mel_gaussian-0.1.0.dist-info").mkdir()
    (installed / "METADATA").write_text(f"Name: {project['name']}\n")
    ((group, points),) = project["entry-points"].items()
    lines = [f"[{group}]", *(f"{name} = {target}" for name, target in points.items())]
    (installed / "entry_points.txt").write_text("\n".join(lines))
    folder = make(tmp_path / "data", "2023", ["fan", "valve"])
    command = f"-m asd_core.cli evaluate {folder.name} --detector mel-gaussian --settings bands=16"
    subprocess.run(
        [sys.executable, *command.split(), "--jobs", "2", "--out", "out"],
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": os.pathsep.join(map(str, (ROOT, example, tmp_path)))},
        check=True,
    )
    assert measured(tmp_path)["All", "Score"] == 1


def test_the_protocols_splits_never_share_a_take(data):
    (gear,) = sets.load_set("gear", data)
    for split in [*gear.halves(), gear.random_split(0)]:
        assert (len(split.train), len(split.test)) == (75, 75)
        assert not {clip.group for clip in split.train} & {clip.group for clip in split.test}
    (valve,) = sets.load_set("valve-3-target", data)
    assert [clip.domain for clip in valve.halves()[0].train].count("target") == 3


def test_the_benchmark_scores_as_the_public_calls_do(data, tmp_path, capsys):
    out = tmp_path / "verdicts.csv"
    accuracy.main([*"--protocols motor --jobs 1 --data".split(), str(data), "--out", str(out)])
    first, _ = rounds.PROTOCOLS["motor"](data, 1)
    table = train(first.train).score([*first.healthy, *first.faulty])
    found = pd.read_csv(out)
    assert list(found.query("unit == 'round 1'").score) == pytest.approx(list(table.score))
    headings, _, row = (re.split(r" *\| *", line) for line in capsys.readouterr().out.splitlines())
    recall = 100 * (found.query("label == 'faulty'").verdict == "anomalous").mean()
    assert row[headings.index("Recall")] == f"{recall:.1f}"
