import json

import pytest

import asd_core
from asd_core.cli.main import main
from asd_core.figures import report
from asd_core.figures.report import report_html, short_names


def run(*arguments):
    with pytest.raises(SystemExit) as stop:
        main(["explain", *map(str, arguments)])
    return stop.value.code


@pytest.fixture
def files(rig, steady_model, write, tmp_path):
    steady_model.save(tmp_path / "rig.asd")
    return tmp_path / "rig.asd", write("new/whine.wav", rig.steady(100) + rig.tone(1000))


def test_it_prints_the_summary_regions_and_a_match(files, capsys):
    assert run(*files, "--rpm", 1500, "--teeth", 40, "--bearing", "9,7.94,39.04") == 0
    out = capsys.readouterr().out
    assert "whine.wav: anomalous" in out and "1,000 Hz matches the gear-mesh frequency" in out
    assert "1. Tone at 1,000 Hz" in out and "Nearest healthy recording: healthy-" in out


def test_json_has_a_line_a_clip_and_an_unusable_one_sets_the_status(files, capsys):
    model, clip = files
    (clip.parent / "zero.wav").write_bytes(b"")
    assert run(model, clip.parent, "--json") == 1
    whine, empty = map(json.loads, capsys.readouterr().out.splitlines())
    why = asd_core.load_model(model).explain(clip)
    assert (whine["summary"], whine["score"]) == (why.summary, why.score)
    assert whine["regions"][0]["low_hz"] == why.regions[0].low_hz
    assert (empty["verdict"], empty["score"]) == ("unusable", None)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["--cylinders", 99], "count of cylinders"),
        (["--rpm", 1500, "--bearing", "9,8"], "three or four numbers"),
        (["--exclude", "soon"], "--exclude takes"),
        (["--at", 99], "no sound at 99 s"),
        (["--out", "rig.asd"], "end its name in .html"),
    ],
)
def test_a_bad_option_is_named(files, capsys, options, words):
    assert run(*files, *options) == 2
    assert words in capsys.readouterr().err


def test_the_report_has_the_healthy_sound_and_no_local_path(steady_model, files, tmp_path):
    healthy = tmp_path / "healthy"
    healthy.mkdir()
    for number, source in enumerate(steady_model.healthy_sources.values()):
        (healthy / f"renamed-{number}.wav").write_bytes(source.origin)
    assert run(*files, "--out", tmp_path / "r.html", "--healthy", healthy) == 0
    page = (tmp_path / "r.html").read_text(encoding="utf-8")
    assert "whine.wav" in page and "Nearest healthy&quot;" in page
    assert tmp_path.name not in page


def test_a_batch_lists_every_clip_and_shows_the_worst(rig, steady_model, monkeypatch):
    monkeypatch.setattr(report, "MOST_IN_FULL", 2)
    amplitudes = (0.004, 0, 0.1, 0, 0.02, 0)
    clips = [
        rig.source(rig.steady(100) + rig.tone(3000, amplitude), f"<i>{number}.wav")
        for number, amplitude in enumerate(amplitudes)
    ]
    page = report_html(map(steady_model.explain, clips), title="<script>Fan")
    sections = [part[0] for part in page.split('<section id="clip-')[1:]]
    assert sections == ["2", "4"]
    assert all(f"&lt;i&gt;{number}.wav" in page for number in range(6))
    assert "<script>Fan" not in page and "The worst 2 are shown in full" in page


def test_names_keep_only_the_folders_that_tell_them_apart():
    paths = ["/home/a/normal/1.wav", "/home/a/abnormal/1.wav", r"C:\Users\a\2.wav"]
    assert short_names([*paths, paths[0]]) == [
        "normal/1.wav",
        "abnormal/1.wav",
        "2.wav",
        "normal/1.wav",
    ]
