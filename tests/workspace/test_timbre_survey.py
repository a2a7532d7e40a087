import numpy as np
import pytest
import soundfile

from asd_core import AsdError
from asd_core.audio.sound import resample
from asd_core.audio.windows import Intake
from asd_core.detectors.timbre.base import TimbreSettings
from asd_core.detectors.timbre.pool import Pool
from asd_core.evaluation.pseudo_anomaly_grid import auc_grid
from asd_core.synthetic.machines import machine_sound
from asd_core.workspace import timbre
from asd_core.workspace.importing import import_recordings
from asd_core.workspace.workspace import Workspace


def test_a_long_clip_is_measured_in_windows_and_anew_after_an_exclusion(tmp_path, write):
    workspace = Workspace(tmp_path / "workspace")
    machine = workspace.machines.add("Valve")
    import_recordings(
        workspace, [write("a.wav", machine_sound("valve", duration_s=3.5))], machine.id
    )
    (clip,), intake = workspace.clips.of(machine.id), Intake(16_000, 1.0)
    windows = timbre.measure(workspace, [clip], intake)
    assert len(windows) == 3
    assert len(timbre.measure(workspace, [clip], intake, most=2)) == 2
    assert np.array_equal(windows[1].frames, timbre.hear(workspace, clip, intake, 1.0)[1])
    workspace.clips.exclude(clip.id, [(0.1, 0.4)])
    again = timbre.measure(workspace, workspace.clips.of(machine.id), intake)
    assert not np.array_equal(again[0].frames, windows[0].frames)


def test_a_clip_at_a_lower_rate_is_compared_in_the_band_that_it_has(tmp_path, write, data):
    workspace = Workspace(tmp_path / "workspace")
    machine = workspace.machines.add("Pump")
    paths = sorted(data.glob("mimii/pump/id_00/normal/*"))[:6]
    narrow = write("phone.wav", resample(soundfile.read(paths[0])[0][:, 0], 16_000, 8000), 8000)
    import_recordings(workspace, [*paths, narrow], machine.id)
    *healthy, clip = workspace.clips.of(machine.id)
    intake = timbre.common_intake(clip, healthy)
    original = timbre.measure(workspace, healthy, intake)[0].frames
    heard = timbre.hear(workspace, clip, intake, 0)[1]
    assert heard.mean(axis=1) == pytest.approx(original.mean(axis=1), abs=0.1)


def test_the_grid_scores_only_held_out_healthy_windows():
    rng = np.random.default_rng(0)

    def windows(centre, count):
        return list(rng.normal(centre, 1, (count, 7, 4)))

    pool = Pool({name: rng.normal(c, 1, (8, 7)) for name, c in [("a", 53), ("b", 46)]}, False)
    groups = [str(number) for number in range(16)]
    healthy = windows(50, 16)
    far = auc_grid(healthy, groups, windows(56, 5), pool, TimbreSettings())
    assert list(far.index) == [1, 2]
    assert (far[1.0] == 100).all()
    # Windows that were trained on would score low, and lift this well above chance.
    alike = auc_grid(healthy, groups, windows(50, 60), pool, TimbreSettings())
    assert alike[1.0].between(35, 62).all()
    with pytest.raises(AsdError, match="separate healthy"):
        auc_grid(healthy, ["one sitting"] * 16, windows(56, 5), pool, TimbreSettings())
