"""Seconds for each job: from Python, as a whole `asd` process, and in the app in Chromium.

    python -m benchmarks.jobs [--clips 10 1000] [--ways Python CLI app] [--all] [--keep FOLDER]

Ten-second WAV files of a synthetic fan, and default settings. Python's times leave out imports.
Of the large sets, only the 16 kHz mono one goes through the CLI and the app, and none is reported
on or measured for timbre from Python, unless with --all (20 GB).
"""

import argparse
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory

from asd_core import load_model, timbre, train
from asd_core.detectors.registry import detector_class, detector_names
from asd_core.evaluation.markdown import markdown_table
from asd_core.figures.report import report_html
from asd_core.settings import declared_settings
from asd_core.workspace.importing import import_recordings
from asd_core.workspace.workspace import Workspace
from benchmarks.job_cases import MOST_REPORTED, Case, Times
from benchmarks.job_clicks import in_app
from benchmarks.measuring import hardware, timed
from benchmarks.server import browser_page

_WAYS = ("Python", "CLI", "app")
_RECORDERS = ((16_000, 1), (48_000, 1), (16_000, 4), (48_000, 4))
_SMALL = 100
_JOBS = {
    "import": "Import",
    "train": "Train",
    "score": "Score (app: import too)",
    "explain": "Explain a fault",
    "report": f"HTML report, up to {MOST_REPORTED} clips (app: all flagged)",
    "filter": "Filter a clip (app: Listen)",
    "timbre": "Timbre of all (app: its page)",
    "export": "Save the model",
    "load": "Load the model",
    "evaluate": "Evaluate",
}


def in_python(case: Case, scratch: Path, *, whole: bool) -> Times:
    workspace, file, models = Workspace(scratch / "python"), scratch / "python.asd", []
    machine = workspace.machines.add("Synthetic fan")
    times = {"import": timed(import_recordings, workspace, case.healthy, machine.id)}
    workspace.catalogue.close()
    times["train"] = timed(lambda: models.append(train(case.healthy)))
    model, reported = models[0], case.reported
    times["export"] = timed(model.save, file)
    times["load"] = timed(load_model, file)
    times["score"] = timed(model.score, case.new)
    times["explain"] = timed(model.explain, reported[0])
    times["filter"] = timed(model.filter, reported[0])
    if whole:
        times["report"] = timed(report_html, map(model.explain, reported))
        times["timbre"] = timed(timbre, case.new)
    return times


def in_cli(case: Case, scratch: Path) -> Times:
    model, reported = scratch / "cli.asd", case.reported
    commands: dict[str, list[str | Path]] = {
        "train": ["train", case.healthy, "--out", model],
        "score": ["score", model, case.new, "--out", scratch / "scores.csv"],
        "explain": ["explain", model, reported[0]],
        "report": ["explain", model, *reported, "--healthy", case.healthy, "--out", "report.html"],
        "filter": ["filter", model, reported[0], "--out", "filtered.wav"],
        "timbre": ["timbre", case.new],
        "evaluate": ["evaluate", case.data_set],
    }
    asd = [sys.executable, "-m", "asd_core.cli"]
    return {
        job: timed(subprocess.run, [*asd, *words], cwd=scratch, capture_output=True, check=True)
        for job, words in commands.items()
    }


def by_detector(case: Case) -> Times:
    """Those that need no weights. A network scores as fast after one training step as after all."""
    times = {}
    for name in detector_names():
        kind = detector_class(name)
        if not kind.needs.weights:
            settings = {"most_steps": 1} if "most_steps" in declared_settings(kind.Settings) else {}
            faults = [case.faults] if kind.needs.takes("faults") else []
            model = train(case.healthy, name, "none", faults=faults, settings=settings)
            times[name] = timed(model.score, case.new, jobs=1)
    return times


def cases(root: Path, counts: Sequence[int], everything: bool) -> Iterator[tuple[Case, bool]]:
    """Each case, and whether it is given every job."""
    for clips, recorder in product(counts, _RECORDERS):
        whole = everything or clips <= _SMALL or recorder == _RECORDERS[0]
        if whole or recorder != _RECORDERS[-1]:
            yield Case(root, clips, *recorder), whole


def table(columns: dict[str, dict[str, Times]]) -> str:
    def row(job: str, way: str) -> list[str]:
        found = (column.get(way, {}).get(job) for column in columns.values())
        cells = ["" if s is None else f"{s:.{1 if s >= 10 else 2}f}" for s in found]
        return [_JOBS.get(job, f"Score with `{job}`"), way, *cells]

    rows = [row(job, way) for job in _JOBS for way in _WAYS]
    rows += [row(name, "one core") for name in detector_names()]
    return markdown_table(["Job", "From", *columns], [each for each in rows if any(each[2:])])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--clips", type=int, nargs="+", default=[10, 1000])
    parser.add_argument("--ways", nargs="+", choices=_WAYS, default=_WAYS)
    parser.add_argument("--all", action="store_true")
    parser.add_argument("--keep", type=Path, help="a folder to keep the recordings in")
    options = parser.parse_args()
    columns: dict[str, dict[str, Times]] = {}
    with ExitStack() as stack:
        root = options.keep or Path(stack.enter_context(TemporaryDirectory()))
        page = stack.enter_context(browser_page()) if "app" in options.ways else None
        for case, whole in cases(root.absolute(), options.clips, options.all):
            case.write()
            with TemporaryDirectory() as folder:
                scratch, small, found = Path(folder), case.clips <= _SMALL, {}
                if "Python" in options.ways:
                    if not columns:
                        in_python(case, scratch / "to load the libraries", whole=small)
                    found["Python"] = in_python(case, scratch, whole=small or options.all)
                    if small and case.channels == 1:
                        found["one core"] = by_detector(case)
                if whole and "CLI" in options.ways:
                    found["CLI"] = in_cli(case, scratch)
                if whole and page:
                    found["app"] = in_app(page, case, scratch)
            columns[case.title] = found
            print(f"Done: {case.title}", file=sys.stderr)
    print(f"Seconds, by clips, rate and channels. {hardware()}.\n\n{table(columns)}")


if __name__ == "__main__":
    main()
