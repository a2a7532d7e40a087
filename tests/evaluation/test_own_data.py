"""Evaluation on anybody's folders and tables. The sound is synthetic."""

import shutil

import numpy as np
import pandas as pd
import pytest

import asd_core
from asd_core import AsdError, Recording, Round
from asd_core.cli.main import main
from asd_core.evaluation.datasets.reading import read_dataset
from asd_core.evaluation.results import tabulate
from asd_core.evaluation.runs import Outcome, Run, System, _halves
from asd_core.synthetic.machines import machine_sound


def sound(seed, faulty=False):
    return machine_sound("pump", seed=seed, duration_s=1, fault="cavitation" * faulty, severity=1)


@pytest.fixture
def folder(write, tmp_path):
    for n in range(12):
        write(f"rig/{'OK' if n < 8 else 'NG/outer race'}/{n:02}.wav", sound(n, n >= 8))
    return tmp_path / "rig"


@pytest.fixture
def table(folder):
    files = sorted(folder.rglob("*.wav"), key=lambda file: file.name)
    return pd.DataFrame(
        {
            "file": [file.relative_to(folder).as_posix() for file in files],
            "label": ["healthy"] * 8 + ["faulty"] * 4,
            "take": list("aabbccddeeff"),
            "rpm": [1500, 1490, 900, 905, 1200, 1200, 1495, 1480, 1500, 900, 900, 900],
            "time": [f"2026-03-0{day} 1{n % 9}:00" for n, day in enumerate("111223339999")],
        }
    )


def held_out(dataset):
    """Each fold's healthy test clips, by number. No fold may train on them."""
    for unit in dataset.units:
        tested = {probe.source for probe in unit.test}
        assert not tested & set(unit.train)
        assert len(tested) + len(unit.train) == 12
    return [[int(p.file_name[:2]) for p in u.test if not p.faulty] for u in dataset.units]


def test_any_labelled_folder_gives_figures_scores_differences_and_latex(folder, tmp_path, capsys):
    out = tmp_path / "out"
    options = "--detector bands --detector timbre-gmm --folds 2 --jobs 1 --out"
    with pytest.raises(SystemExit) as stop:
        main(["evaluate", str(folder), *options.split(), str(out)])
    text = capsys.readouterr().out
    assert stop.value.code == 0
    assert "timbre-gmm minus bands" in text
    assert "Nothing tells which were made together" in text
    figures = pd.read_csv(out / "results.csv").set_index(["machine", "system", "metric"]).value
    assert figures["rig", "bands", "AUC"] == 1
    differences = pd.read_csv(out / "differences.csv").set_index(["machine", "metric"]).value
    recalls = [figures["rig", name, "Recall"] for name in ("timbre-gmm", "bands")]
    assert differences["rig", "Recall"] == pytest.approx(recalls[0] - recalls[1])
    assert r"rig & bands & 100.0 (51.0--100.0)" in (out / "results.tex").read_text()
    scores = pd.read_csv(out / "scores.csv").query("system == 'bands' and unit == 'fold 1'")
    model = asd_core.train(sorted((folder / "OK").iterdir())[1::2])
    assert list(scores.score) == pytest.approx(list(model.score(scores.file).score))


def test_splits_keep_groups_days_and_speeds_apart(folder, table):
    def folds(columns, **options):
        return held_out(read_dataset(folder, metadata=table[["file", *columns]], **options))

    assert folds(["take"]) == [[0, 1], [2, 3], [4, 5], [6, 7]]
    assert folds(["take"], folds=2) == [[0, 1, 4, 5], [2, 3, 6, 7]]
    assert folds(["time"]) == [[0, 1, 2], [3, 4], [5, 6, 7]]
    assert folds(["rpm"], split="speed") == [[2, 3], [4, 5], [0, 1, 6, 7]]
    table["take"] = list("abccdefghijk")
    assert folds(["time", "take"]) == [[0, 1, 2, 3, 4], [5, 6, 7]]
    table["split"] = ["train"] * 6 + ["test"] * 6
    assert folds(["split", "time"]) == [[6, 7]]


def test_a_table_alone_finds_its_files_and_its_facts_reach_training(folder, table):
    table.to_csv(folder / "labels.csv", index=False, sep=";")
    results = asd_core.evaluate(folder / "labels.csv", split="speed", folds=2, jobs=1)
    assert held_out(read_dataset(folder, split="speed", folds=2)) == [[0, 1, 2, 3, 6, 7], [4, 5]]
    scores = results.scores.query("unit == 'fold 2'")
    train = [folder / file for file in table.file[[0, 1, 2, 3, 6, 7]]]
    again = asd_core.train(train, metadata=table).score(scores.file, metadata=table)
    assert list(scores.score) == pytest.approx(list(again.score))
    assert list(scores.threshold) == pytest.approx(list(again.threshold))


