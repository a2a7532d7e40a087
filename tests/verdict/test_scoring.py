import io
import multiprocessing
import os
import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest

import asd_core
from asd_core.audio.parcels import Parcel
from asd_core.audio.sound import Audio
from asd_core.audio.sources import find_sources
from asd_core.batch.journal import code_digest, open_journal
from asd_core.batch.parallel import parallel_map
from asd_core.cli.main import main
from asd_core.progress import silent
from asd_core.synthetic.machines import machine_sound
from asd_core.verdict import scoring


def save(path, **options):
    path.write_bytes(Audio(machine_sound("pump", duration_s=2, **options), 16_000).encoded())
    return path


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """pump.asd, and in new/ 39 healthy clips and then a faulty one."""
    folder = tmp_path_factory.mktemp("scoring")
    (folder / "new").mkdir()
    healthy = [save(folder / f"{seed}.wav", seed=100 + seed) for seed in range(12)]
    asd_core.train(healthy).save(folder / "pump.asd")
    for seed in range(40):
        fault = "cavitation" if seed == 39 else ""
        save(folder / "new" / f"{seed:02}.wav", seed=seed, fault=fault, severity=1)
    return folder


@pytest.fixture(scope="module")
def model(folder):
    return asd_core.load_model(folder / "pump.asd")


@pytest.fixture(scope="module")
def expected(folder, model):
    return scoring.score_table(model, find_sources(folder / "new"), (), silent, jobs=1)


@pytest.fixture
def score(folder, capsys):
    def run(*arguments):
        with pytest.raises(SystemExit) as stop:
            main(["score", str(folder / "pump.asd"), *map(str, arguments)])
        return stop.value.code, *capsys.readouterr()

    return run


def test_the_command_prints_what_python_gives(folder, expected, score):
    status, out, _ = score(folder / "new")
    table = pd.read_csv(io.StringIO(out))
    assert status == 0
    assert list(table.file) == list(expected.file)
    assert list(table.score) == pytest.approx(list(expected.score))
    assert table.verdict.iloc[-1] == "anomalous"


def test_exit_statuses(folder, expected, score, tmp_path):
    good, faulty = expected.file[expected.score.idxmin()], folder / "new" / "39.wav"
    (bad := tmp_path / "notes.wav").write_text("not sound")
    status, out, err = score(good, bad)
    assert (status, list(pd.read_csv(io.StringIO(out)).verdict)) == (1, ["normal", "unusable"])
    assert "notes.wav: This is not a sound file" in err
    assert score(good, "--fail-on", "check")[0] == 0
    assert score(faulty, "--fail-on", "check")[0] == 3
    assert score(faulty, bad, "--fail-on", "anomalous")[0] == 3
    assert score(faulty, "--fail-on", "unusable")[0] == 0
    (tmp_path / "empty").mkdir()
    for cannot_start in (
        [tmp_path / "empty"],
        [good, "--exclude", "3-1"],
        [good, "--exclude", "soon"],
        [good, "--false-alarm-rate", "5"],
        [good, "--out", tmp_path / "missing" / "scores.csv"],
        [good, "--out", good],
        [good, "--out", tmp_path],
    ):
        status, out, err = score(*cannot_start)
        assert (status, out, err[:5]) == (2, "", "asd: ")


def test_options_reach_the_model(folder, model, score, tmp_path):
    clip, out = folder / "new" / "00.wav", tmp_path / "scores.csv"
    score(clip, "--out", out, "--false-alarm-rate", "0.01", "--exclude", "0.5-1")
    row = pd.read_csv(out).iloc[0]
    assert row.threshold == pytest.approx(model.with_false_alarm_rate(0.01).threshold)
    assert row.score == pytest.approx(model.assess(clip, exclude=[(0.5, 1)]).score)
    assert [path.name for path in tmp_path.iterdir()] == ["scores.csv"]


def test_threads_give_the_same_table(folder, model, expected):
    table = scoring.score_table(model, find_sources(folder / "new"), (), silent, jobs=3)
    pd.testing.assert_frame_equal(table, expected)


def test_processes_give_the_same_scores_in_a_script_without_a_guard(folder, expected, tmp_path):
    script = tmp_path / "script.py"
    script.write_text(
        "import sys, asd_core, asd_core.verdict.scoring as scoring\n"
        "scoring._LEAST_CLIPS_FOR_PROCESSES = 0\n"
        "scoring.core_count = lambda: 2\n"
        "print(*asd_core.load_model('pump.asd').score('new').score)\n"
        "assert 'joblib.externals.loky' in sys.modules\n"
    )
    found = os.environ | {"PYTHONPATH": str(Path(asd_core.__file__).parents[1])}
    done = subprocess.run([sys.executable, script], cwd=folder, env=found, capture_output=True)
    assert list(map(float, done.stdout.split())) == pytest.approx(list(expected.score))
    assert done.stderr == b""


