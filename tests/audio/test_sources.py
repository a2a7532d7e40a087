import io
import os
import sys
import zipfile

import pytest
from hypothesis import given
from hypothesis import strategies as st

from asd_core import AsdError, limits
from asd_core.audio.sources import Source, find_sources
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
    "pump/notes.txt": b"",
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
        ("MOST_ZIP_DEPTH", 1, "nests zips"),
        ("MOST_INNER_ZIP_BYTES", 20, "inside another zip"),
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
