import io
import os
import sys
import zipfile

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from asd_core import AsdError, limits
from asd_core.audio.decode import read_audio
from asd_core.audio.sound import Audio
from asd_core.audio.sources import Source, find_sources
from asd_core.errors import PassedOverWarning
from benchmarks.changes import encode
from benchmarks.damage import zipped


def contents(sources):
    found = {}
    for source in sources:
        with source.open() as stream:
            found[source.name] = stream.read()
    return found


CLUTTERED = {
    "pump/b.wav": b"b",
    "pump/A.WAV": b"a",
    "pump/deep/été.flac": b"c",
    "pump/._b.wav": b"fork",
    "pump/.DS_Store": b"",
    "__MACOSX/pump/b.wav": b"fork",
    "pump/more.zip": zipped({"d.m4a": b"d"}),
}
REAL = {"A.WAV": b"a", "b.wav": b"b", "deep/été.flac": b"c", "more.zip/d.m4a": b"d"}


def test_a_zip_gives_its_real_clips_in_name_order():
    found = contents(find_sources(Source("x.zip", zipped(CLUTTERED))))
    assert list(found.items()) == [(f"x.zip/pump/{name}", data) for name, data in REAL.items()]


def test_a_folder_gives_the_same(tmp_path):
    zipfile.ZipFile(io.BytesIO(zipped(CLUTTERED))).extractall(tmp_path)
    assert list(contents(find_sources(tmp_path)).values()) == list(REAL.values())


def test_files_keep_the_order_given_and_a_missing_one_says_so(tmp_path):
    sources = find_sources([tmp_path / "z.dat", str(tmp_path / "a.wav")])
    assert [source.name[-5:] for source in sources] == ["z.dat", "a.wav"]
    with pytest.raises(AsdError, match="no such file"):
        sources[0].content_hash()


def test_a_member_without_a_name_is_passed_over():
    archive = zipped({"q.wav": b"lost", "b.wav": b"b"}).replace(b"q.wav", b"\0.wav")
    assert contents(find_sources(Source("x.zip", archive))) == {"x.zip/b.wav": b"b"}


def test_a_member_is_found_again_by_the_name_that_it_was_given(tmp_path):
    (tmp_path / "x.zip").write_bytes(zipped(CLUTTERED))
    for source in find_sources(tmp_path / "x.zip"):
        assert find_sources(source.name) == [source]


@pytest.mark.skipif(sys.platform != "linux", reason="other systems allow no such name")
def test_a_name_in_an_old_code_page_can_be_shown(tmp_path):
    (tmp_path / os.fsdecode(b"Pumpe \xfc.wav")).write_bytes(b"a")
    assert contents(find_sources(tmp_path)) == {f"{tmp_path}/Pumpe \ufffd.wav": b"a"}


def test_a_zip_that_is_written_again_is_read_anew(tmp_path):
    path = tmp_path / "x.zip"
    for content in (b"first", b"second, longer"):
        path.write_bytes(zipped({"a.wav": content}))
        assert list(contents(find_sources(path)).values()) == [content]


def test_a_damaged_member_is_named_and_the_rest_are_read():
    whole = bytearray(zipped({"a.wav": bytes(range(256)) * 9, "b.wav": b"fine"}))
    whole[60] ^= 0xFF
    first, second = find_sources(Source("x.zip", bytes(whole)))
    with pytest.raises(AsdError, match="zip is damaged"):
        first.content_hash()
    assert contents([second]) == {"x.zip/b.wav": b"fine"}


@pytest.mark.parametrize(
    ("limit", "value", "cause"),
    [
        ("MOST_ZIP_ENTRIES", 5, "over 5 entries"),
        ("MOST_ZIP_BYTES", 20, "unpacks to over"),
    ],
)
def test_a_zip_past_a_limit_is_refused(limit, value, cause, monkeypatch):
    monkeypatch.setattr(limits, limit, value)
    with pytest.raises(AsdError, match=cause):
        find_sources(Source("x.zip", zipped(CLUTTERED | {limit: b""})))


