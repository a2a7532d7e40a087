import re

import pytest

import asd_core
from asd_core.cli.main import COMMANDS, main
from asd_core.detectors.registry import detector_names
from asd_core.synthetic.machines import machine_sound


def status(*arguments):
    with pytest.raises(SystemExit) as stop:
        main([str(argument) for argument in arguments])
    return stop.value.code


@pytest.fixture
def folder(write):
    paths = [write(f"ok/{n}.wav", machine_sound("fan", seed=n, duration_s=1)) for n in range(4)]
    return paths[0].parent


def test_it_passes_its_options_on_and_says_what_it_made(folder, tmp_path, capsys):
    out = tmp_path / "fan.asd"
    options = ["--detector", "timbre-gmm", "--settings", "k=3", "--false-alarm-rate", "0.1"]
    assert status("train", folder, "--out", out, *options, "--seed", 7, "--with-audio") == 0
    model = asd_core.load_model(out)
    assert (model.branches[0].detector.settings.k, model.false_alarm_rate) == (3, 0.1)
    assert (model.recipe.seed, len(model.carried_audio)) == (7, 4)
    assert "It has heard one sitting" in capsys.readouterr().out


def test_an_unusable_file_is_named_and_the_model_is_still_made(folder, tmp_path, capsys):
    (folder / "notes.wav").write_text("not sound")
    assert status("train", folder, "--out", tmp_path / "fan.asd") == 1
    assert "Left out notes.wav: This is not a sound file" in capsys.readouterr().err
    assert len(asd_core.load_model(tmp_path / "fan.asd").profile.clip) == 4


def test_an_empty_folder_is_named_beside_others_and_refused_alone(folder, tmp_path, capsys):
    empty, model = tmp_path / "tuesday", tmp_path / "fan.asd"
    empty.mkdir()
    for call in (["train", "--out", model], ["score", model], ["timbre"], ["explain", model]):
        assert status(*call, empty, folder) == 1
        said = " ".join("".join(capsys.readouterr()).split())
        assert re.search("tuesday: (unusable )?It holds no recordings", said)
        assert status(*call, empty) == 2
        assert f"No recordings were found in {empty}" in capsys.readouterr().err
    assert status("train", folder, "--noise", empty, "--out", model) == 2


def test_a_tables_unused_column_is_named(folder, tmp_path, capsys):
    (tmp_path / "facts.csv").write_text("file,label,Batch\n0.wav,healthy,7\n")
    options = ["--metadata", tmp_path / "facts.csv", "--out", tmp_path / "fan.asd"]
    assert status("train", folder, *options) == 0
    assert "not used: 'Batch'" in capsys.readouterr().err


def test_it_never_writes_over_a_recording(folder, capsys):
    before = (folder / "0.wav").read_bytes()
    assert status("train", "--out", *sorted(folder.iterdir())) == 2
    assert "such as pump.asd" in capsys.readouterr().err
    assert status("timbre", folder / "1.wav", "--out", folder / "0.wav") == 2
    with pytest.raises(asd_core.AsdError, match="named like a recording"):
        asd_core.train(folder).save(folder / "0.wav")
    assert (folder / "0.wav").read_bytes() == before


def test_detectors_lists_each_with_its_needs_and_settings(capsys):
    assert status("detectors") == 0
    listing = capsys.readouterr().out
    assert all(f"  {name} " in listing for name in detector_names())
    assert "Needs --faults" in listing
    assert status("detectors", "autoencoder") == 0
    assert "paper: 100" in " ".join(capsys.readouterr().out.split())


@pytest.mark.parametrize("command", COMMANDS)
def test_every_command_has_help(command, capsys):
    assert status(command, "--help") == 0
    assert f"Usage: asd {command}" in capsys.readouterr().out


def test_the_help_cuts_no_summary_short_and_the_version_is_told(capsys):
    assert status("--help") == 0
    assert "..." not in capsys.readouterr().out.partition("Commands:")[2]
    assert status("--version") == 0
    assert re.fullmatch(r"\d+\.\d+\.\d+\n", capsys.readouterr().out)


def test_a_detector_is_listed_with_the_needs_of_its_filter(capsys):
    assert status("detectors", "filtered-ae") == 0
    assert "Needs --clean or --noise." in " ".join(capsys.readouterr().out.split())
