import pickle

import pytest
import safetensors.numpy
from hypothesis import given
from hypothesis import strategies as st

import asd_core
from asd_core import limits
from asd_core.api import model_from_bytes
from asd_core.errors import ModelFileError
from asd_core.model import file
from asd_core.synthetic.machines import machine_sound
from benchmarks.sets import in_memory


@pytest.fixture(scope="module")
def clips():
    sounds = (machine_sound("pump", seed=seed, duration_s=1) for seed in range(4))
    return [in_memory(f"/home/secret/{n}.wav", each, 16_000) for n, each in enumerate(sounds)]


@pytest.fixture(scope="module")
def saved(clips):
    return file.model_bytes(asd_core.train(clips))


def test_the_same_seed_gives_the_same_file_and_so_does_saving_again(clips, saved):
    assert file.model_bytes(asd_core.train(clips)) == saved
    assert file.model_bytes(model_from_bytes(saved, "m")) == saved


def test_it_holds_no_paths_and_no_sound_unless_asked(clips, saved):
    assert b"secret" not in saved
    loaded = model_from_bytes(saved, "m")
    assert loaded.healthy_audio(0) is None
    with pytest.raises(ModelFileError, match="not at hand"):
        file.model_bytes(loaded, with_audio=True)
    loaded.find_healthy(clips)
    carrying = model_from_bytes(file.model_bytes(loaded, with_audio=True), "m")
    assert (carrying.healthy_audio(2).samples == loaded.healthy_audio(2).samples).all()


@given(st.floats(0, 1, exclude_max=True), st.integers(1, 255), st.booleans())
def test_any_damage_is_noticed(saved, share, flip, cut):
    place = int(share * len(saved))
    damaged = saved[:place] + (b"" if cut else bytes([saved[place] ^ flip]) + saved[place + 1 :])
    with pytest.raises(ModelFileError, match="damaged"):
        model_from_bytes(damaged, "m")


class Runs:
    def __reduce__(self):
        return pytest.fail, ("code in a model file was run",)


@pytest.mark.parametrize(
    "content", [b"", pickle.dumps(Runs()), safetensors.numpy.save({})], ids="abc"
)
def test_another_kind_of_file_is_refused_and_never_run(content):
    with pytest.raises(ModelFileError, match="not a model file"):
        model_from_bytes(content, "m")


def test_a_newer_format_asks_for_an_upgrade(saved, monkeypatch):
    monkeypatch.setattr(file, "FORMAT_VERSION", 0)
    with pytest.raises(ModelFileError, match=r"newer .* Upgrade"):
        model_from_bytes(saved, "m")


def test_a_file_past_the_limit_is_refused_unread(tmp_path):
    with (tmp_path / "huge.asd").open("wb") as sparse:
        sparse.truncate(limits.MOST_MODEL_BYTES + 1)
    with pytest.raises(ModelFileError, match="over 1 GiB"):
        asd_core.load_model(tmp_path / "huge.asd")


def test_a_save_that_fails_leaves_the_old_file(saved, tmp_path, monkeypatch):
    def full(descriptor):
        raise OSError(28, "No space left on device")

    path = tmp_path / "pump.asd"
    path.write_bytes(b"old")
    monkeypatch.setattr("os.fsync", full)
    with pytest.raises(asd_core.AsdError, match="No space"):
        model_from_bytes(saved, "m").save(path)
    assert [(each, each.read_bytes()) for each in tmp_path.iterdir()] == [(path, b"old")]