@given(
    st.dictionaries(
        st.text(st.sampled_from("ab/é =[]*日"), min_size=1).map(lambda stem: f"{stem}x.wav"),
        st.binary(max_size=20),
        min_size=1,
        max_size=6,
    )
)
def test_any_names_come_back_with_their_own_bytes(members):
    found = contents(find_sources(Source("x.zip", zipped(members))))
    assert found == {f"x.zip/{name}": content for name, content in members.items()}


@pytest.mark.parametrize(
    ("limit", "value", "cause"),
    [("MOST_ZIP_DEPTH", 1, "nests zips"), ("MOST_INNER_ZIP_BYTES", 20, "inside another zip")],
)
def test_an_inner_zip_past_a_limit_is_named_and_the_rest_are_read(
    limit, value, cause, tmp_path, monkeypatch
):
    monkeypatch.setattr(limits, limit, value)
    (tmp_path / "x.zip").write_bytes(zipped(CLUTTERED))
    *sound, inner = find_sources(tmp_path)
    assert list(contents(sound).values()) == [b"a", b"b", b"c"]
    with pytest.raises(AsdError, match=cause):
        inner.content_hash()


@pytest.mark.parametrize("packed", [False, True])
def test_sound_is_found_under_any_name_and_the_rest_is_named(packed, tmp_path):
    noise = np.random.default_rng(0).normal(0, 0.1, 16_000)
    wav = Audio(noise, 16_000).encoded()
    sound = {
        "REC001": wav,
        "cam.ts": encode(noise, 16_000, "mpegts", "aac", 64_000),
        "daq.csv": b"time,g\n"
        + b"".join(b"%.4f,%.3f\n" % (n / 1e4, x) for n, x in enumerate(noise)),
        "memo.qta": encode(noise, 16_000, "mov", "aac", 64_000),
    }
    rest = {
        "$RECYCLE.BIN/S-1-5/$R1.wav": wav,
        "#recycle/a.wav": wav,
        "a.wav.part": wav,
        "app.ts": b"Good = 1;\n" * 200,
        "labels.csv": b"file,label\na.wav,ok\n",
    }
    archive = zipped(sound | rest | {".Trash-1000/files/a.wav": wav, "Thumbs.db": b""})
    zipfile.ZipFile(io.BytesIO(archive)).extractall(tmp_path)
    with pytest.warns(PassedOverWarning) as told:
        found = find_sources(Source("x.zip", archive) if packed else tmp_path)
    assert list(contents(found).values()) == list(sound.values())
    assert all(read_audio(source).duration_s >= 1 for source in found)
    assert all(name.split("/")[0] in str(told[0].message) for name in rest)


def test_a_folder_that_cannot_be_listed_is_named(tmp_path, monkeypatch):
    (tmp_path / "closed").mkdir()
    (tmp_path / "a.wav").touch()
    scandir = os.scandir

    def refusing(path):
        if os.fspath(path).endswith("closed"):
            raise PermissionError(13, "Permission denied", path)
        return scandir(path)

    monkeypatch.setattr(os, "scandir", refusing)
    _, closed = find_sources(tmp_path)
    with pytest.raises(AsdError, match="folder could not be read"):
        closed.content_hash()


def test_links_are_followed_and_no_folder_is_read_twice(tmp_path):
    for name in ("in/real/a.wav", "out/b.wav"):
        (tmp_path / name).parent.mkdir(parents=True)
        (tmp_path / name).touch()
    for link, target in {"again": "in/real", "loop": "in", "x": "out", "y": "out"}.items():
        (tmp_path / "in" / link).symlink_to(tmp_path / target)
    found = [source.origin for source in find_sources(tmp_path / "in")]
    assert found == [tmp_path / "in/real/a.wav", tmp_path / "in/x/b.wav"]