def test_stopping_early_ends_the_worker_processes():
    results = parallel_map(time.sleep, [0] + [30] * 100, jobs=2, processes=True)
    next(results)
    workers = [child for child in multiprocessing.active_children() if "Loky" in child.name]
    results.close()
    assert workers
    assert not any(worker.is_alive() for worker in workers)


def test_a_child_process_that_has_used_workers_can_end(tmp_path):
    script = tmp_path / "script.py"
    script.write_text(
        "import multiprocessing, time\n"
        "from asd_core.batch.parallel import parallel_map\n"
        "def work():\n"
        "    list(parallel_map(time.sleep, [0.5] * 4, jobs=2, processes=True))\n"
        "    print(len(multiprocessing.active_children()))\n"
        "if __name__ == '__main__':\n"
        "    multiprocessing.get_context('spawn').Process(target=work).start()\n"
    )
    found = os.environ | {"PYTHONPATH": str(Path(asd_core.__file__).parents[1])}
    done = subprocess.run([sys.executable, script], env=found, capture_output=True, timeout=120)
    assert done.stdout.strip() == b"0"


def test_a_worker_process_that_dies_is_reported():
    with pytest.raises(asd_core.AsdError, match="worker stopped"):
        list(parallel_map(os._exit, [1, 1], jobs=2, processes=True))


def test_an_interrupted_batch_resumes_and_is_never_stale(model, tmp_path, monkeypatch):
    sources = find_sources([save(tmp_path / f"{seed}.wav", seed=seed) for seed in range(6)])
    assessed, assess = [], scoring.assess
    monkeypatch.setattr(scoring, "assess", lambda *a: assessed.append(a[1]) or assess(*a))

    def run(model, progress=silent, exclude=()):
        assessed.clear()
        with open_journal(tmp_path / "journal") as journal:
            return scoring.score_table(model, sources, exclude, progress, jobs=1, journal=journal)

    def stop_after_four(share, message):
        if share > 0.6:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        run(model, stop_after_four)
    with (tmp_path / "journal").open("ab") as journal:
        journal.write(b'["torn')
    before = (tmp_path / "1.wav").stat()
    save(tmp_path / "1.wav", fault="cavitation", severity=1)
    os.utime(tmp_path / "1.wav", ns=(before.st_atime_ns, before.st_mtime_ns))
    resumed = run(model)
    assert assessed == [sources[1], *sources[4:]]
    pd.testing.assert_frame_equal(resumed, model.score(sources))
    run(model)
    assert assessed == []
    run(model.with_false_alarm_rate(0.01))
    assert assessed == sources
    run(model, exclude=[(0, 0.5)])
    assert assessed == sources


def test_a_worker_that_cannot_see_the_files_says_so(tmp_path):
    (source,) = find_sources(save(tmp_path / "a.wav"))
    parcel = Parcel.of([source])
    (tmp_path / "a.wav").unlink()
    with pytest.raises(asd_core.AsdError, match="same path"):
        parcel.open()
    assert Parcel.of([replace(source, origin=Path("gone.wav"))]).open()[0].origin.is_absolute()


def test_a_cluster_without_dask_names_the_remedy(folder, score, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    status, _, err = score(folder / "new", "--cluster", "tcp://127.0.0.1:1")
    assert status == 2
    assert "asd-workbench[cluster]" in err


def test_a_cluster_gives_the_same_scores_when_a_worker_is_killed(folder, model, expected, tmp_path):
    distributed = pytest.importorskip("distributed")
    file = tmp_path / "scheduler.json"
    quiet = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]

    def start(*arguments):
        command = [sys.executable, "-m", "dask", *arguments, "--scheduler-file", file, *quiet]
        return subprocess.Popen(
            command, cwd=Path(asd_core.__file__).parents[1], stderr=subprocess.DEVNULL
        )

    started = [start("scheduler", "--port", "0")]
    started += [start("worker", "--nthreads", "1", "--no-nanny") for _ in range(2)]
    try:
        with distributed.Client(scheduler_file=file, set_as_default=False, timeout=120) as client:
            client.wait_for_workers(2, timeout=120)
            address = client.scheduler.address
            code_digest.cache_clear()

            def kill_one_midway(share, message):
                if share > 0.25:
                    started[1].kill()
                    while len(client.nthreads()) > 1:
                        time.sleep(0.05)

            sources = find_sources(folder / "new")
            table = scoring.score_table(model, sources, (), kill_one_midway, cluster=address)
            assert len(client.nthreads()) == 1
        pd.testing.assert_frame_equal(table, expected)
    finally:
        for process in started:
            process.kill()
            process.wait()
