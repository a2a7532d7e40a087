import numpy as np
import pytest
import soundfile

from asd_core.features.frame_selection import FrameSelection, seven_values, shimmer_correlations
from asd_core.features.timbre import DEFAULT_RECIPE, SHIMMER, timbre_frames

CASE = np.array(
    [
        [2, 10, 4, 8],  # twice the shimmer: r = 1
        [9, 5, 8, 6],  # ten less the shimmer: r = −1
        [3, 3, 3, 3],
        [1, 1, 3, 3],  # r = 0
        [0, 4, 0, 0],  # r = 8 / √120
        [1, 5, 2, 4],  # shimmer
        [7, 7, 7, 7],
    ],
    float,
)


def test_the_equations_on_a_small_case():
    selection = FrameSelection.learn([CASE], k=2, p=0.9)
    assert selection.correlations == pytest.approx([1, -1, 0, 0, 8 / 120**0.5, 1, 0])
    assert selection.selected(CASE).tolist() == [False, True, False, True]
    plain, selected = seven_values(CASE, selection)
    assert plain == pytest.approx([6, 7, 3, 2, 1, 3, 7])
    assert selected == pytest.approx([9, 5.5, 3, 2, 1, 4.5, 7])
    assert FrameSelection.learn([CASE], k=2, p=0.7).values(CASE)[4] == 2


def test_correlations_are_averaged_with_their_signs_before_the_threshold():
    mirrored = CASE.copy()
    mirrored[:2] *= -1
    selection = FrameSelection.learn([CASE, mirrored], k=2, p=0.9)
    assert not selection.applies.any()
    assert not selection.selected(CASE).any()
    assert selection.values(CASE) == pytest.approx(CASE.mean(axis=1))


def test_p_of_one_turns_it_off_and_short_windows_teach_nothing():
    assert not FrameSelection.learn([CASE], k=2, p=1).applies.any()
    assert not FrameSelection.learn([CASE[:, :2]], k=1).applies.any()
    selection = FrameSelection(shimmer_correlations(CASE), k=5)
    assert selection.values(CASE[:, :2]) == pytest.approx(CASE[:, :2].mean(axis=1))


def healthy_clips(folder, pattern):
    paths = sorted(folder.glob(pattern))[:10]
    return [soundfile.read(path, dtype="float32", always_2d=True)[0][:, 0] for path in paths]


@pytest.mark.parametrize(
    "pattern",
    ["mimii/valve/id_00/normal/*", "mimii/valve/id_02/normal/*", "dcase2023/valve/test/*_normal_*"],
)
def test_it_selects_the_clicks_of_real_valves(data, pattern):
    clips = healthy_clips(data, pattern)
    frames = [timbre_frames(clip, 16_000) for clip in clips]
    selection = FrameSelection.learn(frames)
    assert selection.applies[SHIMMER]
    picked, every = [], []
    for clip, each in zip(clips, frames, strict=True):
        # A click, found without the features: a sample five times the clip's RMS.
        clicks_s = np.flatnonzero(np.abs(clip) > 5 * clip.std()) / 16_000
        has_click = (np.abs(DEFAULT_RECIPE.times_s(77)[:, None] - clicks_s) <= 0.128).any(axis=1)
        picked += list(has_click[selection.selected(each)])
        every += list(has_click)
    assert len(picked) == 5 * len(clips)
    assert np.mean(picked) >= 0.9
    assert np.mean(every) < 0.5


@pytest.mark.parametrize("machine", ["fan/id_00", "fan/id_02", "pump/id_00", "pump/id_02"])
def test_it_stays_off_on_real_fans_and_pumps(data, machine):
    frames = [timbre_frames(c, 16_000) for c in healthy_clips(data, f"mimii/{machine}/normal/*")]
    for half in (frames[::2], frames[1::2]):
        assert not FrameSelection.learn(half).applies.any()
