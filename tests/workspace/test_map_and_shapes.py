"""What the Map and SVD pages show, on short synthetic clips."""

import os
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from asd_core.audio.sound import Audio
from asd_core.explain.decomposition import Decomposition
from asd_core.features.projection import principal_components
from asd_core.features.svd import SvdRecipe, apply_gains, fit_basis, log_amplitudes
from asd_core.figures.clip_map import COLOURINGS, map_figure
from asd_core.synthetic.machines import machine_sound
from asd_core.workspace import map_layout, shapes
from asd_core.workspace.focus import focus_on
from asd_core.workspace.importing import import_recordings
from asd_core.workspace.jobs import Jobs
from asd_core.workspace.map_layout import lay_out, request_layout, stored_layout
from asd_core.workspace.map_spaces import open_space
from asd_core.workspace.models import TrainOptions
from asd_core.workspace.training import train_model
from asd_core.workspace.workspace import Workspace


@pytest.fixture
def workspace(tmp_path, monkeypatch):
    monkeypatch.setattr(Jobs, "tend", lambda jobs: None)
    return Workspace(tmp_path / "workspace")


@pytest.fixture
def add(workspace, write):
    def add_clips(machine, seeds, label="", kind="fan", **fault):
        sounds = {s: machine_sound(kind, seed=s, duration_s=3, **fault) for s in seeds}
        paths = [write(f"{seed}.wav", each) for seed, each in sounds.items()]
        return import_recordings(workspace, paths, machine.id, label=label).clip_ids

    return add_clips


@pytest.fixture
def fan(workspace, add):
    """Clips 1 to 9 are healthy, and 10 to 12 rub."""
    machine = workspace.machines.add("Fan")
    add(machine, range(9), "healthy")
    add(machine, range(20, 23), fault="rub", severity=1)
    return machine


@given(st.integers(1, 40), st.integers(1, 90))
def test_principal_components_keep_the_distances(count, size):
    vectors = np.random.default_rng(count).normal(size=(count, size)).astype(np.float32)
    points = principal_components(vectors)
    before, after = (np.linalg.norm(each - each[0], axis=1) for each in (vectors, points))
    assert after == pytest.approx(before, abs=1e-3)
    largest = np.linalg.norm(vectors - vectors.mean(axis=0), 2)
    assert points.shape[1] >= 2
    assert np.linalg.norm(points[:, 0]) == pytest.approx(largest, abs=1e-3)


def test_a_models_map_puts_the_faults_apart_and_draws_every_clip_once(workspace, fan):
    record = train_model(workspace, fan.id)
    space = open_space(workspace, fan.baseline_id, record.id)
    lay_out(space)
    layout = stored_layout(space)
    assert layout.is_current
    assert layout.pca[0, 9:, 0].min() > layout.pca[0, :9, 0].max()
    workspace.clips.annotate([1], domain="<b>cold</b>")
    table = workspace.scores.table(fan.id).set_index("clip", drop=False).loc[layout.clip_ids]
    for colouring in COLOURINGS:
        figure = map_figure(table, layout.pca, space.panels, colour_by=colouring, ringed=[10])
        groups, ring = [trace for trace in figure.data if trace.customdata], figure.data[-1]
        legend = [trace for trace in figure.data if trace.showlegend is not False]
        assert [trace.name for trace in legend] == [trace.name for trace in groups]
        assert all(isinstance(trace.marker.color, str) for trace in legend)
        drawn = {i: x for trace in groups for i, x in zip(trace.customdata, trace.x, strict=True)}
        assert sum(len(trace.x) for trace in groups) == 12
        assert drawn == dict(zip(range(1, 13), layout.pca[0, :, 0], strict=True))
        assert list(ring.x) == [drawn[10]]
    assert [trace.name for trace in groups] == ["&lt;b&gt;cold&lt;/b&gt;", "Not given"]
    table["score"] = table["threshold"] + np.array([*[-1] * 11, 500])
    colours = map_figure(table, layout.pca, space.panels, colour_by="score").layout.coloraxis
    assert (colours.cmin, colours.cmax) == pytest.approx(record.threshold + np.array([-1, 1]))


def test_without_the_map_extra_pca_stays_and_no_job_is_queued(workspace, fan, monkeypatch):
    monkeypatch.setattr(map_layout, "LEAST_FOR_UMAP", 5)
    monkeypatch.setitem(sys.modules, "umap", None)
    space = open_space(workspace, fan.baseline_id, None)
    lay_out(space)
    assert not request_layout(space, fan, {}).suits_umap
    assert not [job for job in workspace.jobs.all() if "UMAP" in job.title]


def test_tfs_changes_the_timbre_map_of_a_valve_and_not_of_a_fan(workspace, fan, add):
    valve = workspace.machines.add("Valve")
    add(valve, range(30, 36), "healthy", kind="valve")
    for machine, alike in ((fan, True), (valve, False)):
        space = open_space(workspace, machine.baseline_id, None)
        lay_out(space)
        assert np.allclose(*stored_layout(space).pca, atol=1e-3) == alike


