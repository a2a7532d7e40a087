"""The docs' Python, and the example notebook, run as they stand."""

import re
import subprocess
import sys
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient
from playwright.sync_api import expect, sync_playwright

ROOT = Path(__file__).parents[2]


@pytest.mark.parametrize(
    ("page", "outcome"),
    [
        ("python.md", "list(table.verdict) == ['anomalous', 'normal']"),
        ("arrays.md", "table.score.nunique() == 1 == search.best_score_ and len(vectors) == 2"),
        ("research.md", "len(results.differences) and model.recipe.detector == 'mel-gaussian'"),
    ],
)
def test_a_pages_snippets(page, outcome, waveforms, write, tmp_path, monkeypatch, own_detector):
    for folder, rows in (("healthy", range(8)), ("faulty", (10, 11)), ("new", (9, 12))):
        for number, row in enumerate(rows):
            write(f"{folder}/{number}.wav", waveforms[row])
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("asd_core.evaluation.runs.core_count", lambda: 1)
    names = {}
    for snippet in re.findall(r"```python\n(.*?)```", (ROOT / "docs" / page).read_text(), re.S):
        exec(snippet, names)
    assert eval(outcome, names)


def test_the_notebook_runs_and_its_player_plays(tmp_path, monkeypatch, chromium_path):
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path))
    notebook = nbformat.read(ROOT / "examples" / "tour.ipynb", as_version=4)
    NotebookClient(notebook, resources={"metadata": {"path": ROOT}}).execute()
    shown = [out.get("data", {}) for cell in notebook.cells for out in cell.get("outputs", ())]
    assert any("timbre-gmm minus bands" in each.get("text/markdown", "") for each in shown)
    (tmp_path / "shown.html").write_text(
        '<meta charset="utf-8">' + "".join(each.get("text/html", "") for each in shown)
    )
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium_path).new_page()
        page.goto((tmp_path / "shown.html").as_uri())
        expect(page.get_by_text("bands, trained on 10 healthy recordings")).to_be_visible()
        expect(page.get_by_text("synthetic 15: anomalous")).to_be_visible()
        player = page.frame_locator("iframe")
        player.get_by_role("button", name="Play").first.click()
        expect(player.get_by_role("button", name="Pause").first).to_be_visible()


def test_arrays_and_evaluation_need_no_extra():
    program = (
        "import sys; sys.modules['sklearn'] = None; import asd_core;"
        "assert 'numpy' not in sys.modules; from asd_core import *; asd_core.SoundDetector"
    )
    done = subprocess.run([sys.executable, "-c", program], cwd=ROOT, capture_output=True, text=True)
    assert 'pip install "asd-workbench[timbre]"' in done.stderr
