import io
import sys
import time
from types import ModuleType

import numpy as np
import pytest
import soundfile

import asd_core
from asd_core import AsdError, Recording
from asd_core.audio.sources import find_sources, one_source
from asd_core.detectors import registry
from asd_core.detectors.bands.detector import Bands
from asd_core.detectors.base import Detector

RATE = 16_000


@pytest.fixture(scope="module")
def clips(waveforms):
    return [Recording(row, RATE) for row in waveforms]


@pytest.fixture(scope="module")
def model(clips):
    return asd_core.train(clips[:8])


def test_arrays_and_open_files_score_as_real_files_do(data):
    files = sorted((data / "mimii").rglob("normal/*.flac"))[:4]
    arrays = [Recording(soundfile.read(file)[0].T, RATE) for file in files]
    from_files, from_arrays = (asd_core.train(each[:3], filter="none") for each in (files, arrays))
    assert from_arrays.threshold == from_files.threshold
    whole_numbers = Recording(soundfile.read(files[3], dtype="int16")[0].T, float(RATE), "mine")
    with files[3].open("rb") as file:
        file.read(10)
        given = [files[3], arrays[3], whole_numbers, file, io.BytesIO(files[3].read_bytes())]
        table = from_arrays.score(given)
        assert from_arrays.explain(file).score == table.score[0]
    assert set(table.score) == {from_files.assess(files[3]).score}
    assert list(table.file[1:]) == ["recording 2", "mine", str(files[3]), "recording 5"]


def test_an_array_keeps_its_identity_over_time(clips):
    """`keep` and resumed runs go by content."""
    before = one_source(clips[0]).content_hash()
    time.sleep(1.01)
    assert one_source(clips[0]).content_hash() == before


def test_paths_may_still_come_in_an_array():
    assert [each.name for each in find_sources(np.array(["a.wav", "b.wav"]))] == ["a.wav", "b.wav"]


@pytest.mark.parametrize(
    "given",
    [
        np.zeros(99),
        np.zeros((3, 99)),
        [np.zeros(99)],
        (np.zeros(99), RATE),
        [0.0, 0.1],
        b"RIFF",
        None,
    ],
)
def test_bare_samples_are_told_of_recording(model, given):
    for call in (asd_core.train, model.score, model.explain, model.embed, asd_core.timbre):
        with pytest.raises(AsdError, match=r"asd_core\.Recording\(samples, rate\)"):
            call(given)


@pytest.mark.parametrize(
    ("samples", "rate", "cause"),
    [
        (np.zeros((RATE, 2)), RATE, "Transpose"),
        (np.zeros((2, 2, 99)), RATE, "one Recording for each clip"),
        (RATE, np.zeros(99), "the samples and then their rate"),
        (np.zeros(99), 0, "their rate"),
        (np.zeros(99), np.nan, "their rate"),
        ([1, 2, 3], RATE, "no known full scale"),
        (np.zeros(99, complex), RATE, "no known full scale"),
        ([[0.0], [0.0, 1.0]], RATE, "could not be made an array"),
    ],
)
def test_a_bad_recording_names_its_cause(samples, rate, cause):
    with pytest.raises(AsdError, match=cause):
        Recording(samples, rate)


def test_a_file_that_is_closed_or_open_as_text_is_told_so(model, write, waveforms):
    path = write("a.wav", waveforms[0])
    with path.open() as text, path.open("rb") as closed:
        closed.close()
        for file in (text, closed):
            with pytest.raises(AsdError, match='Open it with "rb"'):
                model.score(file)


def test_embeddings_keep_their_rows_and_set_faults_apart(model, clips):
    silence = Recording(np.zeros(RATE), RATE)
    vectors = model.embed([*clips[7:], silence])
    assert list(np.isnan(vectors).all(axis=1)) == [False] * 6 + [True]
    distances = np.linalg.norm(vectors[1:6] - vectors[0], axis=1)
    assert distances[:2].max() < distances[2:].min()
    assert np.array_equal(model.embed(clips[8])[0], vectors[1])
    with pytest.raises(AsdError, match="digital silence"):
        model.embed(silence)


def test_a_class_trains_and_its_model_opens_only_with_it(
    clips, own_detector, tmp_path, monkeypatch
):
    monkeypatch.setattr(registry, "_given", {})
    model = asd_core.train(clips[:8], detector=own_detector, settings={"bands": 8})
    assert model.embed(clips[0]).shape == (1, 8)
    model.save(tmp_path / "mine.asd")
    monkeypatch.setattr(registry, "_given", {})
    with pytest.raises(AsdError, match="give its class"):
        asd_core.load_model(tmp_path / "mine.asd")
    again = asd_core.load_model(tmp_path / "mine.asd", detector=own_detector)
    assert again.assess(clips[-1]).score == model.assess(clips[-1]).score


def test_a_class_typed_into_a_notebook_reaches_workers(clips, own_detector, monkeypatch, tmp_path):
    class Typed(own_detector):
        name = "typed"

    monkeypatch.setitem(sys.modules, "notebook_cells", ModuleType("notebook_cells"))
    Typed.__module__ = "notebook_cells"
    monkeypatch.setattr("asd_core.verdict.scoring._LEAST_CLIPS_FOR_PROCESSES", 2)
    monkeypatch.setattr(registry, "_given", {})
    model = asd_core.train(clips[:8], detector=Typed)
    here = list(model.score(clips[8:], jobs=1).score)
    assert list(model.score(clips[8:], jobs=2).score) == here
    rounds = [asd_core.Round("pump", clips[:8], clips[8:10], clips[10:])]
    results = asd_core.evaluate(rounds, Typed, seeds=2, jobs=2, out=tmp_path)
    assert list(results.scores.query("seed == 0").score) == here


def test_a_class_that_cannot_serve_names_its_cause(clips):
    for kind, cause in (
        (type("Mine", (Bands,), {}), "Give Mine a name of its own"),
        (type("Mine", (Detector,), {"name": "mine"}), "still has to define describe, embed"),
        (dict, "subclass of Detector"),
    ):
        with pytest.raises(AsdError, match=cause):
            asd_core.train(clips[:3], detector=kind)


def test_notebook_views_keep_names_as_text(model, waveforms):
    hostile = "<img src=x>.wav"
    shown = model.explain(Recording(waveforms[-1], RATE, hostile))._repr_html_()
    assert "data-asd-player" in shown
    unusable = model.explain(Recording(np.zeros(RATE), RATE, hostile))._repr_html_()
    assert "digital silence" in unusable
    assert "<img" not in shown + unusable