def test_what_a_page_has_no_time_for_goes_to_a_job_that_stays_cancelled(
    workspace, fan, add, monkeypatch
):
    def visit():
        return request_layout(open_space(workspace, fan.baseline_id, None), fan, asked)

    asked = {}
    monkeypatch.setattr(map_layout, "_PAGE_PATIENCE_S", -1)
    assert (visit().clip_ids.tolist(), visit().is_current) == ([1], False)
    job_id, task, arguments = workspace.jobs.take("quick")
    assert task == "map_layout:pca_task"
    map_layout.pca_task(workspace, lambda *_: None, **arguments)
    workspace.jobs.finish(job_id, "done", "")
    assert (len(visit().clip_ids), visit().is_current, visit().umap) == (12, True, None)
    (umap,) = workspace.jobs.all()
    assert (umap.task, umap.lane) == ("map_layout:umap_task", "slow")
    workspace.jobs.cancel(umap.id)
    workspace.jobs.dismiss(umap.id)
    visit()
    assert workspace.jobs.all() == []
    add(fan, [40])
    assert (len(visit().clip_ids), visit().is_current) == (12, False)


def test_umap_keeps_neighbours_together_and_is_kept_until_the_clips_change(workspace, fan, add):
    space = open_space(workspace, fan.baseline_id, train_model(workspace, fan.id).id)
    request_layout(space, fan, {})
    work = "from asd_core.workspace import worker; worker.run_waiting(worker.Workspace(), 'slow')"
    # Compiling UMAP takes far longer than running it uncompiled on a dozen points.
    uncompiled = os.environ | {"NUMBA_DISABLE_JIT": "1"}
    subprocess.run([sys.executable, "-c", work], env=uncompiled, check=True)
    assert workspace.jobs.all() == []
    (points,) = stored_layout(space).umap
    nearest = np.linalg.norm(points[9:, None] - points, axis=2).argsort(axis=1)[:, 1]
    assert nearest.min() >= 9
    add(fan, [40])
    space = open_space(workspace, fan.baseline_id, space.model_id)
    lay_out(space)
    assert stored_layout(space).umap is None


def test_shapes_come_from_machine_only_clips_then_healthy_ones_then_any(workspace, add):
    machine = workspace.machines.add("Fan")
    add(machine, [9], "noise")
    clip = workspace.clips.get(add(machine, [0])[0])
    assert shapes.origin_for(workspace, clip) == shapes.Origin("", (clip,))
    for seed, label in ((1, "healthy"), (2, "clean")):
        added = workspace.clips.several(add(machine, [seed], label))
        assert shapes.origin_for(workspace, clip) == shapes.Origin(label, tuple(added))


def test_the_untrained_view_and_a_model_agree_on_the_shapes(workspace, fan):
    healthy, faulty = (focus_on(workspace, clip, None) for clip in workspace.clips.several([1, 10]))
    untrained = shapes.decompose_untrained(
        workspace, faulty, shapes.origin_for(workspace, faulty.clip)
    )
    record = train_model(workspace, fan.id, TrainOptions("svd-ae", settings={"most_steps": 10}))
    model = workspace.models.load(record)
    trained = shapes.decompose(workspace, faulty, model)
    assert trained.departures[:3] == pytest.approx(untrained.departures[:3], abs=0.1)
    usual = shapes.model_errors(model, shapes.decompose(workspace, healthy, model))
    assert usual.by_frame.mean() == pytest.approx(1, abs=0.3)
    assert shapes.model_errors(model, trained).by_frame.mean() > 1.5


def test_a_shape_can_be_heard_alone():
    rate, recipe, time = 16_000, SvdRecipe(), np.arange(64_000) / 16_000
    hiss = np.random.default_rng(0).normal(0, 1e-3, len(time))
    low = np.sin(2 * np.pi * 500 * time) * (time % 1 < 0.3)
    high = np.sin(2 * np.pi * 3000 * time) * (time % 0.7 > 0.55)
    samples = (hiss + 0.1 * low + 0.1 * high).astype(np.float32)
    basis = fit_basis([log_amplitudes(samples, rate, recipe)], 8)
    parts = Decomposition(Audio(samples, rate), 0, recipe, basis)

    def share(sound, tone):
        return float(sound @ tone / (0.1 * tone @ tone))

    everything = range(1, 9)
    for sound in (parts.rebuilt_sound(everything), parts.added_sound(everything)):
        assert 0.6 < share(sound.samples, low) < 1.2
    assert not parts.added_sound([]).samples.any()
    assert share(parts.rebuilt_sound([]).samples, low) < 0.5
    gains = np.ones_like(parts.spectrogram) * (parts.edges_hz[1:, None] > 1000)
    kept = apply_gains(samples, rate, recipe, gains)
    assert (share(kept, low), share(kept, high)) == pytest.approx((0, 1), abs=0.01)