def test_a_copy_is_never_on_both_sides_and_unlabelled_files_are_named(folder, write):
    shutil.copy(folder / "OK/00.wav", folder / "OK/again.wav")
    write("rig/stray.wav", sound(20))
    dataset = read_dataset(folder, folds=2)
    assert held_out(dataset) == [[0, 2, 4, 6], [1, 3, 5, 7]]
    assert "stray.wav" in dataset.remarks[0]
    shutil.copy(folder / "OK/00.wav", folder / "NG/again.wav")
    with pytest.raises(AsdError, match="both healthy and faulty"):
        read_dataset(folder)


def test_earlier_verdicts_in_the_folder_are_no_labels(folder):
    (folder / "scores.csv").write_text("file,score,threshold,verdict\nOK/00.wav,9,7,anomalous\n")
    with pytest.warns(match="scores.csv"):
        assert held_out(read_dataset(folder, folds=2)) == [[0, 2, 4, 6], [1, 3, 5, 7]]


def test_folds_never_lend_a_machine_to_itself_nor_part_a_faulty_take(folder, table, write):
    for n in range(4):
        write(f"fan 2/healthy/{n}.wav", sound(30 + n))
    dataset = read_dataset(folder.parent, folds=2, metadata=table[["file", "take"]][8:])
    assert {unit.machine for unit in dataset.units} == {"rig", "fan 2"}
    last = dataset.units[-1]
    assert [str(other) for other in dataset.others(last)] == ["fan 2 fold 2"]
    assert _halves(last)[-4:] == (0, 0, 1, 1)


def test_what_cannot_be_evaluated_names_its_cause(folder, table, tmp_path):
    (tmp_path / "scores.csv").write_text("file,label\nmine.wav,healthy\n")
    for data, options, cause in (
        (folder / "NG", {}, "No recording is labelled healthy"),
        (folder, {"split": "speed"}, 'Nothing tells the speed .* column "rpm"'),
        (folder, {"split": "weekday"}, "no split 'weekday'"),
        (folder, {"metadata": table.assign(take="a"), "split": "group"}, "all of one group"),
        (folder, {"year": 2021}, "only with DCASE"),
        (folder, {"out": tmp_path}, "would overwrite .*scores.csv"),
        (table, {}, "lists OK/00.wav, which is not there"),
        (np.zeros((3, 16_000)), {}, "Recording"),
    ):
        with pytest.raises(AsdError, match=cause):
            asd_core.evaluate(data, **options)


def told(rounds, **systems):
    """Results from each system's (scores, verdicts) for each round."""
    dataset = read_dataset(rounds)
    runs = [
        Run(System(name, "bands"), unit, 0, Outcome(*word))
        for name, words in systems.items()
        for unit, word in zip(dataset.units, words, strict=True)
    ]
    return tabulate(dataset, runs)


def named(*names):
    return [Recording(np.zeros(1), 8000, str(name)) for name in names]


def test_verdicts_are_pooled_and_areas_averaged():
    rounds = [Round("a_b & c", named("t"), named(name), named("x", "y")) for name in "mn"]
    words = [
        ([0.0, 1, 2], "normal check anomalous".split()),
        ([1.5, 1, 2], "anomalous normal unusable".split()),
    ]
    results = told(rounds, mine=words)
    found = results.table.query("machine == 'All'").set_index("metric").value
    assert list(found[["AUC", "False alarms", "Recall"]]) == [0.75, 0.5, 0.25]
    assert list(found[["Check, healthy", "Check, faulty"]]) == [0, 0.25]
    assert r"a\_b \& c & mine & 75.0" in results.latex()


def test_pairing_tells_apart_what_separate_intervals_cannot():
    rounds = [Round("fan", named("t"), named(*range(200)), named(*range(200, 400)))]
    faulty = np.arange(400) >= 200
    scores, verdicts = np.random.default_rng(0).normal(faulty), ["normal"] * 400
    results = told(rounds, a=[(scores, verdicts)], b=[(scores + 0.1 * faulty, verdicts)])
    first, second = results.table.query("machine == 'All' and metric == 'AUC'").itertuples()
    (gain,) = results.differences.query("machine == 'All' and metric == 'AUC'").itertuples()
    assert second.low < first.value < second.value < first.high
    assert (gain.system, gain.baseline) == ("b", "a")
    assert 0 < gain.low < gain.value == pytest.approx(second.value - first.value)


def test_cuts_of_one_take_narrow_no_interval():
    def false_alarms(groups):
        rounds = [Round("fan", named("t"), named(*range(40)), [], groups=groups)]
        return told(rounds, a=[([0.0] * 40, ["normal"] * 40)]).rows[0].values["False alarms"]

    assert str(false_alarms({})) == "0.0 (0.0–8.8)"
    assert str(false_alarms({str(n): str(n % 4) for n in range(40)})) == "0.0 (0.0–49.0)"
