"""A workspace and models saved in format version 1 must open in every later version.

`python -m tests.workspace.test_version_1` made the copy. Once released, it is never made again.
"""

import os
import shutil
import tempfile
from datetime import datetime
from pathlib import Path

import pandas as pd
import pytest

import asd_core
from asd_core.audio.sound import Audio
from asd_core.audio.sources import Source
from asd_core.detectors.registry import detector_class, detector_names
from asd_core.detectors.weights import FOLDER_VARIABLE
from asd_core.settings import declared_settings
from asd_core.synthetic.machines import machine_sound
from asd_core.synthetic.room import at_microphones
from asd_core.workspace import review
from asd_core.workspace.importing import import_recordings
from asd_core.workspace.models import TrainOptions
from asd_core.workspace.training import queue_training, train_model
from asd_core.workspace.workspace import Workspace
from benchmarks.tabpfn_checkpoint import write_checkpoint

KEPT = Path(__file__).with_name("version_1.zip")


def create(folder):
    def clip(day, **options):
        sound = Audio(machine_sound("fan", seed=day, rate=8000, duration_s=1, **options), 8000)
        return Source(f"2025-01-{day:02}.flac", sound.encoded("FLAC", "PCM_16"))

    workspace = Workspace(folder)
    fan = workspace.machines.add("Synthetic fan", synthetic=True)
    workspace.machines.configure(fan.id, description="Kept for later versions")
    import_recordings(workspace, [clip(day) for day in range(1, 7)], fan.id, label="healthy")
    import_recordings(workspace, [clip(7), clip(8, fault="bearing", severity=1)], fan.id)
    import_recordings(workspace, Source("REC0042.flac", clip(9).origin))
    workspace.clips.exclude(7, [(0.0, 0.2)])
    workspace.clips.annotate([8], note="Bearing")
    review.decide(workspace, workspace.clips.get(8), "faulty")
    train_model(workspace, fan.id)
    workspace.jobs.cancel(queue_training(workspace, fan, TrainOptions(seed=1)))
    workspace.machines.start_baseline(fan.id, datetime(2025, 2, 1), "New bearings")
    workspace.catalogue.close()


def create_models(folder):
    """One of every detector and filter, and the scores that they give a clip.

    TabPFN's weights here are untrained: they pin the format, and predict nothing.
    """

    def clips(kind, seeds, **options):
        sounds = (machine_sound(kind, seed=s, rate=4000, duration_s=0.6, **options) for s in seeds)
        heard = (at_microphones(each, 4000, microphones=2, place=0) for each in sounds)
        return [Source("synthetic.wav", Audio(each, 4000).encoded()) for each in heard]

    write_checkpoint(folder / "weights", emsize=24, nlayers=1, nhead=2)
    probe = folder / "synthetic.wav"
    probe.write_bytes(clips("fan", [9], fault="bearing")[0].origin)
    rows = []
    for detector, filter in [
        *((name, "none") for name in detector_names() if name != "encoder"),
        *(("bands", name) for name in ("spatial", "spectral", "correlation")),
    ]:
        is_neural = "most_steps" in declared_settings(detector_class(detector).Settings)
        model = asd_core.train(
            clips("fan", range(3)),
            detector,
            filter,
            clean=clips("fan", range(3, 7)),
            faults=clips("fan", (7, 8), fault="bearing"),
            others={kind: clips(kind, range(3)) for kind in ("pump", "valve")},
            settings={"most_steps": 2} if is_neural else {},
            filter_settings={"steps": 8} if filter == "correlation" else {},
        )
        model.save(folder / f"{detector}+{filter}.asd", with_audio=True)
        rows.append((f"{detector}+{filter}.asd", model.assess(probe).score, model.threshold))
    pd.DataFrame(rows, columns=["model", "score", "threshold"]).to_csv(folder / "scores.csv")


@pytest.mark.parametrize("made", ["kept", "now"])
def test_a_model_of_every_detector_keeps_its_score(tmp_path, made, monkeypatch):
    folder = tmp_path / "every detector"
    monkeypatch.setenv(FOLDER_VARIABLE, str(folder / "weights"))
    if made == "kept":
        shutil.unpack_archive(KEPT, tmp_path)
    else:
        create_models(folder)
    expected = pd.read_csv(folder / "scores.csv")
    assert len(expected) >= 14
    for row in expected.itertuples():
        model = asd_core.load_model(folder / row.model)
        found = model.assess(folder / "synthetic.wav")
        assert (found.score, found.threshold) == pytest.approx(
            (row.score, row.threshold), rel=0.01, abs=0.01
        ), row.model
        assert model.healthy_audio(0).rate == 4000


@pytest.mark.parametrize("made", ["kept", "now"])
def test_everything_is_there_and_the_model_keeps_its_scores(tmp_path, made, work):
    if made == "kept":
        shutil.unpack_archive(KEPT, tmp_path)
    else:
        create(tmp_path)
    workspace = Workspace(tmp_path)
    (fan,) = workspace.machines.all()
    assert (fan.synthetic, fan.settings["description"]) == (True, "Kept for later versions")
    assert [(b.note, b.model_id) for b in workspace.machines.baselines(1)] == [
        ("", 1),
        ("New bearings", None),
    ]
    assert [job.state for job in workspace.jobs.all()] == ["cancelled"]
    assert [clip.name for clip in workspace.clips.of(None)] == ["REC0042.flac"]
    before = workspace.scores.table(1)
    assert set(before.due) == {made == "kept"}
    assert "" not in set(before.verdict)
    assert workspace.scores.get(8, 1).verdict == "anomalous"
    workspace.catalogue.rows("UPDATE scores SET verdict = 'check', score = 0 WHERE stale")
    assert [job.state for job in work(workspace)] == ["cancelled"]
    assert not workspace.scores.table(1).due.any()
    worst = workspace.scores.table(1).iloc[0]
    assert (worst.verdict, worst.reviewed) == ("anomalous", True)
    assert (worst.label, worst.note, worst.time) == ("faulty", "Bearing", datetime(2025, 1, 8))
    record = workspace.models.get(1)
    assert not workspace.models.is_out_of_date(record)
    for clip in workspace.clips.several([7, 8]):
        found = workspace.models.load(record).assess(
            workspace.clips.source(clip), exclude=clip.excluded
        )
        stored = workspace.scores.get(clip.id, 1)
        assert (found.verdict, found.score) == (
            stored.verdict,
            pytest.approx(stored.score, abs=0.01),
        )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        create(folder)
        models = Path(folder, "every detector")
        os.environ[FOLDER_VARIABLE] = str(models / "weights")
        create_models(models)
        shutil.make_archive(str(KEPT.with_suffix("")), "zip", folder)
