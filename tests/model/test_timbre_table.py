import io

import numpy as np
import pandas as pd
import pytest

import asd_core
from asd_core.cli.main import main
from asd_core.features.timbre import FEATURES
from asd_core.synthetic.machines import machine_sound


def test_a_row_a_file_and_an_unreadable_one_is_named(write, tmp_path):
    tone = write("tone.wav", np.sin(2 * np.pi * 1000 * np.arange(48_000) / 48_000) / 2, 48_000)
    (tmp_path / "notes.wav").write_text("not sound")
    paths = [tmp_path / "notes.wav", tone, write("silent.wav", np.zeros(16_000))]
    table = asd_core.timbre(paths)
    assert list(table.columns) == ["file", *FEATURES, "problem"]
    assert table["file"].tolist() == [str(path) for path in paths]
    assert table["predominant_frequency"][1] == pytest.approx(1000, rel=0.01)
    assert table.loc[[0, 2], list(FEATURES)].isna().all(axis=None)
    assert table["problem"][0]
    assert "silence" in table["problem"][2]


def test_a_long_file_is_the_mean_of_its_windows(write):
    parts = [machine_sound(kind) for kind in ("fan", "valve")]
    table = asd_core.timbre(
        [write(f"{n}.wav", s) for n, s in enumerate([*parts, np.hstack(parts)])]
    )
    values = table[list(FEATURES[:6])].to_numpy()
    assert values[2] == pytest.approx(values[:2].mean(axis=0), abs=0.01)


def test_the_healthy_recordings_decide_whether_frames_are_selected(write, valve):
    steady = write("fan.wav", machine_sound("fan", duration_s=3))
    own, as_steady = (
        asd_core.timbre(valve[0][0], healthy=h).iloc[0] for h in (valve[0][1], steady)
    )
    assert own["shimmer_tfs"] > own["shimmer_frames"] + 5
    assert as_steady["shimmer_tfs"] == pytest.approx(as_steady["shimmer_frames"])
    with pytest.raises(asd_core.AsdError, match="silence"):
        asd_core.timbre(steady, healthy=write("silent.wav", np.zeros(16_000)))


def test_a_four_channel_recording_is_measured_on_its_first(data):
    theirs = pd.read_csv(data / "timbre_reference.csv").iloc[0]
    ours = asd_core.timbre(data / theirs["file"]).iloc[0]
    assert ours["brightness"] == pytest.approx(theirs["brightness"], abs=0.5)


def test_the_command_writes_the_rest_and_tells_by_its_status(write, tmp_path, capsys):
    def status(*arguments):
        with pytest.raises(SystemExit) as stop:
            main(["timbre", *map(str, arguments)])
        return stop.value.code

    (tmp_path / "none").mkdir()
    assert status(tmp_path / "none") == 2
    fan = write("fan.wav", machine_sound("fan", duration_s=1))
    assert status(fan) == 0
    assert len(pd.read_csv(io.StringIO(capsys.readouterr().out))) == 1
    assert status(tmp_path / "gone.wav", fan, "--out", tmp_path / "out.csv") == 1
    assert "gone.wav" in capsys.readouterr().err
    assert pd.read_csv(tmp_path / "out.csv")["depth"].notna().tolist() == [False, True]
