import numpy as np
import pytest
import soundfile

import asd_core
from asd_core.audio.sound import resample
from asd_core.audio.sources import one_source
from asd_core.cli.main import main
from asd_core.explain.listening import Filtering
from asd_core.filters.measures import rms


@pytest.fixture(scope="module")
def files(data):
    return sorted((data / "mimii/pump/id_00/normal").iterdir())


@pytest.fixture(scope="module")
def spatial(files):
    return asd_core.train(files[:4], filter="spatial")


@pytest.fixture(scope="module")
def plain(files):
    return asd_core.train(files[:4], filter="none")


def read(path):
    return soundfile.read(path, dtype="float32")[0].T


def asd_filter(*arguments):
    with pytest.raises(SystemExit) as ended:
        main(["filter", *map(str, arguments)])
    return ended.value.code


def test_a_long_recording_at_another_rate_is_filtered_as_in_one_pass(spatial, files, write):
    long = np.concatenate([read(file) for file in files[4:9]], axis=1)
    long = resample(resample(long, 16_000, 14_000), 14_000, 16_000)
    expected = spatial.branches[-1].filter.apply(long - long.mean(axis=1, keepdims=True))
    audio = spatial.filter(write("long.wav", resample(long, 16_000, 22_050) + 0.01, 22_050))
    assert (audio.rate, audio.samples.shape, audio.samples.dtype) == (16_000, (800_000,), "f4")
    errors = (audio.samples - expected).reshape(-1, 160)[2:-2]
    assert np.sqrt(np.mean(errors**2, axis=1)).max() < 0.02 * rms(expected)


def test_a_model_without_a_filter_lends_one_and_says_so(plain, files):
    filtering = Filtering(plain, one_source(files[1]))
    assert "listening only" in filtering.remark
    changes = [Filtering(plain, one_source(f)).compare(0, 10).change_db for f in files[:4]]
    assert min(changes) < -1
    assert max(changes) <= 0


def test_a_clip_without_the_models_microphones_can_still_be_heard(spatial, files, write):
    assert not Filtering(spatial, one_source(files[5])).remark
    dead_first = read(files[5])[:2] * np.float32([[0], [1]])
    filtering = Filtering(spatial, one_source(write("two.wav", dead_first)))
    assert "lacks the model's microphones" in filtering.remark
    assert rms(filtering.compare(0, 10).raw.samples - dead_first[1]) < 0.02 * rms(dead_first[1])


def test_a_comparison_holds_the_stretch_asked_for_and_another_clips_healthy_sound(spatial, files):
    heard = Filtering(spatial, one_source(files[0])).compare(2, 3)
    np.testing.assert_allclose(heard.raw.samples, read(files[0])[0, 32_000:80_000], atol=2e-4)
    whole = Filtering(spatial, one_source(files[0])).compare(0, 20)
    assert whole.healthy_name != files[0].name
    nearest = read(files[0].with_name(whole.healthy_name))[0]
    np.testing.assert_allclose(whole.healthy.samples, nearest, atol=2e-4)


def test_the_command_writes_parts_that_add_up_to_the_recording(plain, files, tmp_path, capsys):
    model, kept, removed = (tmp_path / name for name in ("m.asd", "kept.wav", "removed.wav"))
    plain.save(model)
    assert asd_filter(model, files[5], "--out", kept) == 0
    assert "listening only" in capsys.readouterr().err
    assert asd_filter(model, files[5], "--out", removed, "--removed") == 0
    assert np.array_equal(read(kept), plain.filter(files[5]).samples)
    np.testing.assert_allclose(read(kept) + read(removed), read(files[5])[0], atol=2e-4)


def test_the_command_loses_nothing_to_bad_input(plain, files, tmp_path, write, capsys):
    model, clip = tmp_path / "m.asd", write("clip.wav", read(files[5]))
    plain.save(model)
    earlier = tmp_path / "earlier.wav"
    assert asd_filter(model, clip, "--out", earlier) == 0
    before = clip.read_bytes(), earlier.read_bytes()
    damaged = np.tile(read(files[5])[0], 3)
    damaged[-5] = np.nan
    for arguments, status, cause in (
        ((clip, "--out", clip), 2, "overwrite"),
        ((clip, "--out", tmp_path / "out.mp3"), 2, "WAV"),
        ((clip, "--out", tmp_path / "absent" / "out.wav"), 2, "could not be written"),
        ((write("silent.wav", np.zeros(16_000)), "--out", earlier), 1, "silence"),
        ((write("nan.wav", damaged), "--out", earlier), 1, "NaN"),
    ):
        assert asd_filter(model, *arguments) == status
        assert cause in capsys.readouterr().err
    assert (clip.read_bytes(), earlier.read_bytes()) == before
